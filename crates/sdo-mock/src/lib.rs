//! A test kit for programs that use sdo. Nothing in it needs a token or the network.
//!
//! | Part | Is | Feature |
//! | --- | --- | --- |
//! | `Mock` | A transport that answers from a script, a function or a recording | `ureq` or `reqwest` |
//! | `Recorder` | What writes a real transport's replies to a file | `ureq` or `reqwest` |
//! | [`FakeClock`] | A clock that skips pauses | |
//! | [`Sandbox`] | Scrape.do and ZenRows, emulated on a loopback port | |
//! | [`Server`] | A plain HTTP server on a loopback port | |
//!
//! The features name the driver under test, `sdo-ureq` or `sdo-reqwest`. Neither turns on its HTTP
//! stack.
//!
//! ```
//! use sdo_mock::{Mock, Reply};
//! use sdo_ureq::ScrapeDo;
//!
//! let mock = Mock::new([Reply::new(502), Reply::html("<h1>Kettle</h1>").cost(1)]);
//! let client = ScrapeDo::from_env(mock.blocking())?;
//!
//! assert_eq!(client.scrape("https://shop.example/kettle")?.text(), "<h1>Kettle</h1>");
//! assert_eq!(mock.requests().len(), 2);
//! assert!(mock.clock().elapsed().as_millis() >= 500); // The pause was skipped, not slept.
//! # Ok::<(), sdo_ureq::Error>(())
//! ```

mod clock;
#[cfg(any(feature = "ureq", feature = "reqwest"))]
mod mock;
mod params;
mod reply;
mod sandbox;
mod server;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use crate::clock::FakeClock;
#[cfg(any(feature = "ureq", feature = "reqwest"))]
pub use crate::mock::{Mock, Recorder, Recording, Sent};
pub use crate::reply::{Played, Reply};
pub use crate::sandbox::{Books, Sandbox, SandboxBuilder};
pub use crate::server::Server;

/// The credential that a sandbox takes, and that the drivers of a mock give to clients.
pub const TOKEN: &str = sdo_proto::service::SANDBOX_TOKEN;

/// A test that panics in one thread must not hide its cause behind a poisoned lock in another.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
