//! Setting a batch up: its client, its options, its input and its store.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use sdo_ureq::service::SANDBOX_TOKEN;
use sdo_ureq::{Blocking, Driver, Provider, Scrape};

use crate::input::{Input, Layout, Row};
use crate::run::{self, Progress, Summary};
use crate::stage::{Checker, Stage, Template};
use crate::store::{Service, Store};
use crate::{Error, Result};

/// For a service that cannot tell its plan's slots. The smallest plans have five.
const DEFAULT_CONCURRENCY: usize = 5;

/// Each slot takes two threads.
const MOST_CONCURRENCY: usize = 1000;

/// A job of many pages from one service.
///
/// Its limits are the client's [`Settings`](sdo_ureq::Settings): `max_concurrency` (by default the
/// plan's), `min_interval`, and `max_credits`, which here covers all runs on the store.
#[must_use]
pub struct Batch<'a> {
    pub(crate) client: &'a dyn Provider,
    pub(crate) driver: Blocking,
    pub(crate) patience: Duration,
    options: Scrape,
    sandbox: bool,
    retry_failed: bool,
    resend_uncertain: bool,
}

impl<'a> Batch<'a> {
    /// A batch of `client`'s pages, sent through `driver`. To end a run early and keep the calls
    /// in flight, pass a driver with [`drain_on`](Blocking::drain_on).
    pub fn new(client: &'a dyn Provider, driver: Blocking) -> Self {
        Batch {
            client,
            driver,
            patience: Duration::from_secs(25),
            options: Scrape::default(),
            sandbox: client.session().secret().expose() == SANDBOX_TOKEN,
            retry_failed: false,
            resend_uncertain: false,
        }
    }

    /// Sets the options of every row. Their URL is ignored, and a field in a row of JSON Lines
    /// replaces the one here.
    pub fn options(mut self, options: Scrape) -> Self {
        self.options = options;
        self
    }

    /// Says whether the client talks to a sandbox, whose pages and credits are stored apart from
    /// real ones. By default it does if it has the token of `sdo-mock`.
    pub fn sandbox(mut self, sandbox: bool) -> Self {
        self.sandbox = sandbox;
        self
    }

    /// Also sends the requests that [failed](crate::State::Failed) in earlier runs.
    pub fn retry_failed(mut self, retry: bool) -> Self {
        self.retry_failed = retry;
        self
    }

    /// Also sends the [uncertain](crate::State::Uncertain) requests of earlier runs, which may
    /// pay for them twice.
    pub fn resend_uncertain(mut self, resend: bool) -> Self {
        self.resend_uncertain = resend;
        self
    }

    /// Sets how long the service may turn every request away before the run ends. The default is 25 s.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = patience;
        self
    }

    /// Checks the whole of `input`, then opens or makes the store and records the input in it.
    /// Nothing is sent.
    pub fn prepare(self, input: Input<impl Read>, store: impl AsRef<Path>) -> Result<Prepared<'a>> {
        self.prepare_with(store.as_ref(), |checker| {
            let mut rows = input.rows()?;
            Ok((checker.stage_input(&mut rows)?, Some(rows.layout().clone())))
        })
    }

    /// As [`prepare`](Batch::prepare), for URLs or options that a program makes. Each item is
    /// complete: [`options`](Batch::options) does not apply. An error's line is the item's number.
    pub fn prepare_items(
        self,
        items: impl IntoIterator<Item: Into<Scrape>>,
        store: impl AsRef<Path>,
    ) -> Result<Prepared<'a>> {
        let rows = items.into_iter().zip(1..).map(|(item, line)| {
            let item = item.into();
            let config = serde_json::to_string(&item);
            let config = config.map_err(|why| Error::at_line(line, why))?;
            Ok(Row {
                line,
                url: item.url.trim().to_owned(),
                config: Some(config),
                ..Row::default()
            })
        });
        self.options(Scrape::default())
            .prepare_with(store.as_ref(), |checker| Ok((checker.stage(rows)?, None)))
    }

    fn prepare_with(
        self,
        path: &Path,
        stage: impl FnOnce(&Checker<'_>) -> Result<(Stage, Option<Layout>)>,
    ) -> Result<Prepared<'a>> {
        let secret = self.client.session().secret();
        let template = Template::new(self.options.clone())?;
        let service = if self.sandbox {
            &format!("sandbox:{}", self.client.name())
        } else {
            self.client.name()
        };
        let staged =
            stage(&Checker { template: &template, provider: self.client, service, secret });
        let (stage, layout) = staged.map_err(|error| match error {
            Error::Input(text) => Error::Input(secret.redact(&text)),
            other => other,
        })?;

        let mut store =
            Store::open(path, Service { name: self.client.name(), sandbox: self.sandbox })?;
        store.load(&stage, secret)?;
        let requests = store.fill_queue(self.retry_failed, self.resend_uncertain)?;
        let refetches = if requests > 0 { store.count_refetches()? } else { 0 };
        Ok(Prepared { batch: self, template, stage, store, layout, requests, refetches })
    }
}

/// A batch whose input is checked and whose store is locked. Nothing is spent until it is run.
#[must_use = "nothing is fetched until the batch is run"]
pub struct Prepared<'a> {
    pub(crate) batch: Batch<'a>,
    pub(crate) template: Template,
    pub(crate) stage: Stage,
    pub(crate) store: Store,
    layout: Option<Layout>,
    requests: u64,
    refetches: u64,
}

impl Prepared<'_> {
    /// How the input was understood, if it was an [`Input`].
    pub fn layout(&self) -> Option<&Layout> {
        self.layout.as_ref()
    }

    /// How many requests the run is to send. Repeated and finished rows need none.
    pub fn requests(&self) -> u64 {
        self.requests
    }

    /// How many of those are for a URL that the store already has from other options or another
    /// service. They would be paid for anew.
    pub fn refetches(&self) -> u64 {
        self.refetches
    }

    /// Fetches and stores the pages.
    pub fn run(self) -> Result<Summary> {
        self.run_with(|_| {})
    }

    /// As [`run`](Prepared::run), and calls `observer` at the start and whenever results have
    /// been stored. It should be quick, since no request is sent while it runs.
    pub fn run_with(mut self, mut observer: impl FnMut(&Progress)) -> Result<Summary> {
        let before = self.carry_over()?;
        let mut halt = None;
        if self.requests > 0 {
            let slots = self.set_concurrency();
            halt = run::run(&mut self, slots, &mut observer);
        }
        let total_credits = match self.requests {
            0 => before,
            _ => self
                .store
                .spending()?
                .iter()
                .fold(0, |sum, group| group.credits().saturating_add(sum)),
        };
        let credits = total_credits.saturating_sub(before);
        Ok(Summary { rows: self.store.tally()?, credits, total_credits, halt })
    }

    /// Tells the client's budget what the store has cost so far, and gives that.
    fn carry_over(&self) -> Result<u64> {
        let limiter = self.batch.client.session().limiter();
        let mut total = 0_u64;
        for group in self.store.spending()? {
            total = total.saturating_add(group.credits());
        }
        // A client that made the earlier run has counted it already.
        limiter.with_budget(|budget| budget.set_spent(budget.spent().max(total)));
        Ok(total)
    }

    fn set_concurrency(&self) -> usize {
        let Batch { client, driver, .. } = &self.batch;
        let limiter = client.session().limiter();
        let slots = (limiter.max_concurrency())
            .or_else(|| driver.run(client.plan_concurrency()).ok().flatten())
            .unwrap_or(DEFAULT_CONCURRENCY)
            .clamp(1, MOST_CONCURRENCY);
        limiter.set_max_concurrency(slots);
        slots
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("service", &self.client.name()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Prepared<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").field("requests", &self.requests).finish_non_exhaustive()
    }
}
