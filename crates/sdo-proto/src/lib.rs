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
//! | `html` | Fields, links, products and articles: `Page::html` |
//! | `tracing` | A debug event, with the target `sdo`, for each attempt and pause |
#![cfg_attr(not(test), forbid(clippy::disallowed_methods, clippy::disallowed_types))]

mod client;
mod direct;
#[cfg(feature = "html")]
pub mod html;
mod limit;
pub mod machine;
mod page;
pub mod route;
pub mod scrapedo;
mod wire;

pub use http;
#[doc(no_inline)]
pub use url::Url;

pub use crate::client::billing::Billing;
pub use crate::client::error::{ApiKind, ConfigKind, Error, ErrorKind, Result};
pub use crate::client::redact::{Secret, redact};
pub use crate::client::settings::Settings;
pub use crate::direct::{Direct, Fetch};
pub use crate::limit::queue::Limiter;
pub use crate::machine::driver::{Driver, SansIo};
pub use crate::machine::wait::Wait;
pub use crate::page::Page;
pub use crate::page::json::Json;
pub use crate::page::raw::Raw;
pub use crate::route::provider::{Client, Provider};
pub use crate::route::verdict::Verdict;
#[doc(inline)]
pub use crate::scrapedo::{Scrape, ScrapeDo};
pub use crate::wire::Headers;
pub use crate::wire::timestamp::Timestamp;

/// A request. Its body is in memory, so that it can be sent again.
pub type Request = http::Request<Vec<u8>>;

/// A response with its whole body.
pub type Response = http::Response<Vec<u8>>;

/// The parts from which another service's client is built. `sdo-zenrows` is a small model.
pub mod service {
    pub use crate::client::billing::Price;
    pub use crate::client::error::Refusal;
    pub use crate::client::order::Order;
    pub use crate::client::redact::redact_url;
    pub use crate::client::session::{
        Defaults, ExchangeBuilder, SANDBOX_TOKEN, Session, credential,
    };
    pub use crate::machine::classifier::{Classifier, Retry, Ruling};
    pub use crate::machine::poll::Schedule;
    pub use crate::page::dialect::Dialect;
    pub use crate::page::json::{
        Lenient, config as read_config, read as read_json, read_object as read_json_object,
    };
    pub use crate::wire::fields::{body as body_field, millis as millis_field, word as word_field};
    pub use crate::wire::{
        Query, base_url, basic_authentication, encode, header_text, header_value, media_type,
        parse_target, request, retry_after_seconds,
    };
}

/// Helpers that this workspace's crates share. They are no part of the API.
#[doc(hidden)]
pub mod internal {
    pub use crate::client::rules::{Set, at_most_one, in_range, method_among, need};
    pub use crate::client::settings::given;
    pub use crate::scrapedo::jobs::spending::{Tariff, Unsettled};
    pub use crate::wire::is_digits;
}
