//! What has been spent, and what is known of each site.

use rusqlite::{Connection, OptionalExtension};
use sdo_proto::machine::Time;
use sdo_proto::route::Learnt;

use super::{Store, millis, setting, signed, time};
use crate::schedule::Entry;
use crate::{Error, Result};

impl Store {
    /// The credits of all attempts from `since` on. Real ones and the sandbox's are kept apart.
    /// A task that is not yet collected counts however old it is.
    pub(crate) fn spent(&self, since: Time) -> Result<u64> {
        let mut sum = self.db.prepare_cached(
            "SELECT total(charged + estimated) FROM
                (SELECT run, at, charged, estimated FROM attempts
                 UNION ALL SELECT run, iif(job IS NULL, at, ?1), 0, estimated FROM marks)
             WHERE at >= ?1 AND run IN (SELECT id FROM runs WHERE sandbox = ?2)",
        )?;
        let attempts: f64 = sum.query_row((millis(since), self.sandbox), |row| row.get(0))?;
        let jobs = if since == Time::EPOCH { self.job_credits()? } else { 0 };
        Ok(jobs.saturating_add(attempts as u64))
    }

    /// For each site whose price on `service` is unknown: how many of its replies have been lost
    /// from `since` on, and what was counted for them.
    pub(crate) fn unpriced_losses(
        &self,
        service: &str,
        since: Time,
    ) -> Result<Vec<(String, u64, u64)>> {
        let mut select = self.db.prepare(
            "SELECT site, count(*), total(estimated) FROM attempts CROSS JOIN targets ON targets.id = target
             WHERE estimated > 0 AND outcome = 'lost' AND service = ?1 AND at >= ?2 AND sandbox = ?3
                AND NOT EXISTS (SELECT 1 FROM prices WHERE (sandbox, site, service) = (?3, targets.site, ?1))
             GROUP BY site",
        )?;
        let losses = select.query_map((service, millis(since), self.sandbox), |row| {
            Ok((row.get(0)?, row.get::<_, i64>(1)?.unsigned_abs(), row.get::<_, f64>(2)? as u64))
        })?;
        Ok(losses.collect::<Result<_, _>>()?)
    }

    /// When the last run began, if it was a retry with these `choices` and did not get to its end.
    /// Otherwise this run is noted as such a retry.
    pub(crate) fn resume_retry(&self, choices: &str, now: Time) -> Result<Option<Time>> {
        if self.setting::<String>("retry")?.as_deref() == Some(choices) {
            return Ok(self.setting("retry_began")?.map(time));
        }
        self.set("retry", choices)?;
        // What was tried within this same millisecond was tried before.
        self.set("retry_began", millis(now) + 1)?;
        Ok(None)
    }

    pub(crate) fn end_retry(&self) -> Result<()> {
        self.db.execute("DELETE FROM settings WHERE name IN ('retry', 'retry_began')", [])?;
        Ok(())
    }

    pub(crate) fn job_credits(&self) -> Result<u64> {
        job_credits(&self.db, self.sandbox)
    }

    pub(crate) fn set_job_credits(&self, credits: u64) -> Result<()> {
        self.set(job_setting(self.sandbox), signed(credits))
    }

    /// The credits of the attempts after `cursor` that were made before `end`. It moves `cursor`
    /// past them, so that a rolling cap counts each one out once.
    pub(crate) fn spent_before(&self, end: Time, cursor: &mut i64) -> Result<u64> {
        let mut select = self.db.prepare_cached(
            "SELECT attempts.id, at, iif(sandbox = ?, charged + estimated, 0)
             FROM attempts CROSS JOIN runs ON runs.id = run WHERE attempts.id > ? ORDER BY 1",
        )?;
        let (mut rows, mut sum) = (select.query((self.sandbox, *cursor))?, 0_u64);
        while let Some(row) = rows.next()? {
            let (id, at, credits): (i64, i64, i64) = row.try_into()?;
            if at >= millis(end) {
                break;
            }
            (*cursor, sum) = (id, sum.saturating_add(credits.unsigned_abs()));
        }
        Ok(sum)
    }

    /// The dearest that the site has cost on this service at this list price.
    pub(crate) fn price(&self, site: &str, service: &str, list_price: u64) -> Result<Option<u64>> {
        let mut select = self.db.prepare_cached(
            "SELECT credits FROM prices WHERE (sandbox, site, service, list_price) = (?, ?, ?, ?)",
        )?;
        let route = (self.sandbox, site, service, signed(list_price));
        Ok(select.query_row(route, |row| row.get(0)).optional()?.map(i64::unsigned_abs))
    }

    pub(super) fn note_price(&self, site: &str, entry: &Entry) -> Result<()> {
        let (service, list) = (entry.offer.route.service, entry.offer.list_price());
        if entry.charged > self.price(site, service, list)?.unwrap_or(0) {
            let mut replace =
                self.db.prepare_cached("REPLACE INTO prices VALUES (?, ?, ?, ?, ?)")?;
            replace.execute((self.sandbox, site, service, signed(list), signed(entry.charged)))?;
        }
        Ok(())
    }

    /// Counts the site's earlier sends that gave no figure at the price that `entry` has shown, and
    /// gives by how much that raises the spending from `since` on.
    pub(crate) fn revalue(&self, site: &str, entry: &Entry, since: Time) -> Result<u64> {
        let (service, list) = (entry.offer.route.service, entry.offer.list_price());
        if entry.charged <= self.price(site, service, list)?.unwrap_or(list) {
            return Ok(0);
        }
        let unpriced =
            "estimated > 0 AND estimated < ?1 AND service = ?2 AND list_price = ?3 AND at >= ?6
            AND (SELECT site = ?4 AND sandbox = ?5 FROM targets WHERE id = target)";
        let values =
            (signed(entry.charged), service, signed(list), site, self.sandbox, millis(since));
        let sum = format!("SELECT total(?1 - estimated) FROM attempts WHERE {unpriced}");
        let more: f64 = self.db.prepare_cached(&sum)?.query_row(values, |row| row.get(0))?;
        let update = format!("UPDATE attempts SET estimated = ?1 WHERE {unpriced}");
        self.db.prepare_cached(&update)?.execute(values)?;
        Ok(more as u64)
    }

    pub(crate) fn learnt(&self, site: &str) -> Result<Learnt> {
        let mut select =
            self.db.prepare_cached("SELECT learnt FROM sites WHERE (sandbox, site) = (?, ?)")?;
        let json: Option<String> =
            select.query_row((self.sandbox, site), |row| row.get(0)).optional()?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    pub(crate) fn save_learnt(&self, site: &str, learnt: &Learnt) -> Result<()> {
        if !learnt.is_worth_keeping() {
            return Ok(());
        }
        let json = serde_json::to_string(learnt).map_err(|why| Error::Database(why.into()))?;
        self.db.prepare_cached("REPLACE INTO sites VALUES (?, ?, ?)")?.execute((
            self.sandbox,
            site,
            json,
        ))?;
        Ok(())
    }
}

/// What has gone to jobs whose pages are not in the store.
pub(crate) fn job_credits(db: &Connection, sandbox: bool) -> Result<u64> {
    Ok(setting(db, job_setting(sandbox))?.map_or(0, i64::unsigned_abs))
}

fn job_setting(sandbox: bool) -> &'static str {
    if sandbox { "sandbox_job_credits" } else { "job_credits" }
}
