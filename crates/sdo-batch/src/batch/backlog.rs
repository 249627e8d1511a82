//! The targets that a run is to send, in a temporary table, so that memory stays flat.

use rusqlite::{OptionalExtension, Row};

use crate::Result;
use crate::schedule::Standing;
use crate::store::Store;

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
    /// The last place that was taken in order.
    taken: i64,
    /// How many have been added.
    pub(crate) len: u64,
}

impl Backlog {
    pub(crate) fn new(store: &Store) -> Result<Self> {
        store.db.execute_batch(
            "CREATE TEMP TABLE backlog (place INTEGER PRIMARY KEY, target UNIQUE, standing, url, config,
                is_taken DEFAULT 0);
             CREATE TEMP TABLE awaited (target INTEGER PRIMARY KEY, config)",
        )?;
        Ok(Backlog { taken: 0, len: 0 })
    }

    /// Gives whether it was added. A target is added only once in a run.
    pub(crate) fn add(&mut self, store: &Store, queued: &Queued) -> Result<bool> {
        let mut insert = (store.db).prepare_cached(
            "INSERT OR IGNORE INTO backlog (target, standing, url, config) VALUES (?, ?, ?, ?)",
        )?;
        let added =
            insert.execute((queued.target, queued.standing as u8, &queued.url, &queued.config))?
                > 0;
        self.len += u64::from(added);
        Ok(added)
    }

    pub(crate) fn take(&mut self, store: &Store) -> Result<Option<Queued>> {
        let mut select = store.db.prepare_cached(
            "SELECT target, standing, url, config, place FROM backlog
             WHERE place > ? AND NOT is_taken ORDER BY place LIMIT 1",
        )?;
        let next = select.query_row([self.taken], read).optional()?;
        self.taken = next.as_ref().map_or(self.taken, |(_, place)| *place);
        Ok(next.map(|(queued, _)| queued))
    }

    /// Takes the first target of any other site than these, out of its turn.
    pub(crate) fn take_besides(
        &mut self,
        store: &Store,
        sites: &[String],
    ) -> Result<Option<Queued>> {
        let mut select = store.db.prepare_cached(
            "SELECT target, standing, backlog.url, config, place FROM backlog CROSS JOIN targets ON id = target
             WHERE place > ? AND NOT is_taken AND site NOT IN (SELECT value FROM json_each(?))
             ORDER BY place LIMIT 1",
        )?;
        let sites = serde_json::Value::from(sites).to_string();
        let Some((queued, place)) = select.query_row((self.taken, sites), read).optional()? else {
            return Ok(None);
        };
        store.db.execute("UPDATE backlog SET is_taken = 1 WHERE place = ?", [place])?;
        Ok(Some(queued))
    }

    /// Keeps the options of a row that a job has, in case it must go on to another route.
    pub(crate) fn await_job(&self, store: &Store, queued: &Queued) -> Result<()> {
        let mut insert = store.db.prepare_cached("INSERT OR IGNORE INTO awaited VALUES (?, ?)")?;
        insert.execute((queued.target, &queued.config))?;
        Ok(())
    }

    /// The `config` of the row that awaits this target, if one does.
    pub(crate) fn awaited(&self, store: &Store, target: i64) -> Result<Option<Option<String>>> {
        let mut select = store.db.prepare_cached("SELECT config FROM awaited WHERE target = ?")?;
        Ok(select.query_row([target], |row| row.get(0)).optional()?)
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
