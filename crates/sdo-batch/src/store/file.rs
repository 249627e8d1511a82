//! Opening the store's file, and refusing one that is not ours to write.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::{Error, Result};

/// "sdob".
const APPLICATION_ID: i64 = 0x7364_6f62;
const VERSION: i64 = 1;
const SCHEMA: &str = include_str!("schema.sql");

/// How long to wait for a program that has the file for a moment.
const BUSY_LIMIT: Duration = Duration::from_secs(3);

/// Opens a store for an export, which may go on beside a run.
pub(crate) fn open_to_read(path: &Path) -> Result<Connection> {
    fs::metadata(path).map_err(Error::file("read", path))?;
    let (db, is_empty) = identify(path)?;
    if is_empty {
        return Err(Error::Foreign(path.into()));
    }
    db.execute_batch("PRAGMA query_only = ON")?;
    Ok(db)
}

/// Opens a store for a run, making it if the file is missing or empty.
pub(super) fn open_to_write(path: &Path) -> Result<(Connection, Lock)> {
    if !path.exists() {
        // SQLite would not say why it cannot. It must be the only one to open a file that exists,
        // since on Unix closing any handle drops the process's locks.
        let mut options = File::options();
        options.append(true).create(true).open(path).map_err(Error::file("create", path))?;
    }
    // Before the lock, so that nothing is written beside a stranger's file.
    identify(path)?;
    let lock = Lock::take(path)?;
    let (db, is_empty) = identify(path)?;
    if is_empty {
        db.execute_batch(&format!(
            "BEGIN IMMEDIATE;
             PRAGMA application_id = {APPLICATION_ID};
             PRAGMA user_version = {VERSION};
             {SCHEMA}
             COMMIT"
        ))
        .map_err(explain(path))?;
    }
    db.execute_batch(
        "PRAGMA journal_mode = WAL;
         PRAGMA synchronous = FULL;
         PRAGMA foreign_keys = OFF;
         PRAGMA journal_size_limit = 16777216;
         PRAGMA cache_size = -4096",
    )
    .map_err(explain(path))?;
    Ok((db, lock))
}

/// The connection, and whether the file is empty.
fn identify(path: &Path) -> Result<(Connection, bool)> {
    if !path.is_file() {
        return Err(Error::Foreign(path.into()));
    }
    // Absolute, so that SQLite never takes it for `:memory:` or a URI.
    let real = std::path::absolute(path).map_err(Error::file("open", path))?;
    let has_log = beside(&real, "-wal").exists();
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(&real, flags)?;
    db.busy_timeout(BUSY_LIMIT)?;
    // Closing would otherwise fold another program's log into its file.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
    let number = |name| db.pragma_query_value(None, name, |row| row.get(0)).map_err(explain(path));
    let is_empty = match (number("application_id")?, number("user_version")?) {
        (APPLICATION_ID, VERSION) => false,
        (APPLICATION_ID, version) if version > VERSION => {
            return Err(Error::Newer { path: path.into(), version });
        }
        _ if fs::metadata(path)?.len() == 0 => true,
        _ => return Err(Error::Foreign(path.into())),
    };
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    Ok((db, is_empty))
}

fn explain(path: &Path) -> impl Fn(rusqlite::Error) -> Error {
    move |error| match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => Error::Foreign(path.into()),
        Some(ErrorCode::DatabaseBusy) => Error::InUse(path.into()),
        _ => Error::Database(format!("{}: {error}", path.display()).into()),
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// One run's claim on a store. It is on a file beside it, so that exports can still read, and the
/// system ends it with the process.
pub(super) struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    fn take(store: &Path) -> Result<Lock> {
        let path = beside(&fs::canonicalize(store).map_err(Error::file("open", store))?, "-lock");
        let failed = Error::file("lock", store);
        let mut options = File::options();
        let file = options.write(true).create(true).truncate(false).open(&path).map_err(&failed)?;
        match file.try_lock() {
            Ok(()) if file.metadata()?.len() == 0 => Ok(Lock { file, path }),
            Ok(()) | Err(TryLockError::WouldBlock) => Err(Error::InUse(store.into())),
            Err(TryLockError::Error(why)) => Err(failed(why)),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A run that opened the file just before its removal must not take it for the lock.
        if fs::remove_file(&self.path).is_ok() {
            let _ = self.file.set_len(1);
        }
    }
}
