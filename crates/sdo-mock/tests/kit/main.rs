//! The kit as its users see it.

mod mock;
mod recording;
mod sandbox;
mod server;
mod web;

use sdo_proto::machine::Call;
use sdo_proto::{Driver, Result};
use sdo_reqwest::Async;
use sdo_ureq::Blocking;

/// Runs a call that was built on `SansIo`, so that a test is written once for both drivers.
enum Either {
    Blocking(Blocking),
    Async(Async, tokio::runtime::Runtime),
}

impl Either {
    fn both(blocking: Blocking, asynchronous: Async) -> [Either; 2] {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        [Either::Blocking(blocking), Either::Async(asynchronous, runtime)]
    }

    /// Each driver, on a mock of its own.
    fn mocked(make: impl Fn() -> sdo_mock::Mock) -> impl Iterator<Item = (Either, sdo_mock::Mock)> {
        let mocks = [make(), make()];
        Either::both(mocks[0].blocking(), mocks[1].asynchronous()).into_iter().zip(mocks)
    }

    fn run<T: Send + 'static>(&self, call: Call<T>) -> Result<T> {
        match self {
            Either::Blocking(driver) => driver.run(call),
            Either::Async(driver, runtime) => runtime.block_on(driver.run(call)),
        }
    }
}
