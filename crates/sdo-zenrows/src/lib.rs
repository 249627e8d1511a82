//! A client for ZenRows' Universal Scraper API, on sdo's core. It does no I/O itself: give it the
//! driver of `sdo-ureq` (blocking) or `sdo-reqwest` (async).
//!
//! ```
//! use sdo_ureq::{Blocking, Settings};
//! use sdo_zenrows::{Scrape, ZenRows, ZenRowsPage};
//!
//! let settings = Settings::new(); // The key comes from ZENROWS_API_KEY.
//! # let sandbox = sdo_mock::Sandbox::start()?;
//! # let settings = sandbox.settings();
//! let client = ZenRows::new(Blocking::new(), settings)?;
//!
//! let page = client.scrape(Scrape::new("https://example.com").js_render())?;
//! match page.problem() {
//!     Some(problem) => println!("ZenRows says {:?}", problem.code),
//!     None => println!("{}", page.text()),
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This project is independent of ZenRows, and has not been run against the live service.
#![cfg_attr(not(test), forbid(clippy::disallowed_methods, clippy::disallowed_types))]

mod check;
mod classify;
mod client;
mod page;
mod scrape;
mod translate;
mod words;

pub use crate::client::ZenRows;
pub use crate::page::{Problem, ZenRowsPage};
pub use crate::scrape::Scrape;
pub use crate::words::{Extract, Mode, Output, Resource, ResponseType, ScreenshotFormat};
