//! A client for ZenRows' Universal Scraper API, on sdo's core. It does no I/O itself: give it the
//! driver of `sdo-ureq` (blocking) or `sdo-reqwest` (async).
//!
//! ```no_run
//! use sdo_ureq::Blocking;
//! use sdo_zenrows::{Scrape, ZenRows, ZenRowsPage};
//!
//! let client = ZenRows::from_env(Blocking::new())?; // The key comes from ZENROWS_API_KEY.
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

mod check;
mod classify;
mod client;
mod page;
mod scrape;
mod words;

pub use crate::client::ZenRows;
pub use crate::page::{Problem, ZenRowsPage};
pub use crate::scrape::Scrape;
pub use crate::words::{Extract, Mode, Output, Resource, ResponseType, ScreenshotFormat};
