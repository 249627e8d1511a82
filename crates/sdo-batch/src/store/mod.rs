//! The SQLite file of a batch, as a run reads and writes it. `schema.sql` has the tables.

mod entry;
mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, params};
use sdo_ureq::Secret;

pub use self::entry::State;
pub(crate) use self::entry::{Entry, Packed, Packer};
use self::file::Lock;
pub(crate) use self::file::open_to_read;
use crate::stage::{Key, Stage, signed};
use crate::{Error, Result};

/// How many rows, or requests, are in each [`State`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs)] // Each is named for its state.
pub struct Tally {
    pub pending: u64,
    pub done: u64,
    pub failed: u64,
    pub uncertain: u64,
}

impl Tally {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.pending + self.done + self.failed + self.uncertain
    }

    pub(crate) fn add(&mut self, state: State, count: u64) {
        *match state {
            State::Pending => &mut self.pending,
            State::Done => &mut self.done,
            State::Failed => &mut self.failed,
            State::Uncertain => &mut self.uncertain,
        } += count;
    }
}

/// Whose pages a run fetches.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Service {
    pub(crate) name: &'static str,
    pub(crate) sandbox: bool,
}

/// A request whose turn has come.
#[derive(Debug, Clone)]
pub(crate) struct Turn {
    pub(crate) request: i64,
    /// The first row that asks for it.
    pub(crate) position: i64,
    pub(crate) is_paid: bool,
    pub(crate) entry: Entry,
}

impl Turn {
    pub(crate) fn marked(&self) -> Change {
        Change { request: self.request, entry: self.entry.sent(), page: None }
    }

    /// Takes a mark back.
    pub(crate) fn unchanged(&self) -> Change {
        Change { request: self.request, entry: self.entry.clone(), page: None }
    }
}

/// One change to a request.
pub(crate) struct Change {
    pub(crate) request: i64,
    pub(crate) entry: Entry,
    pub(crate) page: Option<Packed>,
}

/// What requests of one list price have cost.
#[derive(Default)]
pub(crate) struct Spending {
    /// Whether they went to this run's service.
    pub(crate) is_own: bool,
    pub(crate) list_price: u64,
    pub(crate) dearest: Option<u64>,
    charged: u64,
    unpriced: u64,
}

impl Spending {
    /// A send with no figure counts at the dearest price seen.
    pub(crate) fn credits(&self) -> u64 {
        let estimate = self.list_price.max(self.dearest.unwrap_or(0));
        self.unpriced.saturating_mul(estimate).saturating_add(self.charged)
    }
}

pub(crate) struct Store {
    db: Connection,
    path: PathBuf,
    service: Service,
    /// The last place in the queue that was handed out.
    served: i64,
    /// After the connection, so that it is dropped after it.
    _lock: Lock,
}

impl Store {
    pub(crate) fn open(path: &Path, service: Service) -> Result<Self> {
        let (db, _lock) = file::open_to_write(path)?;
        Ok(Store { db, path: path.into(), service, served: 0, _lock })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Makes the staged rows the latest input, and adds the requests that are new.
    pub(crate) fn load(&mut self, stage: &Stage, secret: &Secret) -> Result<()> {
        let Service { name, sandbox } = self.service;
        let db = self.db.transaction()?;
        db.execute("DELETE FROM input_columns", [])?;
        for (cell, name) in &stage.columns {
            db.execute("INSERT INTO input_columns VALUES (?, ?)", (signed(*cell as u64), name))?;
        }
        if !db.prepare("SELECT 1 FROM input WHERE digest = ?")?.exists([&stage.digest])? {
            db.execute_batch("DELETE FROM input; DELETE FROM input_rows")?;
            db.execute("INSERT INTO input VALUES (?, ?)", (&stage.digest, sandbox))?;
            let mut find = db.prepare("SELECT id FROM requests WHERE key = ?")?;
            let mut add = db.prepare(
                "INSERT INTO requests (key, service, sandbox, url, list_price) VALUES (?, ?, ?, ?, ?)",
            )?;
            let mut list = db.prepare("INSERT INTO input_rows VALUES (?, ?, ?, ?)")?;
            stage.for_each(secret, |row| {
                let request: i64 = match find.query_row([row.key], |id| id.get(0)).optional()? {
                    Some(known) => known,
                    None => add.insert((row.key, name, sandbox, row.url, row.list_price))?,
                };
                list.execute((row.position, request, row.url, row.cells))?;
                Ok(())
            })?;
        }
        Ok(db.commit()?)
    }

    /// Queues each of the input's requests that is to be sent, once, and gives their number.
    pub(crate) fn fill_queue(&mut self, failed: bool, uncertain: bool) -> Result<u64> {
        self.db.execute_batch(
            "CREATE TEMP TABLE queue (place INTEGER PRIMARY KEY AUTOINCREMENT, request UNIQUE, position)",
        )?;
        let queued = self.db.execute(
            "INSERT OR IGNORE INTO queue (request, position)
             SELECT request, position FROM input_rows CROSS JOIN requests ON id = request
             WHERE state = 'pending' OR (state = 'failed' AND ?) OR (state = 'uncertain' AND ?)
             ORDER BY position",
            (failed, uncertain),
        )?;
        Ok(queued as u64)
    }

    /// How many of the queued URLs were sent before, under options that the input no longer has.
    pub(crate) fn count_refetches(&self) -> Result<u64> {
        let count: i64 = self.db.query_row(
            "SELECT count(*) FROM queue CROSS JOIN requests ON id = request WHERE url IN (
                 SELECT url FROM requests WHERE state IN ('done', 'uncertain') AND sandbox = ?
                 AND id NOT IN (SELECT request FROM input_rows))",
            [self.service.sandbox],
            |row| row.get(0),
        )?;
        Ok(count.unsigned_abs())
    }

    pub(crate) fn next_turn(&mut self) -> Result<Option<Turn>> {
        let mut select = self.db.prepare_cached(
            "SELECT place, request, position, list_price IS NOT NULL,
                    state, status, cost, error, charged, unpriced
             FROM queue CROSS JOIN requests ON id = request WHERE place > ? ORDER BY place LIMIT 1",
        )?;
        let turn = select.query_row([self.served], |row| {
            let (place, request, position, is_paid, state, status, cost, error, charged, unpriced) =
                row.try_into()?;
            self.served = place;
            let entry = Entry { state, status, cost, error, charged, unpriced };
            Ok(Turn { request, position, is_paid, entry })
        });
        Ok(turn.optional()?)
    }

    /// Puts a request at the back of the queue.
    pub(crate) fn requeue(&mut self, turn: &Turn) -> Result<()> {
        let mut insert =
            self.db.prepare_cached("REPLACE INTO queue (request, position) VALUES (?, ?)")?;
        insert.execute((turn.request, turn.position))?;
        Ok(())
    }

    /// Writes all of the changes or none. They are on the disk when it returns.
    pub(crate) fn commit(&mut self, changes: &[Change]) -> Result<()> {
        self.write(changes).map_err(|why| {
            Error::Database(format!("cannot write {}: {why}", self.path.display()).into())
        })
    }

    fn write(&mut self, changes: &[Change]) -> rusqlite::Result<()> {
        let db = self.db.transaction()?;
        let mut update = db.prepare_cached(
            "UPDATE requests SET state = ?, status = ?, cost = ?, error = ?, charged = ?, unpriced = ?
             WHERE id = ?",
        )?;
        let mut insert = db.prepare_cached("REPLACE INTO pages VALUES (?, unixepoch(), ?, ?)")?;
        for Change { request, entry, page } in changes {
            let Entry { state, status, cost, error, charged, unpriced } = entry;
            let state = state.as_str();
            update.execute(params![state, status, cost, error, charged, unpriced, request])?;
            if let Some(Packed { headers, body }) = page {
                insert.execute((request, headers, body))?;
            }
        }
        drop((update, insert));
        db.commit()
    }

    /// Moves the log into the main file if it can, so that the log's room is used again.
    pub(crate) fn fold_log(&self) {
        let _ = self.db.execute_batch("PRAGMA wal_checkpoint(RESTART)");
    }

    /// The rows of the latest input, by state.
    pub(crate) fn tally(&self) -> Result<Tally> {
        let mut select =
            self.db.prepare("SELECT state FROM input_rows CROSS JOIN requests ON id = request")?;
        let mut tally = Tally::default();
        for state in select.query_map([], |row| row.get(0))? {
            tally.add(state?, 1);
        }
        Ok(tally)
    }

    /// Of all runs on this store. Real credits and the sandbox's are kept apart.
    pub(crate) fn spending(&self) -> Result<Vec<Spending>> {
        // Not with GROUP BY, whose sorting needs room on a disk that may be full.
        let mut select = self.db.prepare(
            "SELECT service = ?, list_price, cost, charged, unpriced FROM requests
             WHERE sandbox = ? AND list_price IS NOT NULL AND (charged OR unpriced)",
        )?;
        let mut groups = BTreeMap::<_, Spending>::new();
        let mut rows = select.query((self.service.name, self.service.sandbox))?;
        while let Some(row) = rows.next()? {
            let (is_own, list_price, cost, charged, unpriced): (bool, i64, Option<i64>, i64, i64) =
                row.try_into()?;
            let group = groups.entry((is_own, list_price)).or_default();
            *group = Spending {
                is_own,
                list_price: list_price.unsigned_abs(),
                dearest: group.dearest.max(cost.map(i64::unsigned_abs)),
                charged: group.charged.saturating_add(charged.unsigned_abs()),
                unpriced: group.unpriced.saturating_add(unpriced.unsigned_abs()),
            };
        }
        Ok(groups.into_values().collect())
    }

    pub(crate) fn url_and_key(&self, request: i64) -> Result<(String, Key)> {
        let select = "SELECT url, key FROM requests WHERE id = ?";
        Ok(self.db.query_row(select, [request], |row| row.try_into())?)
    }

    #[cfg(test)]
    pub(crate) fn limit_growth(&self, pages: i64) {
        let now: i64 = self.db.pragma_query_value(None, "page_count", |row| row.get(0)).unwrap();
        self.db.pragma_update(None, "max_page_count", now + pages).unwrap();
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // At rest it is one plain file, which can be read from a read-only place. While an export
        // has it open this fails, which does no harm.
        let _ = self.db.execute_batch("PRAGMA busy_timeout = 0; PRAGMA main.journal_mode = DELETE");
    }
}
