//! What sdo promises, each as a function that panics if some input breaks the promise.
//!
//! The targets in `fuzz/` call them with a fuzzer's bytes, and this crate's tests with seeded
//! random ones. What the right answer is comes from another library or from a plain restatement
//! of a service's rules, never from the code under test.
//!
//! ```
//! let mut input = sdo_promises::Input::new(b"any bytes at all");
//! sdo_promises::decompress(&mut input);
//! assert!(!input.reached().is_empty());
//! ```

mod batch_input;
mod classify;
mod decompress;
mod extract;
mod flows;
mod input;
mod json;
mod machine;
mod model;
mod redact;
mod request;
mod schedule;
mod text;
mod token;
mod verdict;

pub use crate::batch_input::batch_input;
pub use crate::classify::classify;
pub use crate::decompress::decompress;
pub use crate::extract::{extract, same_as_plain};
pub use crate::flows::flows;
pub use crate::input::Input;
pub use crate::json::json;
pub use crate::machine::machine;
pub use crate::redact::redact;
pub use crate::request::request;
pub use crate::schedule::schedule;
pub use crate::text::text;
pub use crate::verdict::verdict;
