//! The core of sdo: clients for Scrape.do and for direct fetching, with no I/O of their own.
//!
//! It opens no socket or file, and has no clock, thread, random source or environment. Most
//! programs get it through a driver, which re-exports all of it: `sdo-ureq` is blocking, and
//! `sdo-reqwest` is async.
//!
//! With neither, turn options into a request and a response into a page:
//!
//! ```
//! use sdo_proto::{SansIo, Scrape, ScrapeDo, Settings, http};
//!
//! let client = ScrapeDo::new(SansIo, Settings::new().token("my-token"))?;
//! let scrape = Scrape::new("https://example.com").render();
//!
//! let request = client.request(&scrape)?;
//! assert_eq!(request.uri().query(), Some("token=my-token&url=https%3A%2F%2Fexample.com&render=true"));
//!
//! // Send it with any HTTP stack.
//! let response = http::Response::builder().header("Scrape.do-Request-Cost", 5).body("<h1>Hello</h1>")?;
//!
//! let page = client.page(&scrape, response)?;
//! assert_eq!((page.text().as_ref(), page.cost()), ("<h1>Hello</h1>", Some(5)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For retries, limits and jobs as well, step the calls by hand: see [`machine`].
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `html` | CSS selection: `Page::html` |
//! | `tracing` | A debug event, with the target `sdo`, for each attempt and pause |
#![cfg_attr(not(test), forbid(clippy::disallowed_methods, clippy::disallowed_types))]

mod batch;
mod billing;
mod body;
mod call;
mod classify;
mod direct;
mod driver;
mod error;
mod events;
mod exchange;
mod fault;
mod fields;
#[cfg(feature = "html")]
pub mod html;
mod inbox;
mod json;
mod limiter;
mod macros;
mod page;
mod pages;
mod poll;
mod provider;
mod raw;
mod redact;
mod rules;
pub mod scrapedo;
mod scrapes;
mod session;
mod settings;
mod text;
mod time;
mod timestamp;
mod wait;
mod wire;

pub use http;
#[doc(no_inline)]
pub use url::Url;

pub use crate::billing::Billing;
pub use crate::direct::{Direct, Fetch};
pub use crate::driver::{Driver, SansIo};
pub use crate::error::{ApiKind, ConfigKind, Error, ErrorKind, Result};
pub use crate::json::Json;
pub use crate::limiter::Limiter;
pub use crate::page::Page;
pub use crate::provider::{PageOptions, Provider};
pub use crate::raw::Raw;
pub use crate::redact::{Secret, redact};
#[doc(inline)]
pub use crate::scrapedo::{Scrape, ScrapeDo};
pub use crate::settings::Settings;
pub use crate::timestamp::Timestamp;
pub use crate::wait::Wait;
pub use crate::wire::Headers;

/// A request. Its body is in memory, so that it can be sent again.
pub type Request = http::Request<Vec<u8>>;

/// A response with its whole body.
pub type Response = http::Response<Vec<u8>>;

/// The state machine, for driving calls by hand and for writing a driver or a transport.
///
/// This loop makes up its time and its replies. On a real runtime, `sdo_host::Host::tick` gives each
/// [`Tick`](machine::Tick), with a clock that never runs backward. Put the task's waker in it, since
/// a call that waits for a slot has no time to wait for. The `smol` example is a whole driver.
///
/// ```
/// use sdo_proto::machine::{Step, Tick, Time};
/// use sdo_proto::{SansIo, ScrapeDo, Settings, http};
///
/// let client = ScrapeDo::new(SansIo, Settings::new().token("my-token"))?;
/// let mut statuses = [502, 200].into_iter();
/// let mut now = Time::EPOCH;
///
/// let mut call = client.scrape("https://example.com");
/// let page = loop {
///     call = match call.step(&Tick::new(now, 0)) {
///         Step::Send(_request, _timeout, attempt) => {
///             let status = statuses.next().unwrap();
///             attempt.reply(http::Response::builder().status(status).body("hello")?)
///         }
///         Step::Wait(until, call) => {
///             now = until.unwrap_or(now);
///             call
///         }
///         Step::Done(page) => break page?,
///     };
/// };
/// assert_eq!(page.text(), "hello");
/// assert_eq!(now.since(Time::EPOCH).as_millis(), 500);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub mod machine {
    pub use crate::batch::Batch;
    pub use crate::call::{Attempt, Call, Receiving, Step};
    pub use crate::fault::{Fault, FaultKind};
    pub use crate::inbox::Flow;
    pub use crate::pages::Pages;
    pub use crate::scrapes::Scrapes;
    pub use crate::time::{Clock, Tick, Time, Timeout};
}

/// The parts from which another service's client is built. `sdo-zenrows` is a small model.
pub mod service {
    pub use crate::billing::Price;
    pub use crate::classify::{Classifier, Retry, Verdict};
    pub use crate::error::Refusal;
    pub use crate::fields::{body as body_field, millis as millis_field, word as word_field};
    pub use crate::json::{Lenient, read as read_json, read_object as read_json_object};
    pub use crate::page::Dialect;
    pub use crate::poll::Schedule;
    pub use crate::provider::Order;
    pub use crate::redact::redact_url;
    pub use crate::rules::{Set, at_most_one, in_range, method_among, need};
    pub use crate::session::{Defaults, ExchangeBuilder, SANDBOX_TOKEN, Session, credential};
    pub use crate::settings::given;
    pub use crate::wire::{
        Query, base_url, basic_authentication, encode, header_text, header_value, is_digits,
        media_type, parse_target, request, retry_after_seconds,
    };
}
