//! Jobs in Scrape.do's queue, and the marks that are their tasks.

use rusqlite::{OptionalExtension, params};
use sdo_proto::machine::Time;
use sdo_proto::route::{Offer, Route, Tier};

use super::{Mark, Store, Word, millis, signed, time};
use crate::Result;

/// A row of `jobs`.
#[derive(Debug, Clone)]
pub(crate) struct JobRecord {
    pub(crate) number: i64,
    pub(crate) at: Time,
    pub(crate) account: [u8; 4],
    pub(crate) browser: Option<String>,
    pub(crate) id: Option<String>,
}

/// A mark that belongs to a job.
#[derive(Debug, Clone)]
pub(crate) struct JobTask {
    pub(crate) target: i64,
    pub(crate) mark: Mark,
    pub(crate) id: Option<String>,
    /// As it is sent, with any token masked.
    pub(crate) url: String,
    pub(crate) reserved: u64,
    pub(crate) is_first: bool,
}

pub(crate) enum JobChange {
    /// The job is about to be submitted.
    Mark(JobRecord, Vec<JobTask>),
    /// The service's ids for it, and for the tasks at these targets.
    Name { number: i64, id: String, tasks: Vec<(i64, String)> },
}

/// The tasks whose results are not yet stored.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Uncollected {
    pub(crate) tasks: u64,
    pub(crate) reserved: u64,
    estimated: u64,
    /// When the oldest was submitted.
    pub(crate) since: Option<Time>,
}

impl Uncollected {
    /// What the cap counts for them, beyond what the accounts do.
    pub(crate) fn margin(&self) -> u64 {
        self.reserved.saturating_sub(self.estimated)
    }
}

impl Store {
    pub(super) fn write_job(&self, change: &JobChange) -> Result<()> {
        match change {
            JobChange::Mark(JobRecord { number, at, account, browser, .. }, tasks) => {
                let mut insert =
                    self.db.prepare_cached("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, NULL)")?;
                insert.execute((number, self.run, millis(*at), account, browser))?;
                let mut insert = (self.db).prepare_cached(
                    "REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, ?)",
                )?;
                for JobTask { target, mark, url, reserved, is_first, .. } in tasks {
                    let (Route { service, tier }, at) = (mark.offer.route, millis(*at));
                    let [list, estimate, reserved] =
                        [mark.offer.list_price(), mark.estimate, *reserved].map(signed);
                    let (run, tier) = (self.run, tier.as_str());
                    insert.execute(params![
                        target, run, at, service, tier, list, estimate, number, url, reserved,
                        is_first
                    ])?;
                }
            }
            JobChange::Name { number, id, tasks } => {
                self.db
                    .prepare_cached("UPDATE jobs SET id = ? WHERE number = ?")?
                    .execute((id, number))?;
                let mut update =
                    self.db.prepare_cached("UPDATE marks SET task = ? WHERE target = ?")?;
                for (target, id) in tasks {
                    update.execute((id, target))?;
                }
            }
        }
        Ok(())
    }

    /// Real ones and the sandbox's are kept apart.
    pub(crate) fn uncollected(&self) -> Result<Uncollected> {
        let mut select = self.db.prepare(
            "SELECT count(*), total(reserved), total(estimated), min(at) FROM marks
             WHERE job IS NOT NULL AND run IN (SELECT id FROM runs WHERE sandbox = ?)",
        )?;
        let (tasks, reserved, estimated, since): (f64, f64, f64, Option<i64>) =
            select.query_row([self.sandbox], |row| row.try_into())?;
        let [tasks, reserved, estimated] = [tasks, reserved, estimated].map(|it| it as u64);
        Ok(Uncollected { tasks, reserved, estimated, since: since.map(time) })
    }

    pub(crate) fn last_job_number(&self) -> Result<i64> {
        Ok(self.db.query_row("SELECT coalesce(max(number), 0) FROM jobs", [], |row| row.get(0))?)
    }

    pub(crate) fn holds_job(&self, id: &str) -> Result<bool> {
        let mut select = self.db.prepare_cached(
            "SELECT 1 FROM jobs WHERE id = ? AND run IN (SELECT id FROM runs WHERE sandbox = ?)",
        )?;
        Ok(select.exists((id, self.sandbox))?)
    }

    /// The first job of an earlier run, after the one with this number, that still has tasks.
    pub(crate) fn earlier_job(&self, after: i64) -> Result<Option<JobRecord>> {
        let mut select = self.db.prepare_cached(
            "SELECT number, at, account, browser, id FROM jobs
             WHERE number > ? AND run IN (SELECT id FROM runs WHERE id < ? AND sandbox = ?)
                AND EXISTS (SELECT 1 FROM marks WHERE job = number) ORDER BY number LIMIT 1",
        )?;
        let job = select.query_row((after, self.run, self.sandbox), |row| {
            let (number, at, account, browser, id) = row.try_into()?;
            Ok(JobRecord { number, at: time(at), account, browser, id })
        });
        Ok(job.optional()?)
    }

    /// `offer` gives the route and price of a tier.
    pub(crate) fn tasks_of(
        &self,
        job: &JobRecord,
        offer: impl Fn(Tier) -> Offer,
    ) -> Result<Vec<JobTask>> {
        let mut select = self.db.prepare_cached(
            "SELECT target, tier, estimated, task, sent_url, reserved, is_first FROM marks WHERE job = ?",
        )?;
        let tasks = select.query_map([job.number], |row| {
            let (target, Word(tier), estimate, id, url, reserved, is_first) = row.try_into()?;
            let [estimate, reserved] = [estimate, reserved].map(i64::unsigned_abs);
            let mark = Mark { offer: offer(tier), estimate, at: job.at };
            Ok(JobTask { target, mark, id, url, reserved, is_first })
        })?;
        Ok(tasks.collect::<Result<_, _>>()?)
    }
}
