//! A client for GoFetch's scrapers, webhooks and dataset feeds, on sdo's core. It does no I/O
//! itself: give it the driver of `sdo-ureq` (blocking) or `sdo-reqwest` (async).
//!
//! ```
//! use sdo_gofetch::GoFetch;
//! use sdo_gofetch::jobs::{NewJob, Scraper};
//! use sdo_ureq::{Blocking, Settings, Wait};
//!
//! #[derive(serde::Deserialize)]
//! struct Profile {
//!     username: String,
//! }
//!
//! let settings = Settings::new(); // The key comes from GOFETCH_API_KEY.
//! # let server = sdo_mock::Server::start(|_| sdo_mock::Reply::json(
//! #     r#"{"id": "j1", "status": "completed", "results": [{"username": "nasa"}]}"#))?;
//! # let settings = settings.token("sk_scr_example").base_url(server.url());
//! let jobs = GoFetch::new(Blocking::new(), settings)?.jobs();
//!
//! let input = serde_json::json!({"usernames": ["nasa"]});
//! let job = jobs.call(&NewJob::new(Scraper::InstagramProfile, &input), Wait::default())?;
//! for profile in jobs.results::<Profile>(&job.id) {
//!     assert_eq!(profile?.username, "nasa");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This project is independent of GoFetch, and has not been run against the live service.
#![cfg_attr(not(test), forbid(clippy::disallowed_methods, clippy::disallowed_types))]

mod api;
mod classify;
mod client;
mod event;
pub mod feeds;
pub mod jobs;
mod money;
mod open_enum;
mod paging;
mod presigned;
mod quote;
mod refusal;
mod reply;
pub mod webhooks;

pub use crate::client::GoFetch;
pub use crate::money::Money;
pub use crate::paging::{List, Paging};
pub use crate::refusal::Reasons;
