//! Single pages on demand, as a front on the engine.

mod desk;
mod inbox;
mod jobs;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use sdo_proto::route::Route;
use sdo_proto::{Error as CallError, ErrorKind, Page, Scrape};

use self::desk::Desk;
use self::inbox::{Inbox, Question};
pub use self::jobs::CappedJobs;
use crate::Result;
use crate::engine::{Engine, Halt};
use crate::store::StoredPage;

/// How a [`Fetcher`] uses its store.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct FetcherSettings {
    /// The cap counts only what was spent within this time. By default it counts all.
    pub cap_period: Option<Duration>,
    /// The most that this fetcher may spend. The store does not remember it, and its own cap holds
    /// too.
    pub allowance: Option<u64>,
    /// Whether to wait for another program that has the store, in place of failing.
    pub waits_for_store: bool,
    /// Past this many unanswered calls, the next is refused as a full plan would refuse it.
    pub most_waiting: usize,
}

impl Default for FetcherSettings {
    fn default() -> Self {
        FetcherSettings {
            cap_period: None,
            allowance: None,
            waits_for_store: false,
            most_waiting: 4096,
        }
    }
}

/// How a [`Fetcher`] stands.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct FetcherStatus {
    /// How many requests the first service takes at once.
    pub slots: usize,
    /// The pages that are being fetched, or that wait for a slot.
    pub under_way: usize,
    /// The cap on credits.
    pub cap: Option<u64>,
    /// What is left under it.
    pub credits_left: Option<u64>,
    /// Whether the store cannot be written. [`Fetcher::close`] then rescues what it could not keep.
    pub has_failed: bool,
}

/// Whether a call may be answered with a page that another has paid for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reuse {
    /// With a stored one within the engine's `max_age`, or one that is on its way.
    #[default]
    Stored,
    /// Only with one that is on its way.
    Fresh,
    /// Never, as for a request that acts on the site.
    Never,
    /// With a stored one of any age. Nothing is sent.
    Only,
}

/// One call to a [`Fetcher`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Ask {
    /// What to fetch: a page, or a [plugin call](Scrape::plugin).
    pub scrape: Scrape,
    /// What may be used again.
    pub reuse: Reuse,
    /// Whether it may climb even if the engine's calls do not.
    pub auto: bool,
    /// The one service that it may use, by name, if its options mean nothing to the others.
    pub service: Option<&'static str>,
}

impl<S: Into<Scrape>> From<S> for Ask {
    fn from(scrape: S) -> Self {
        Ask { scrape: scrape.into(), reuse: Reuse::Stored, auto: false, service: None }
    }
}

/// The answer to an [`Ask`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Fetched {
    body: Body,
    /// Why the page is not good, if it is not.
    pub rejection: Option<String>,
    /// How old the page is, if this call did not pay for it.
    pub age: Option<Duration>,
    /// The route, if this call paid for the page.
    pub route: Option<Route>,
    /// What this call cost, over all its steps.
    pub credits: u64,
    /// What is left under the cap.
    pub credits_left: Option<u64>,
}

enum Body {
    Live(Box<Page>),
    Stored(StoredPage),
}

impl Fetched {
    /// The page. A stored one is unpacked here, on the caller's thread. One that has just come is
    /// as the service sent it, so it may echo the token.
    pub fn into_page(self) -> Result<Page> {
        match self.body {
            Body::Live(page) => Ok(*page),
            Body::Stored(page) => page.unpack(),
        }
    }
}

/// Answers calls for single pages, from any number of threads, and pays for each page once.
///
/// A stored page stands as it does in a batch. But there is nobody to ask, so a call that differs
/// from it is fetched, as is one that failed for free, or that asks for a dearer route than a
/// rejected page had. Dropping the fetcher waits for the requests in flight, and stores them.
pub struct Fetcher {
    inbox: Arc<Inbox>,
    desk: Option<JoinHandle<Option<Halt>>>,
}

impl Fetcher {
    /// Opens or makes the store, and holds it. With no path, the store is temporary.
    pub fn open(engine: &Engine, store: Option<&Path>, settings: FetcherSettings) -> Result<Self> {
        let (desk, inbox) = Desk::open(engine, store, settings)?;
        let desk = thread::Builder::new().name("sdo-store".into()).spawn(move || desk.serve())?;
        Ok(Fetcher { inbox, desk: Some(desk) })
    }

    /// Gets one page, good or rejected. If a free failure ends a climb, what the earlier steps cost
    /// is the error's [detail](CallError::detail), a [`Billing`](sdo_proto::Billing).
    pub fn fetch(&self, ask: impl Into<Ask>) -> sdo_proto::Result<Fetched> {
        let (sender, answer) = mpsc::sync_channel(1);
        self.fetch_then(ask, move |outcome| drop(sender.send(outcome)));
        answer.recv().unwrap_or_else(|_| Err(closed()))
    }

    /// As [`fetch`](Fetcher::fetch), without blocking. `answer` runs on the store's thread, so it
    /// should only hand the outcome on. The request is not abandoned if nobody waits for it.
    pub fn fetch_then(
        &self,
        ask: impl Into<Ask>,
        answer: impl FnOnce(sdo_proto::Result<Fetched>) + Send + 'static,
    ) {
        self.inbox.post(Question { ask: ask.into(), answer: Box::new(answer), has_waited: false });
    }

    /// How it stood a moment ago. This does not wait for the store.
    pub fn status(&self) -> FetcherStatus {
        self.inbox.status()
    }

    /// As dropping it, and tells whether the store had failed.
    pub fn close(mut self) -> Option<Halt> {
        self.join()?.unwrap_or_else(|cause| std::panic::resume_unwind(cause))
    }

    fn join(&mut self) -> Option<thread::Result<Option<Halt>>> {
        self.inbox.close();
        Some(self.desk.take()?.join())
    }
}

impl Drop for Fetcher {
    fn drop(&mut self) {
        self.join();
    }
}

fn closed() -> CallError {
    CallError::new(ErrorKind::Cancelled, "the store is closed, and nothing more is fetched")
}

impl fmt::Debug for Fetcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fetcher").finish_non_exhaustive()
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Body::Live(_)) { "Live" } else { "Stored" })
    }
}
