//! A small harness for black-box tests and benchmarks, through the system's ICD loader.
//!
//! Every call panics with the cause when OpenCL refuses it, and so does finding no device.
//! `scripts/on` chooses the device. The wrapped [`opencl3`] objects are public, for tests that
//! need more of the API.
//!
//! ```
//! let cl = clinker_tests::Session::new();
//! let program = cl.build("kernel void add(global int *a, int b) { a[get_global_id(0)] += b; }");
//! let numbers = cl.buffer(&[1, 2, 3]);
//! program.kernel("add").arg(&numbers).value(10).run([3]);
//! assert_eq!(numbers.read(), [11, 12, 13]);
//! ```

mod buffer;
mod case;
mod extension;
mod process;
mod program;
mod session;

pub use buffer::Buffer;
pub use case::check_case;
pub use opencl3;
pub use process::{child, in_child};
pub use program::{Launch, Program};
pub use session::Session;
