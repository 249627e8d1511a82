//! The async driver of sdo, a client for paid web-scraping APIs. It re-exports the whole core, so
//! it is the one crate that a program on Tokio needs. Its futures are `Send` and `'static`.
//!
//! ```
//! use sdo_reqwest::{Async, Scrape, ScrapeDo, Settings};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let settings = Settings::new(); // The token comes from SDO_TOKEN.
//! # let sandbox = sdo_mock::Sandbox::start()?;
//! # let settings = sandbox.settings();
//! let client = ScrapeDo::new(Async::new(), settings.max_credits(100))?;
//!
//! let page = client.scrape(Scrape::new("https://example.com").render()).await?;
//! println!("{:?} credits: {}", page.cost(), page.text());
//!
//! let urls = (1..=20).map(|number| format!("https://example.com/item/{number}"));
//! let mut pages = client.scrape_all(urls, 5);
//! while let Some((index, page)) = pages.next().await {
//!     match page {
//!         Ok(page) => println!("{index}: {} bytes", page.bytes().len()),
//!         Err(error) => eprintln!("{index}: {error}"), // Leaving would abandon the pages in flight.
//!     }
//! }
//! assert_eq!(client.limiter().spent(), 25);
//! # Ok(())
//! # }
//! ```
//!
//! Start at [`ScrapeDo`], [`Scrape`], [`Page`] and [`Error`]. [`Direct`] fetches with no service.
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `reqwest` (default) | The HTTP stack. Without it, pass your own to [`Async::with_transport`]. |
//! | `html` | Fields, links, products and articles: `Page::html` |
//! | `tracing` | A debug event, with the target `sdo`, for each attempt and pause |

mod batch;
mod download;
mod driver;
mod items;
mod reply;
mod run;
#[cfg(feature = "reqwest")]
mod stack;
mod transport;
mod watchdog;

pub use bytes::Bytes;
pub use futures_util::future::BoxFuture;
#[cfg(feature = "reqwest")]
pub use reqwest::ClientBuilder;
#[cfg(feature = "reqwest")]
pub use sdo_host::Network;
pub use sdo_host::Stop;
#[cfg(feature = "html")]
pub use sdo_proto::html;
pub use sdo_proto::{
    ApiKind, Billing, Client, ConfigKind, Direct, Driver, Error, ErrorKind, Fetch, Headers, Json,
    Limiter, Page, Provider, Raw, Request, Response, Result, SansIo, Scrape, ScrapeDo, Secret,
    Settings, Timestamp, Url, Verdict, Wait, http, machine, redact, route, scrapedo, service,
};

pub use crate::batch::Results;
pub use crate::download::Download;
pub use crate::driver::Async;
pub use crate::items::Items;
pub use crate::reply::Reply;
#[cfg(feature = "reqwest")]
pub use crate::stack::ReqwestTransport;
pub use crate::transport::{Body, Transport};
