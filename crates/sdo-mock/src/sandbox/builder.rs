//! What a user may set on a sandbox.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{fmt, io};

use super::Sandbox;
use crate::{Reply, lock};

type Lookup = Box<dyn Fn(&str) -> Option<Reply> + Send + Sync>;

/// Sets up a [`Sandbox`]. The defaults are 50 slots, 100,000,000 credits, no latency and no fault.
///
/// A *page* is what the target answers. The gateway charges for it and adds its headers, unless
/// its status is 429, or 500 and above: that is a failed fetch, and free. A *fault* is what the
/// gateway itself answers, free and unchanged. So a page that is [`cut`](Reply::cut) is paid for
/// and lost, while a fault that is cut is only lost.
#[must_use]
pub struct SandboxBuilder(Setup);

pub(super) struct Setup {
    pub(super) slots: usize,
    pub(super) credits: u64,
    pub(super) latency: Duration,
    pub(super) job_polls: u32,
    pub(super) demo_jobs: bool,
    pub(super) keeps_books: bool,
    pages: HashMap<String, Reply>,
    lookups: Vec<Lookup>,
    queued_faults: Mutex<HashMap<String, VecDeque<Reply>>>,
    fault_lookups: Vec<Lookup>,
}

impl Default for SandboxBuilder {
    fn default() -> Self {
        SandboxBuilder(Setup {
            slots: 50,
            credits: 100_000_000,
            latency: Duration::ZERO,
            job_polls: 2,
            demo_jobs: false,
            keeps_books: true,
            pages: HashMap::new(),
            lookups: Vec::new(),
            queued_faults: Mutex::default(),
            fault_lookups: Vec::new(),
        })
    }
}

impl SandboxBuilder {
    /// Serves `page` for `url` in place of the made-up one. It is not converted to Markdown.
    /// A plugin's "URL" is its route, such as `google/search`.
    pub fn page(mut self, url: impl Into<String>, page: Reply) -> Self {
        self.0.pages.insert(url.into(), page);
        self
    }

    /// Asks `lookup` for the page of each other URL. `None` leaves it to the sandbox.
    pub fn pages(mut self, lookup: impl Fn(&str) -> Option<Reply> + Send + Sync + 'static) -> Self {
        self.0.lookups.push(Box::new(lookup));
        self
    }

    /// Answers one request for `url` with `fault`. Several for one URL are played in order.
    /// Faults do not touch jobs.
    pub fn fault(self, url: impl Into<String>, fault: Reply) -> Self {
        lock(&self.0.queued_faults).entry(url.into()).or_default().push_back(fault);
        self
    }

    /// Answers every `nth` fetch with `fault`, whatever its URL. Zero means never.
    pub fn fault_every(self, nth: u64, fault: Reply) -> Self {
        let fetches = AtomicU64::new(1);
        self.faults(move |_| {
            let is_due = fetches.fetch_add(1, Ordering::Relaxed).checked_rem(nth) == Some(0);
            is_due.then(|| fault.clone())
        })
    }

    /// Asks `lookup`, with the URL of each fetch, whether to answer with a fault.
    pub fn faults(
        mut self,
        lookup: impl Fn(&str) -> Option<Reply> + Send + Sync + 'static,
    ) -> Self {
        self.0.fault_lookups.push(Box::new(lookup));
        self
    }

    /// Sets how many fetches may run at once. The excess gets a 429.
    pub fn slots(mut self, slots: usize) -> Self {
        self.0.slots = slots;
        self
    }

    /// Sets the balance. A request that it does not cover is refused.
    pub fn credits(mut self, credits: u64) -> Self {
        self.0.credits = credits;
        self
    }

    /// Sets how long each fetch holds its slot.
    pub fn latency(mut self, latency: Duration) -> Self {
        self.0.latency = latency;
        self
    }

    /// Sets how many polls a job takes, 2 by default. Each finishes an equal share of its tasks,
    /// and so do every five seconds that pass.
    pub fn job_polls(mut self, polls: u32) -> Self {
        self.0.job_polls = polls.max(1);
        self
    }

    /// Starts with three made-up jobs, and makes up a running one for any unknown job id. An id
    /// from an earlier sandbox then still leads somewhere.
    pub fn demo_jobs(mut self) -> Self {
        self.0.demo_jobs = true;
        self
    }

    /// Keeps only totals and no [`charges`](crate::Books::charges), so that memory stays flat.
    pub fn without_books(mut self) -> Self {
        self.0.keeps_books = false;
        self
    }

    /// Starts it on a free loopback port.
    pub fn start(self) -> io::Result<Sandbox> {
        Sandbox::with(self.0)
    }
}

impl Setup {
    pub(super) fn own_page(&self, url: &str) -> Option<Reply> {
        self.pages.get(url).cloned().or_else(|| self.lookups.iter().find_map(|lookup| lookup(url)))
    }

    pub(super) fn next_fault(&self, url: &str) -> Option<Reply> {
        let queued = lock(&self.queued_faults).get_mut(url).and_then(VecDeque::pop_front);
        queued.or_else(|| self.fault_lookups.iter().find_map(|lookup| lookup(url)))
    }
}

impl fmt::Debug for SandboxBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SandboxBuilder")
            .field("slots", &self.0.slots)
            .field("credits", &self.0.credits)
            .field("latency", &self.0.latency)
            .finish_non_exhaustive()
    }
}
