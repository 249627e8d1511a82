//! The SQLite file, as its one writer holds it. `schema.sql` has the tables.
//!
//! Opening begins a transaction, in which the store is made or migrated and the run is planned. So
//! a run that is refused, or only priced, leaves the file as it was.

mod accounts;
mod attempts;
mod file;
mod format;
mod jobs;
mod lock;
mod packed;
mod rows;
mod targets;
mod words;

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::{FromSql, ToSql};
use rusqlite::{Connection, OptionalExtension};
use sdo_proto::machine::Time;

pub(crate) use self::accounts::job_credits;
pub(crate) use self::attempts::{Attempt, Change, Mark};
pub(crate) use self::file::open_to_read;
pub(crate) use self::jobs::{JobChange, JobRecord, JobTask};
use self::lock::Lock;
pub(crate) use self::packed::{Masks, Packed, Packer, StoredPage};
pub(crate) use self::rows::{ATTEMPTS, HISTORY, ROWS, UNLISTED_ROWS, is_sandbox};
pub(crate) use self::targets::{Located, Locator, Target, Want};
pub(crate) use self::words::{Word, millis, signed, time};
use crate::{Error, Result};

/// The log is folded into the main file when about this much has been added to it.
const LOG_SIZE: usize = 8 << 20;

/// About what a commit adds to the log for each change, besides its page.
const CHANGE_SIZE: usize = 12 << 10;

/// How a store is opened.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Opening {
    pub(crate) sandbox: bool,
    /// Nothing will be kept, so a store that is missing is not made.
    pub(crate) is_dry: bool,
    /// Whether to wait for another writer, in place of failing.
    pub(crate) waits: bool,
    /// Whether it is opened for single pages, and not for the rows that it may hold.
    pub(crate) is_guest: bool,
    /// Whether to go on without a log that is missing.
    pub(crate) accepts_parted: bool,
}

pub(crate) struct Store {
    pub(crate) db: Connection,
    pub(crate) sandbox: bool,
    pub(crate) run: i64,
    /// Whether some requests may have been sent of which the store knows nothing.
    pub(crate) has_lost_its_log: bool,
    /// After the connection, so that the lock is dropped after it. `None` for a temporary store.
    file: Option<Held>,
}

struct Held {
    path: PathBuf,
    /// The main file and the log, each with what tells it from another of its name.
    parts: Vec<(PathBuf, Option<u64>)>,
    logged: usize,
    _lock: Lock,
}

impl Store {
    /// Without a path, the store is temporary.
    pub(crate) fn open(path: Option<&Path>, opening: Opening, now: Time) -> Result<Self> {
        let Some(path) = path.filter(|path| !opening.is_dry || path.exists()) else {
            return Store::begin(Connection::open("")?, 0, None, opening, now);
        };
        loop {
            match Store::open_file(path, opening, now) {
                Err(Error::InUse(_)) if opening.waits => {
                    std::thread::sleep(Duration::from_millis(15))
                }
                outcome => return outcome,
            }
        }
    }

    fn open_file(path: &Path, opening: Opening, now: Time) -> Result<Self> {
        file::create(path)?;
        // Before the lock, so that nothing is written beside a stranger's file.
        file::identify(path)?;
        let _lock = Lock::take(path)?;
        let (db, version) = file::identify(path)?;
        let is_parted = file::is_parted(&db, path, version)?;
        if is_parted && !opening.accepts_parted {
            return Err(Error::Parted(path.into()));
        }
        let held = Held { path: path.into(), parts: Vec::new(), logged: 0, _lock };
        let mut store = Store::begin(db, version, Some(held), opening, now)?;
        store.has_lost_its_log = is_parted;
        Ok(store)
    }

    fn begin(
        db: Connection,
        version: i64,
        file: Option<Held>,
        opening: Opening,
        now: Time,
    ) -> Result<Self> {
        let mut store =
            Store { db, sandbox: opening.sandbox, run: 0, has_lost_its_log: false, file };
        store.db.set_prepared_statement_cache_capacity(80);
        let set_up = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = OFF;
            PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 16777216;
            PRAGMA cache_size = -4096; BEGIN IMMEDIATE";
        store.db.execute_batch(set_up).map_err(file::explain(store.path()))?;
        match version {
            0 => format::create(&store.db)?,
            1 => format::migrate_format_1(&store.db)?,
            _ => {}
        }
        store.settle_old_marks()?;
        let add_run = "INSERT INTO runs (started_at, sandbox) VALUES (?, ?)";
        store.run = store.db.prepare(add_run)?.insert((millis(now), store.sandbox))?;
        Ok(store)
    }

    /// The store's file, or an empty path if it is temporary.
    pub(crate) fn path(&self) -> &Path {
        self.file.as_ref().map_or(Path::new(""), |file| &file.path)
    }

    /// Keeps all that was written since the store was opened, and readies it for a run.
    pub(crate) fn start(&mut self) -> Result<()> {
        self.db.execute_batch("COMMIT").map_err(file::explain(self.path()))?;
        let Some(held) = &mut self.file else { return Ok(()) };
        self.db
            .execute_batch("PRAGMA main.journal_mode = WAL")
            .map_err(file::explain(&held.path))?;
        let parts = [file::beside(&held.path, ""), file::beside(&held.path, "-wal")];
        self.checkpoint().map_err(file::explain(self.path()))?;
        if let Some(held) = &mut self.file {
            held.parts =
                parts.into_iter().map(|path| (path.clone(), file::identity(&path))).collect();
        }
        Ok(())
    }

    /// Makes the writes that follow wait for the next [`commit`](Store::commit).
    pub(crate) fn hold(&self) -> Result<()> {
        if self.db.is_autocommit() {
            self.db.prepare_cached("BEGIN")?.execute([])?;
        }
        Ok(())
    }

    /// Runs `write` and commits, all or nothing. It is on the disk when this returns.
    pub(crate) fn commit(&mut self, write: impl FnOnce(&Store) -> Result<()>) -> Result<()> {
        let written = self.hold().and_then(|()| write(self)).and_then(|()| {
            self.db.prepare_cached("COMMIT")?.execute([])?;
            Ok(())
        });
        if written.is_err() && !self.db.is_autocommit() {
            let _ = self.db.execute_batch("ROLLBACK");
        }
        written.map_err(|why| match why {
            Error::Database(why) => {
                Error::Database(format!("cannot write {}: {why}", self.path().display()).into())
            }
            other => other,
        })?;
        // SQLite goes on writing to a file that has lost its name.
        let parts = self.file.iter().flat_map(|file| &file.parts);
        match parts.into_iter().find(|(path, identity)| file::identity(path) != *identity) {
            Some((path, _)) => Err(Error::Gone(path.clone())),
            None => Ok(()),
        }
    }

    /// Keeps the log short. Call it after committing these changes.
    pub(crate) fn trim_log(&mut self, changes: &[Change]) {
        let Some(file) = &mut self.file else { return };
        file.logged += changes.iter().map(|change| CHANGE_SIZE + change.page_size()).sum::<usize>();
        if file.logged >= LOG_SIZE {
            file.logged = 0;
            // If the disk is at fault, the next commit says so.
            let _ = self.checkpoint();
        }
    }

    /// Moves the log into the main file, as far as readers allow, so that its room is used again.
    pub(crate) fn checkpoint(&self) -> rusqlite::Result<()> {
        let set = |value| self.db.execute("REPLACE INTO settings VALUES ('needs_log', ?)", [value]);
        let folded = set(true).and_then(|_| self.db.execute_batch("PRAGMA main.wal_checkpoint"));
        set(false).and(folded)
    }

    pub(crate) fn setting<T: FromSql>(&self, name: &str) -> Result<Option<T>> {
        setting(&self.db, name)
    }

    pub(crate) fn set(&self, name: &str, value: impl ToSql) -> Result<()> {
        self.db.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))?;
        Ok(())
    }

    #[cfg(test)]
    pub(crate) fn limit_growth(&self, pages: i64) {
        let now: i64 = self.db.pragma_query_value(None, "page_count", |row| row.get(0)).unwrap();
        self.db.pragma_update(None, "max_page_count", now + pages).unwrap();
    }
}

fn setting<T: FromSql>(db: &Connection, name: &str) -> Result<Option<T>> {
    let select = "SELECT value FROM settings WHERE name = ?";
    Ok(db.query_row(select, [name], |row| row.get(0)).optional()?.flatten())
}

impl Drop for Store {
    fn drop(&mut self) {
        if !self.db.is_autocommit() {
            let _ = self.db.execute_batch("ROLLBACK");
        }
        // At rest it is one plain file, which can be read from a read-only place. While an export
        // has it open this fails, which does no harm.
        if self.file.as_ref().is_some_and(|file| !file.parts.is_empty()) {
            let _ =
                self.db.execute_batch("PRAGMA busy_timeout = 0; PRAGMA main.journal_mode = DELETE");
        }
    }
}
