//! Marks and attempts, and the states that follow from them.

use rusqlite::params;
use sdo_proto::machine::Time;
use sdo_proto::route::{Offer, Route, Signal, Tier};

use super::packed::{Packed, StoredPage};
use super::rows::unfinished;
use super::{JobChange, Store, Target, Word, millis, signed};
use crate::schedule::Entry;
use crate::target::Key;
use crate::{Result, State};

/// One change to a target.
pub(crate) enum Change {
    /// A paid request is about to go out.
    Mark(i64, Mark),
    /// It did not, or it was turned away for free.
    Unmark(i64),
    Attempt(Box<Attempt>),
    /// The targets of one job change together.
    Job(JobChange),
    /// It ends in this state with no further attempt, and if it had none, for this reason.
    Settle {
        target: i64,
        state: State,
        error: Option<String>,
        at: Time,
    },
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Mark {
    pub(crate) offer: Offer,
    pub(crate) estimate: u64,
    pub(crate) at: Time,
}

pub(crate) struct Attempt {
    pub(crate) target: i64,
    /// With the URL, this names the page's file if the store cannot take it.
    pub(crate) key: Key,
    pub(crate) url: String,
    pub(crate) site: String,
    pub(crate) entry: Entry,
    pub(crate) at: Time,
    pub(crate) status: Option<u16>,
    pub(crate) cost: Option<u64>,
    pub(crate) error: Option<String>,
    pub(crate) final_url: Option<String>,
    pub(crate) size_cap: Option<u64>,
    pub(crate) browser: Option<String>,
    pub(crate) is_listing: bool,
    pub(crate) page: Option<Packed>,
}

impl Change {
    pub(super) fn page_size(&self) -> usize {
        match self {
            Change::Attempt(attempt) => attempt.page.as_ref().map_or(0, |page| page.body.len()),
            _ => 0,
        }
    }
}

impl Store {
    pub(crate) fn write(&self, change: &Change) -> Result<()> {
        let execute =
            |sql, values: &[&dyn rusqlite::ToSql]| self.db.prepare_cached(sql)?.execute(values);
        match change {
            Change::Mark(target, Mark { offer, estimate, at }) => {
                let (Route { service, tier }, list) = (offer.route, signed(offer.list_price()));
                execute(
                    "REPLACE INTO marks (target, run, at, service, tier, list_price, estimated)
                     VALUES (?, ?, ?, ?, ?, ?, ?)",
                    params![
                        target,
                        self.run,
                        millis(*at),
                        service,
                        tier.as_str(),
                        list,
                        signed(*estimate)
                    ],
                )?
            }
            Change::Unmark(target) => {
                execute("DELETE FROM marks WHERE target = ?", params![target])?
            }
            Change::Settle { target, state, error, at } => execute(
                "UPDATE targets SET state = ?1, error = coalesce(?2, error), due = NULL,
                    tried_at = iif(?2 IS NULL, tried_at, ?3), climb = iif(?2 IS NULL, climb, NULL)
                 WHERE id = ?4",
                // A rejected row that is not sent keeps its page, and so the reason.
                params![
                    state.as_str(),
                    error.as_ref().filter(|_| *state != State::Rejected),
                    millis(*at),
                    target
                ],
            )?,
            Change::Attempt(attempt) => return self.add_attempt(attempt),
            Change::Job(change) => return self.write_job(change),
        };
        Ok(())
    }

    fn add_attempt(&self, attempt: &Attempt) -> Result<()> {
        let Attempt { target, entry, status, error, final_url, browser, is_listing, .. } = attempt;
        let (Route { service, tier }, at) = (entry.offer.route, millis(attempt.at));
        let outcome = Word(entry.signal).as_str();
        let [list, charged, estimated] =
            [entry.offer.list_price(), entry.charged, entry.estimated].map(signed);
        let [cost, size_cap] = [attempt.cost, attempt.size_cap].map(|it| it.map(signed));
        let mut insert = self.db.prepare_cached(
            "INSERT INTO attempts (target, previous, run, at, service, tier, list_price, outcome,
                status, cost, charged, estimated, error, final_url, size_cap)
             VALUES (?1, (SELECT last FROM targets WHERE id = ?1), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        let id = insert.insert(params![
            target,
            self.run,
            at,
            service,
            tier.as_str(),
            list,
            outcome,
            status,
            cost,
            charged,
            estimated,
            error,
            final_url,
            size_cap
        ])?;
        if let Some(Packed { headers, body }) = &attempt.page {
            let mut insert = self.db.prepare_cached("INSERT INTO pages VALUES (?, ?, ?, ?)")?;
            insert.execute((id, at / 1000, headers, body))?;
        }
        // A block never takes the place of the site's own page, however old that is. A free failure
        // does not take the place of the reason why a page was rejected, nor of that page's climb.
        let mut update = self.db.prepare_cached(
            "UPDATE targets SET state = ?2, tried_at = ?3, last = ?1, due = NULL,
                error = iif(?2 = 'rejected' AND NOT ?5, coalesce(
                    (SELECT error FROM attempts WHERE id = page), error), ?4),
                climb = iif(?6 AND (?5 OR state != 'rejected'), ?1, climb),
                page = CASE WHEN ?7 THEN ?1 WHEN NOT ?5 THEN page
                    WHEN (SELECT outcome FROM attempts WHERE id = page) IN ('good', 'lacking')
                    THEN page ELSE ?1 END,
                browser = iif(?5, ?8, browser), is_listing = iif(?5, ?9, is_listing)
             WHERE id = ?10",
        )?;
        let (has_page, got_in) = (attempt.page.is_some(), entry.signal.got_in());
        let state = entry.state.as_str();
        update.execute(params![
            id,
            state,
            at,
            error,
            has_page,
            entry.is_first,
            got_in,
            browser,
            is_listing,
            target
        ])?;
        self.write(&Change::Unmark(*target))?;
        self.note_price(&attempt.site, entry)
    }

    /// A mark that is there when the store is opened was left by a run that died. A job outlives
    /// its run, and so do its marks.
    pub(super) fn settle_old_marks(&self) -> Result<()> {
        let before: i64 =
            self.db.query_row("SELECT coalesce(max(id), 0) FROM attempts", [], |row| row.get(0))?;
        self.db.execute(
            "INSERT INTO attempts (target, previous, run, at, service, tier, list_price, outcome,
                charged, estimated, error)
             SELECT target, last, run, at, service, tier, list_price, 'lost', 0, estimated, ?
             FROM marks CROSS JOIN targets ON id = target WHERE job IS NULL",
            [unfinished!()],
        )?;
        self.db.execute(
            "UPDATE targets SET state = 'uncertain', error = new.error, tried_at = at, last = new.id,
                climb = new.id, due = NULL
             FROM attempts AS new WHERE new.id > ? AND targets.id = target",
            [before],
        )?;
        self.db.execute("DELETE FROM marks WHERE job IS NULL", [])?;
        Ok(())
    }

    /// The steps of the target's latest climb, in order, on those of `services` that it has used.
    pub(crate) fn steps(
        &self,
        target: &Target,
        services: &[&'static str],
    ) -> Result<Vec<(Route, Signal)>> {
        let mut select = self
            .db
            .prepare_cached("SELECT previous, service, tier, outcome FROM attempts WHERE id = ?")?;
        let (mut steps, mut next) = (Vec::new(), target.last);
        while let Some(id) = next.filter(|&id| target.climb.is_some_and(|first| id >= first)) {
            let (previous, name, Word(tier), Word(signal)): (Option<i64>, String, Word<Tier>, _) =
                select.query_row([id], |row| row.try_into())?;
            let service = services.iter().copied().find(|&it| it == name).unwrap_or("another");
            steps.push((Route { service, tier }, signal));
            next = previous.filter(|&previous| previous < id);
        }
        steps.reverse();
        Ok(steps)
    }

    pub(crate) fn page(&self, attempt: i64) -> Result<Option<StoredPage>> {
        StoredPage::read(&self.db, attempt)
    }
}
