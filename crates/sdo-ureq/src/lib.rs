//! The blocking driver of sdo, a client for paid web-scraping APIs. It re-exports the whole core,
//! so it is the one crate that a blocking program needs. It never compiles tokio.
//!
//! ```
//! use sdo_ureq::{Blocking, Scrape, ScrapeDo};
//!
//! # let sandbox = sdo_mock::Sandbox::start()?;
//! # let settings = sandbox.settings();
//! # #[cfg(any())]
//! let settings = sdo_ureq::Settings::new(); // The token comes from SDO_TOKEN.
//! let client = ScrapeDo::new(Blocking::new(), settings)?;
//!
//! let page = client.scrape(Scrape::new("https://example.com").render())?;
//! assert_eq!(page.cost(), Some(5));
//!
//! let urls = (1..=20).map(|number| format!("https://example.com/item/{number}"));
//! for (index, page) in client.scrape_all(urls, 5) {
//!     println!("{index}: {} bytes", page?.bytes().len());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `ureq` (default) | The HTTP stack. Without it, pass your own to [`Blocking::with_transport`]. |
//! | `html` | CSS selection: `Page::html` |
//! | `tracing` | A debug event, with the target `sdo`, for each attempt and pause |

mod batch;
mod download;
mod driver;
mod items;
mod run;
#[cfg(feature = "ureq")]
mod stack;
mod transport;

#[cfg(feature = "ureq")]
pub use sdo_host::Network;
pub use sdo_host::Stop;
pub use sdo_proto::*;

pub use crate::batch::Results;
pub use crate::download::Download;
pub use crate::driver::Blocking;
pub use crate::items::Items;
pub use crate::run::Event;
#[cfg(feature = "ureq")]
pub use crate::stack::UreqTransport;
pub use crate::transport::{Body, Transport};
