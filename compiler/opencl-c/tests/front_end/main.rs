//! Tests of the front end that need no device.

mod library;
