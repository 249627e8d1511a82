//! The runner of wire cases, whose format `tests/cases/README.md` describes.
//!
//! A case is one call against a scripted server, and what must come of it. It passes only if it
//! holds on ureq and on reqwest, over real sockets, and on the hand-stepped core.
//!
//! ```
//! let case = r#"{"name": "paid", "service": "scrapedo", "op": "scrape", "args": {"url": "https://e.com"},
//!     "replies": [{"status": 403, "headers": [["Scrape.do-Request-Cost", "5"]]}],
//!     "expect": {"requests": 1, "page": {"status": 403, "cost": 5}}}"#;
//! assert_eq!(sdo_tests::run_case(case), Ok(()));
//! ```

mod backend;
mod bytes;
mod case;
mod expect;
mod fields;
mod ops;
mod script;
mod stepped;
mod suite;

pub use crate::backend::Backend;
pub use crate::case::run_case;
pub use crate::suite::{Report, run_path};

#[cfg(doctest)]
#[doc = include_str!("../../docs/testing.md")]
struct TestingManual;

/// The error says why a case fails.
type Checked<T = ()> = Result<T, String>;
