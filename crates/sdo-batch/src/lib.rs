//! Batches of paid scrapes that fill the plan's slots, keep to a budget, and resume without paying
//! twice. Every page goes into one SQLite file, from which fields can be extracted again for free.
//!
//! ```
//! use sdo_batch::{Batch, Export, Input};
//! use sdo_ureq::{Blocking, ScrapeDo};
//!
//! let (settings, store) = (sdo_ureq::Settings::new(), "run.db"); // The token comes from SDO_TOKEN.
//! # let (sandbox, folder) = (sdo_mock::Sandbox::start()?, tempfile::tempdir()?);
//! # let (settings, store) = (sandbox.settings(), folder.path().join(store));
//! let driver = Blocking::new();
//! let client = ScrapeDo::new(driver.clone(), settings.max_credits(100))?;
//!
//! let table = "SKU,Link\n007,https://shop.example/kettle\n008,https://shop.example/toaster\n";
//! let run = || Batch::new(&client, driver.clone()).prepare(Input::new(table.as_bytes()), &store)?.run();
//! assert_eq!(run()?.credits, 2);
//! assert_eq!(run()?.credits, 0); // All is done, so nothing is sent.
//!
//! Export::open(&store)?.select("title", "h1")?.write_csv(std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A row points at a page, not at a request, so the input, the route and the service may all change
//! between runs. A paid request is marked on the disk just before it is sent: after a crash it is
//! [uncertain](State::Uncertain), and is sent again only [on request](Batch::resend_uncertain).
//!
//! An [`Engine`] adds more services, automatic routes, expectations and a greatest age. A [`Batch`],
//! a [`Crawl`] and a [`Fetcher`] are fronts on it, and [`schedule`] is its pure heart.
//!
//! A run blocks, and uses threads. In an async program, call it from a blocking task.

mod batch;
mod crawl;
mod engine;
mod error;
mod export;
mod fetcher;
mod input;
mod page_file;
mod parallel;
mod prune;
mod queue;
mod report;
pub mod schedule;
mod services;
mod store;
mod target;

pub use crate::batch::{Batch, Cause, Estimate, Forecast, Plan, Prepared, Progress, Summary};
pub use crate::crawl::{Crawl, PreparedCrawl};
pub use crate::engine::{Engine, Halt};
pub use crate::error::{Difference, Error, Result};
pub use crate::export::{Export, Format, Gaps, Record};
pub use crate::fetcher::{
    Ask, CappedJobs, Fetched, Fetcher, FetcherSettings, FetcherStatus, Reuse,
};
pub use crate::input::{Input, Layout, Row, Rows};
pub use crate::prune::{Pruned, prune};
pub use crate::queue::{Queue, Submitted};
pub use crate::report::{Account, Need, Report};
pub use crate::schedule::{OnDifference, State, Tally};
