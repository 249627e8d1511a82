//! From rows to targets: which stand, which are sent, and what that should cost.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use sdo_proto::machine::Time;
use sdo_proto::route::{Offer, Router};

use super::backlog::{Backlog, Queued};
use super::stage::{Stage, Staged};
use super::template::Template;
use crate::engine::Engine;
use crate::schedule::{Likeness, Resending, Standing};
use crate::store::{Change, Located, Locator, Store, Want, signed};
use crate::target::shown_options;
use crate::{Difference, Error, Result, State};

const MOST_DIFFERENCES_SHOWN: usize = 5;
const MOST_PRICES_KEPT: usize = 10_000;

/// What a run would do.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Plan {
    /// The pages to fetch. Rows that repeat one count once.
    pub to_fetch: u64,
    /// The rows whose stored page stands.
    pub standing: u64,
    /// The rows that have no page and are not sent: failed, uncertain or invalid ones.
    pub left: u64,
    /// The rows that a job has already. Only a run through the [queue](crate::Queue) collects them.
    pub submitted: u64,
    /// The age of the newest and of the oldest page that stands.
    pub ages: Option<(Duration, Duration)>,
    /// The cap.
    pub max_credits: Option<u64>,
    /// What has been spent of it.
    pub spent: u64,
    /// What else it holds back, until the pages in the queue have told their prices.
    pub held: u64,
}

/// What some pages should cost, in credits.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Estimate {
    /// By what the store knows of their sites, and otherwise by the price list.
    pub likely: u64,
    /// If each took every route that is open to it, and every new site were among the dearest.
    pub highest: u64,
}

/// Gives rows their targets, and fills the backlog.
pub(crate) struct Planner {
    pub(crate) engine: Engine,
    pub(crate) template: Template,
    pub(crate) backlog: Backlog,
    pub(crate) plan: Plan,
    pub(crate) rules: Resending,
    locator: Locator,
    now: Time,
    /// So that runs which each end early get to every row in turn.
    sends_stalest_first: bool,
    differing: u64,
    differences: BTreeSet<String>,
}

impl Planner {
    pub(crate) fn new(
        engine: Engine,
        template: Template,
        rules: Resending,
        store: &Store,
        now: Time,
    ) -> Result<Self> {
        Ok(Planner {
            locator: Locator::new(store, &engine.services)?,
            backlog: Backlog::new(store)?,
            plan: Plan::default(),
            sends_stalest_first: false,
            differing: 0,
            differences: BTreeSet::new(),
            engine,
            template,
            rules,
            now,
        })
    }

    /// Makes the staged rows the store's latest input.
    pub(super) fn load(&mut self, store: &Store, stage: &Stage) -> Result<()> {
        self.sends_stalest_first = true;
        let db = &store.db;
        let is_known =
            db.prepare("SELECT 1 FROM input WHERE digest = ?")?.exists([&stage.digest])?;
        db.execute_batch("DELETE FROM input; DELETE FROM input_columns")?;
        for (cell, name) in &stage.columns {
            db.execute("INSERT INTO input_columns VALUES (?, ?)", (signed(*cell as u64), name))?;
        }
        if !is_known {
            db.execute("DELETE FROM input_rows", [])?;
        }
        if !is_known && stage.has_own_options {
            stage.for_each(|row| self.claim(store, &row))?;
        }
        let mut is_repeatable = true;
        let mut find = db.prepare("SELECT target FROM input_rows WHERE position = ?")?;
        let mut list = db.prepare(
            "INSERT INTO input_rows (position, target, url, cells, options, fault) VALUES (?, ?, ?, ?, ?, ?)",
        )?;
        stage.for_each(|Staged { position, url, config, cells, fault }| {
            let known = if is_known { find.query_row([position], |row| row.get(0))? } else { None };
            let found = fault
                .is_none()
                .then(|| self.admit(store, &url, config.as_deref(), known))
                .transpose()?;
            self.plan.left += u64::from(found.is_none());
            is_repeatable &= found.as_ref().is_none_or(|found| !found.had_choice);
            if !is_known {
                let mask = |text: &str| self.engine.services.mask(text);
                let options = config.as_deref().map(shown_options).transpose()?.map(|it| mask(&it));
                list.execute((
                    position,
                    found.map(|it| it.target.id),
                    mask(&url),
                    cells,
                    options,
                    fault,
                ))?;
            }
            Ok(())
        })?;
        db.execute(
            "INSERT INTO input VALUES (?, ?)",
            (is_repeatable.then_some(&stage.digest), store.run),
        )?;
        Ok(())
    }

    /// Finds one row's target, unless it is `known`, and adds it to the backlog if it is to be sent.
    pub(crate) fn admit(
        &mut self,
        store: &Store,
        url: &str,
        config: Option<&str>,
        known: Option<i64>,
    ) -> Result<Located> {
        let (options, profile) = self.template.profile(config)?;
        let masked = self.engine.services.mask(url);
        let identity = profile.identify(&masked, store.sandbox);
        let want = Want { url: &masked, options: &options, profile: &profile, identity: &identity };
        let found = match known {
            Some(id) => Located::of(store.target(id)?, &want, &self.rules),
            None => self.locator.locate(store, &want, &self.rules)?,
        };
        let (target, standing) = (&found.target, found.standing);
        if standing == Standing::Stands {
            match target.past.fetched_at.map(|time| self.now.since(time)) {
                Some(age) => {
                    let (newest, oldest) = self.plan.ages.unwrap_or((age, age));
                    self.plan.ages = Some((newest.min(age), oldest.max(age)));
                    self.plan.standing += 1;
                }
                None => self.plan.left += 1,
            }
            return Ok(found);
        }
        let queued =
            Queued { target: target.id, standing, url: url.into(), config: config.map(Into::into) };
        if standing == Standing::Submitted {
            self.plan.submitted += 1;
            if self.engine.queue.is_some() && found.likeness != Likeness::Other {
                self.backlog.await_job(store, &queued)?;
            }
            return Ok(found);
        }
        if self.sends_stalest_first {
            self.backlog.rank =
                if standing == Standing::Resume { 0 } else { store.last_run(target)? };
        }
        if !self.backlog.add(store, &queued)? {
            return Ok(found);
        }
        if standing == Standing::Differs {
            self.differing += 1;
            if self.differences.len() < MOST_DIFFERENCES_SHOWN {
                self.differences.extend(target.differences(&want));
            }
            return Ok(found);
        }
        self.plan.to_fetch += 1;
        if store.has_lost_its_log && target.past.state == State::Pending {
            let error = Some("it may have been fetched before the store lost its -wal file".into());
            store.write(&Change::Settle {
                target: target.id,
                state: State::Uncertain,
                error,
                at: self.now,
            })?;
        } else if target.past.state == State::Done {
            // Until it is fetched again, an export must not pass its old page off as done.
            store
                .db
                .prepare_cached("UPDATE targets SET due = ? WHERE id = ?")?
                .execute([store.run, target.id])?;
        }
        Ok(found)
    }

    /// As [`admit`](Planner::admit), for a file that is fetched ahead of the rows and is not one.
    pub(crate) fn admit_file(
        &mut self,
        store: &Store,
        url: &str,
        config: Option<&str>,
    ) -> Result<Located> {
        let before = self.plan;
        self.backlog.rank = 0;
        let found = self.admit(store, url, config, None)?;
        self.plan = Plan { to_fetch: self.plan.to_fetch, ..before };
        Ok(found)
    }

    /// Fails if some stored pages differ from what is asked, and the user has not said what then.
    pub(crate) fn refuse_differences(&self, store: &Store) -> Result<()> {
        if self.differing == 0 {
            return Ok(());
        }
        let (rest, differing) = self.estimates(store)?;
        Err(Error::Differs(Box::new(Difference {
            pages: self.differing,
            details: self.differences.iter().map(|it| self.engine.services.mask(it)).collect(),
            refetch_credits: rest.likely.saturating_add(differing.likely),
            keep_credits: rest.likely,
            credits_left: self.plan.max_credits.map(|cap| cap.saturating_sub(self.plan.spent)),
        })))
    }

    /// What the backlog should cost: the pages to fetch, and those that differ.
    pub(crate) fn estimates(&self, store: &Store) -> Result<(Estimate, Estimate)> {
        let (mut sums, mut prices) = ([Estimate::default(); 2], HashMap::<_, Estimate>::new());
        self.backlog.for_each(store, |queued| {
            if prices.len() >= MOST_PRICES_KEPT {
                prices.clear();
            }
            let kind = (sdo_proto::machine::site(&queued.url), queued.config.clone());
            let price =
                prices.get(&kind).copied().map_or_else(|| self.estimate(store, &queued), Ok)?;
            prices.insert(kind, price);
            let sum = &mut sums[usize::from(queued.standing == Standing::Differs)];
            sum.likely = sum.likely.saturating_add(price.likely);
            sum.highest = sum.highest.saturating_add(price.highest);
            Ok(())
        })?;
        Ok(sums.into())
    }

    fn estimate(&self, store: &Store, queued: &Queued) -> Result<Estimate> {
        let scrape = self.template.fill(&queued.url, queued.config.as_deref());
        let climb = scrape
            .and_then(|it| self.engine.services.climb(&it, self.engine.auto))
            .map_err(Error::Options)?;
        let known =
            |offer: &Offer| store.price(climb.site(), offer.route.service, offer.list_price());
        let mut router = Router::new();
        router.restore(climb.site(), store.learnt(climb.site())?);
        let likely = router
            .likeliest(&climb)
            .map(|it| known(&it).map(|price| price.unwrap_or(it.list_price())));
        let (mut every_step, mut dearest) = (0_u64, 0);
        for offer in climb.offers() {
            let price = known(offer)?;
            every_step = every_step.saturating_add(price.unwrap_or(offer.list_price()));
            dearest = dearest.max(
                price.or(offer.price.map(|price| price.on_new_site.max(price.most))).unwrap_or(0),
            );
        }
        Ok(Estimate { likely: likely.transpose()?.unwrap_or(0), highest: every_step.max(dearest) })
    }

    fn claim(&mut self, store: &Store, row: &Staged) -> Result<()> {
        if row.fault.is_some() {
            return Ok(());
        }
        let (_, profile) = self.template.profile(row.config.as_deref())?;
        let identity = profile.identify(&self.engine.services.mask(&row.url), store.sandbox);
        self.locator.claim(store, &identity.key, &profile)
    }
}
