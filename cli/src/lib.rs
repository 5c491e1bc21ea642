//! The clinker command.
