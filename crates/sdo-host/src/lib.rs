//! What sdo's drivers share of the machine that they run on: the clock, random bits, the
//! environment, a stop signal, an attempt's deadline, files that appear whole, proxies and TLS.
//!
//! Programs get what they need of it through `sdo-ureq` or `sdo-reqwest`. Depend on it only to
//! write a driver of your own:
//!
//! ```
//! use std::task::Waker;
//! use sdo_proto::machine::{Call, Step};
//!
//! let host = sdo_host::Host::default();
//! let step = Call::done(Ok(7)).step(&host.tick(Waker::noop()));
//! assert!(matches!(step, Step::Done(Ok(7))));
//! ```

mod deadline;
mod file;
mod host;
#[cfg(feature = "network")]
mod network;
mod stop;

pub use crate::deadline::Deadline;
pub use crate::file::StagedFile;
pub use crate::host::Host;
#[cfg(feature = "network")]
pub use crate::network::{
    IDLE_CONNECTION_AGE, MOST_HEADERS, Network, connect_limit, declared_length,
};
pub use crate::stop::{Stop, StopLevel, Stops, Watch};
