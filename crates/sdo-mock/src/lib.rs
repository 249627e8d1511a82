//! A test kit for sdo: a scripted transport, a fake clock, record and replay, and a sandbox gateway.

mod clock;
mod reply;
mod sandbox;
mod server;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use crate::clock::FakeClock;
pub use crate::reply::{Played, Reply};
pub use crate::sandbox::{Books, Sandbox, SandboxBuilder};
pub use crate::server::Server;

/// The credential that a sandbox takes.
pub const TOKEN: &str = "sandbox-token-0123456789";

/// A test that panics in one thread must not hide its cause behind a poisoned lock in another.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
