//! The targets that a run is to send, in a temporary table, so that memory stays flat.

use std::collections::BTreeMap;

use rusqlite::{OptionalExtension, Row};

use crate::Result;
use crate::schedule::Standing;
use crate::store::{Store, signed};

/// A place is a rank, and then the order of adding.
const RANK_SIZE: i64 = 1 << 40;
const LAST_RANK: u32 = 1 << 22;

const STANDINGS: [Standing; 5] =
    [Standing::Stands, Standing::Fetch, Standing::Resume, Standing::Retry, Standing::Differs];

/// A target in the backlog, with the URL and options of the first row that asked for it.
pub(crate) struct Queued {
    pub(crate) target: i64,
    pub(crate) standing: Standing,
    pub(crate) url: String,
    pub(crate) config: Option<String>,
}

pub(crate) struct Backlog {
    /// The rank of the targets that are added from now on. Lower ones are taken first.
    pub(crate) rank: u32,
    /// For each rank that may have more, the last place that was taken in order.
    taken: BTreeMap<i64, i64>,
    /// How many have been added.
    pub(crate) len: u64,
}

/// A row whose page is in a job.
pub(crate) struct Awaiting {
    pub(crate) config: Option<String>,
}

impl Backlog {
    pub(crate) fn new(store: &Store) -> Result<Self> {
        store.db.execute_batch(
            "CREATE TEMP TABLE backlog (place INTEGER PRIMARY KEY, target UNIQUE, standing, url, config,
                is_taken DEFAULT 0);
             CREATE TEMP TABLE awaited (target INTEGER PRIMARY KEY, config)",
        )?;
        Ok(Backlog { rank: 0, taken: BTreeMap::new(), len: 0 })
    }

    /// Gives whether it was added. A target is added only once in a run.
    pub(crate) fn add(&mut self, store: &Store, queued: &Queued) -> Result<bool> {
        let mut insert = store.db.prepare_cached(
            "INSERT OR IGNORE INTO backlog (place, target, standing, url, config, is_taken)
             VALUES (?, ?, ?, ?, ?, ?)",
        )?;
        let place = i64::from(self.rank.min(LAST_RANK)) * RANK_SIZE + signed(self.len) + 1;
        // What differs is there to be priced. It is never bought unasked.
        let is_withheld = queued.standing == Standing::Differs;
        let Queued { target, standing, url, config } = queued;
        let added = insert.execute((place, target, *standing as u8, url, config, is_withheld))? > 0;
        if added {
            self.len += 1;
            self.taken.entry(place / RANK_SIZE).or_insert(place - 1);
        }
        Ok(added)
    }

    pub(crate) fn take(&mut self, store: &Store) -> Result<Option<Queued>> {
        let mut select = store.db.prepare_cached(
            "SELECT target, standing, url, config, place FROM backlog
             WHERE place > ? AND place < ? AND NOT is_taken ORDER BY place LIMIT 1",
        )?;
        while let Some(mut taken) = self.taken.first_entry() {
            let places = [*taken.get(), (taken.key() + 1) * RANK_SIZE];
            if let Some((queued, place)) = select.query_row(places, read).optional()? {
                taken.insert(place);
                return Ok(Some(queued));
            }
            taken.remove();
        }
        Ok(None)
    }

    /// Takes the first target of any other site than these, out of its turn.
    pub(crate) fn take_besides(
        &mut self,
        store: &Store,
        sites: &[String],
    ) -> Result<Option<Queued>> {
        let mut select = store.db.prepare_cached(
            "SELECT target, standing, backlog.url, config, place FROM backlog CROSS JOIN targets ON id = target
             WHERE place > ? AND place < ? AND NOT is_taken AND site NOT IN (SELECT value FROM json_each(?))
             ORDER BY place LIMIT 1",
        )?;
        let sites = serde_json::Value::from(sites).to_string();
        for (rank, taken) in &self.taken {
            let values = (taken, (rank + 1) * RANK_SIZE, &sites);
            if let Some((queued, place)) = select.query_row(values, read).optional()? {
                store.db.execute("UPDATE backlog SET is_taken = 1 WHERE place = ?", [place])?;
                return Ok(Some(queued));
            }
        }
        Ok(None)
    }

    /// Keeps the options of a row that a job has, in case it must go on to another route.
    pub(crate) fn await_job(&self, store: &Store, queued: &Queued) -> Result<()> {
        let mut insert = store.db.prepare_cached("INSERT OR IGNORE INTO awaited VALUES (?, ?)")?;
        insert.execute((queued.target, &queued.config))?;
        Ok(())
    }

    /// The row that awaits this target, if one does.
    pub(crate) fn awaited(&self, store: &Store, target: i64) -> Result<Option<Awaiting>> {
        let mut select = store.db.prepare_cached("SELECT config FROM awaited WHERE target = ?")?;
        Ok(select.query_row([target], |row| Ok(Awaiting { config: row.get(0)? })).optional()?)
    }

    /// Visits all without taking any.
    pub(crate) fn for_each(
        &self,
        store: &Store,
        mut visit: impl FnMut(Queued) -> Result<()>,
    ) -> Result<()> {
        let mut select =
            store.db.prepare("SELECT target, standing, url, config, place FROM backlog")?;
        select.query_map([], read)?.try_for_each(|row| visit(row?.0))
    }
}

fn read(row: &Row<'_>) -> rusqlite::Result<(Queued, i64)> {
    let (target, number, url, config, place): (_, u8, _, _, _) = row.try_into()?;
    let standing = STANDINGS.into_iter().find(|&it| it as u8 == number).unwrap_or(Standing::Stands);
    Ok((Queued { target, standing, url, config }, place))
}
