//! The state machine, for driving calls by hand and for writing a driver or a transport.
//!
//! This loop makes up its time and its replies. On a real runtime, `sdo_host::Host::tick` gives each
//! [`Tick`], with a clock that never runs backward. Put the task's waker in it, since
//! a call that waits for a slot has no time to wait for. The `smol` example is a whole driver.
//!
//! ```
//! use sdo_proto::machine::{Step, Tick, Time};
//! use sdo_proto::{SansIo, ScrapeDo, Settings, http};
//!
//! let client = ScrapeDo::new(SansIo, Settings::new().token("my-token"))?;
//! let mut statuses = [502, 200].into_iter();
//! let mut now = Time::EPOCH;
//!
//! let mut call = client.scrape("https://example.com");
//! let page = loop {
//!     call = match call.step(&Tick::new(now, 0)) {
//!         Step::Send(_request, _timeout, attempt) => {
//!             let status = statuses.next().unwrap();
//!             attempt.reply(http::Response::builder().status(status).body("hello")?)
//!         }
//!         Step::Wait(until, call) => {
//!             now = until.unwrap_or(now);
//!             call
//!         }
//!         Step::Done(page) => break page?,
//!     };
//! };
//! assert_eq!(page.text(), "hello");
//! assert_eq!(now.since(Time::EPOCH).as_millis(), 500);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod batch;
pub(crate) mod call;
pub(crate) mod classifier;
pub(crate) mod driver;
pub(crate) mod events;
pub(crate) mod exchange;
pub(crate) mod fault;
pub(crate) mod gate;
pub(crate) mod pager;
pub(crate) mod plan;
pub(crate) mod poll;
pub(crate) mod receive;
pub(crate) mod scrapes;
pub(crate) mod time;
pub(crate) mod wait;

pub use self::batch::Batch;
pub use self::call::{Attempt, Call, Receiving, Step};
pub use self::fault::{Fault, FaultKind};
pub use self::pager::{Fetched, Pager};
pub use self::receive::Flow;
pub use self::scrapes::Scrapes;
pub use self::time::{BodyTimeout, Clock, Tick, Time, Timeout};
pub use crate::limit::budget::{Admission, Budget, Reservation};
pub use crate::limit::prices::{Charge, site};
