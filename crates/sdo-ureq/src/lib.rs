//! The blocking driver of sdo, a client for paid web-scraping APIs. It re-exports the whole core,
//! so it is the one crate that a blocking program needs. It never compiles tokio.
//!
//! ```
//! use sdo_ureq::{Blocking, Scrape, ScrapeDo, Settings};
//!
//! let settings = Settings::new(); // The token comes from SDO_TOKEN.
//! # let sandbox = sdo_mock::Sandbox::start()?;
//! # let settings = sandbox.settings();
//! let client = ScrapeDo::new(Blocking::new(), settings.max_credits(100))?;
//!
//! let page = client.scrape(Scrape::new("https://example.com").render())?;
//! println!("{:?} credits: {}", page.cost(), page.text());
//!
//! let urls = (1..=20).map(|number| format!("https://example.com/item/{number}"));
//! for (index, page) in client.scrape_all(urls, 5) {
//!     match page {
//!         Ok(page) => println!("{index}: {} bytes", page.bytes().len()),
//!         Err(error) => eprintln!("{index}: {error}"), // Leaving would abandon the pages in flight.
//!     }
//! }
//! assert_eq!(client.limiter().spent(), 25);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start at [`ScrapeDo`], [`Scrape`], [`Page`] and [`Error`]. [`Direct`] fetches with no service.
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `ureq` (default) | The HTTP stack. Without it, pass your own to [`Blocking::with_transport`]. |
//! | `html` | Fields, links, products and articles: `Page::html` |
//! | `tracing` | A debug event, with the target `sdo`, for each attempt and pause |

mod batch;
mod download;
mod driver;
mod items;
mod pool;
mod run;
#[cfg(feature = "ureq")]
mod stack;
mod transport;

#[cfg(feature = "ureq")]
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
pub use crate::driver::Blocking;
pub use crate::items::Items;
pub use crate::run::Event;
#[cfg(feature = "ureq")]
pub use crate::stack::UreqTransport;
pub use crate::transport::{Body, Transport};
