//! A list of pages, as a front on the engine.

mod backlog;
mod plan;
mod prepared;
mod stage;
mod summary;
mod template;

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use sdo_proto::machine::Time;
use sdo_proto::{Client, Scrape};
use sdo_ureq::Blocking;

pub(crate) use self::backlog::Queued;
pub(crate) use self::plan::Planner;
pub use self::plan::{Estimate, Plan};
pub use self::prepared::Prepared;
pub(crate) use self::prepared::{Source, feed};
use self::stage::{Checker, Stage};
pub use self::summary::{Cause, Progress, Summary};
use self::template::Template;
use crate::engine::{Engine, Expectations, Limits, Opened, ago, now};
use crate::input::{Input, Layout, Row};
use crate::queue::{self, Queue};
use crate::schedule::{OnDifference, Resending};
use crate::store::{Opening, Store};
use crate::{Error, Result, target};

/// A job of many pages, which go into one store.
#[derive(Debug, Clone)]
#[must_use]
pub struct Batch {
    pub(crate) engine: Engine,
    pub(crate) options: Scrape,
    retry_failed: bool,
    on_difference: OnDifference,
    skips_invalid: bool,
}

/// What a run would do and cost.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Forecast {
    /// How the input was understood.
    pub layout: Option<Layout>,
    /// What would be fetched, and what would stand.
    pub plan: Plan,
    /// What it should cost.
    pub estimate: Estimate,
}

impl Batch {
    /// A batch of `client`'s pages, which are sent through the client's own driver. The signals of
    /// `signals` end the run as well: with [`drain_on`](Blocking::drain_on), it keeps the calls
    /// in flight.
    pub fn new(client: &impl Client<Blocking>, signals: Blocking) -> Self {
        Batch::on(Engine::new(client).with_drivers(|driver| driver.with_signals_of(&signals)))
    }

    /// A batch with this engine's services, expectations and cap.
    pub fn on(engine: Engine) -> Self {
        let on_difference = OnDifference::Ask;
        Batch {
            engine,
            options: Scrape::default(),
            retry_failed: false,
            on_difference,
            skips_invalid: false,
        }
    }

    /// Sets the options of every row. Their URL is ignored, and a field in a row of JSON Lines
    /// replaces the one here.
    pub fn options(mut self, options: Scrape) -> Self {
        self.options = options;
        self
    }

    /// Also sends the rows that [failed](crate::State::Failed) or were
    /// [rejected](crate::State::Rejected) in earlier runs. The other stored pages stand, whatever
    /// the options.
    pub fn retry_failed(mut self, retry: bool) -> Self {
        self.retry_failed = retry;
        self
    }

    /// Says what to do about stored pages that differ in what the site would show, or were not
    /// rendered as is now asked. By default, preparing fails with [`Error::Differs`].
    pub fn on_difference(mut self, choice: OnDifference) -> Self {
        self.on_difference = choice;
        self
    }

    /// Keeps each row that has no usable URL as failed, in place of refusing the input.
    pub fn skip_invalid(mut self, skip: bool) -> Self {
        self.skips_invalid = skip;
        self
    }

    /// Sends the rows through Scrape.do's own queue, and collects those that earlier runs sent
    /// there. The engine must have that one service.
    pub fn queue(mut self, queue: Queue) -> Self {
        self.engine.queue = Some(queue);
        self
    }

    /// Sets [`Engine::resend_uncertain`].
    pub fn resend_uncertain(self, resend: bool) -> Self {
        Batch { engine: self.engine.resend_uncertain(resend), ..self }
    }

    /// Sets [`Engine::sandbox`].
    pub fn sandbox(self, sandbox: bool) -> Self {
        Batch { engine: self.engine.sandbox(sandbox), ..self }
    }

    /// Sets [`Engine::patience`].
    pub fn patience(self, patience: Duration) -> Self {
        Batch { engine: self.engine.patience(patience), ..self }
    }

    /// Checks the whole of `input`, then opens or makes the store and records the input in it.
    /// Nothing is sent.
    pub fn prepare(self, input: Input<impl Read>, store: impl AsRef<Path>) -> Result<Prepared> {
        self.plan(store.as_ref(), false, |checker| stage_input(checker, input))?.keep()
    }

    /// As [`prepare`](Batch::prepare), for URLs or options that a program makes. Each item is
    /// complete: [`options`](Batch::options) does not apply. An error's line is the item's number.
    pub fn prepare_items(
        self,
        items: impl IntoIterator<Item: Into<Scrape>>,
        store: impl AsRef<Path>,
    ) -> Result<Prepared> {
        let rows = items.into_iter().zip(1..).map(|(item, line)| {
            let mut scrape = item.into();
            let url = std::mem::take(&mut scrape.url).trim().to_owned();
            let own = || serde_json::to_string(&target::options(&scrape)?).map_err(Error::invalid);
            let config = (scrape != Scrape::default()).then(own).transpose()?;
            Ok(Row { line, url, config, ..Row::default() })
        });
        let batch = self.options(Scrape::default());
        batch.plan(store.as_ref(), false, |checker| Ok((checker.stage(rows)?, None)))?.keep()
    }

    /// Tells what [`prepare`](Batch::prepare) and a run would do. It sends and changes nothing.
    pub fn dry_run(self, input: Input<impl Read>, store: impl AsRef<Path>) -> Result<Forecast> {
        self.plan(store.as_ref(), true, |checker| stage_input(checker, input))?.forecast()
    }

    fn plan(
        self,
        path: &Path,
        is_dry: bool,
        stage: impl FnOnce(&Checker<'_>) -> Result<(Stage, Option<Layout>)>,
    ) -> Result<Prepared> {
        let load = |(stage, layout), store: &Store, planner: &mut Planner, _: &Expectations| {
            planner.load(store, &stage).map(|()| layout)
        };
        let (prepared, layout) = self.plan_rows(path, is_dry, stage, load)?;
        Ok(Prepared { layout, ..prepared })
    }

    /// `stage` runs before the store is touched. `load` then gives the store its rows.
    pub(crate) fn plan_rows<S, T>(
        self,
        path: &Path,
        is_dry: bool,
        stage: impl FnOnce(&Checker<'_>) -> Result<S>,
        load: impl FnOnce(S, &Store, &mut Planner, &Expectations) -> Result<T>,
    ) -> Result<(Prepared, T)> {
        let Batch { engine, options, retry_failed, on_difference, skips_invalid } = self;
        let engine = queue::restrict(engine)?;
        let (started, services) = (now(), &engine.services);
        let template = Template::new(options, services)?;
        let staged = stage(&Checker { engine: &engine, template: &template, skips_invalid });
        let staged = staged.map_err(|error| match error {
            Error::Input(text) => Error::Input(sdo_proto::redact(&services.mask(&text))),
            other => other,
        })?;

        let Opened { store, expectations, cap } =
            engine.open(Some(path), Opening { is_dry, ..Opening::default() }, started)?;
        let older_than = engine.max_age.map(|age| ago(started, age));
        let (uncertain, size_cap) = (engine.resend_uncertain, services.size_cap());
        let choices = (
            template.digest(engine.sandbox),
            services.names(),
            engine.auto,
            retry_failed,
            uncertain,
        );
        let retry = (retry_failed || uncertain)
            .then(|| store.resume_retry(&format!("{choices:?}"), started));
        let resumed_from = retry.transpose()?.flatten();
        let rules = Resending {
            failed: retry_failed,
            uncertain,
            on_difference,
            older_than,
            size_cap,
            resumed_from,
        };
        let mut planner = Planner::new(engine, template, rules, &store, started)?;
        let loaded = load(staged, &store, &mut planner, &expectations)?;
        let since = older_than.unwrap_or(Time::EPOCH);
        (planner.plan.max_credits, planner.plan.spent) = (cap, store.spent(since)?);
        planner.plan.held = store.uncollected()?.margin();
        planner.refuse_differences(&store)?;
        let limits =
            Limits { cap, since, targets: Some(planner.plan.to_fetch), samples_anew: retry_failed };
        Ok((Prepared { store, planner, expectations, limits, layout: None }, loaded))
    }
}

fn stage_input(checker: &Checker<'_>, input: Input<impl Read>) -> Result<(Stage, Option<Layout>)> {
    let mut rows = input.rows()?;
    Ok((checker.stage_input(&mut rows)?, Some(rows.layout().clone())))
}
