//! Opening the store's file, and refusing one that is not ours or not whole.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::format::{self, APPLICATION_ID, VERSION};
use crate::{Error, Result};

/// How long to wait for a program that has the file for a moment.
const BUSY_LIMIT: Duration = Duration::from_secs(3);

/// Opens a store for an export or a report, which may go on beside a run. The connection sees the
/// store as it is now, in the current format.
pub(crate) fn open_to_read(path: &Path) -> Result<Connection> {
    fs::metadata(path).map_err(Error::file("read", path))?;
    let (db, version) = identify(path)?;
    db.execute_batch("BEGIN")?;
    match version {
        0 => return Err(Error::Foreign(path.into())),
        _ if is_parted(&db, path, version)? => return Err(Error::Parted(path.into())),
        1 => format::show_format_1(&db)?,
        _ => {}
    }
    db.execute_batch("PRAGMA query_only = ON")?;
    Ok(db)
}

/// Makes an empty file if there is none, unless the log of an earlier one is still there.
pub(super) fn create(path: &Path) -> Result<()> {
    // In this order, since another process may be making both just now.
    if has_log(path) && size(path) == 0 {
        return Err(Error::OrphanedLog(path.into()));
    }
    if !path.exists() {
        // SQLite would not say why it cannot. It must be the only one to open a file that exists,
        // since on Unix closing any handle drops the process's locks.
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.append(true).create(true).open(path).map_err(Error::file("create", path))?;
    }
    Ok(())
}

/// The connection and the store's format, which is 0 if the file is empty.
pub(super) fn identify(path: &Path) -> Result<(Connection, i64)> {
    if !path.is_file() {
        return Err(Error::Foreign(path.into()));
    }
    // Absolute, so that SQLite never takes it for `:memory:` or a URI.
    let real = std::path::absolute(path).map_err(Error::file("open", path))?;
    let (had_log, was_empty) = (beside(path, "-wal").exists(), size(path) == 0);
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(&real, flags)?;
    db.busy_timeout(BUSY_LIMIT)?;
    // Closing would otherwise fold another program's log into its file.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log)?;
    let numbers = "SELECT * FROM pragma_application_id, pragma_user_version";
    let version = match db.query_row(numbers, [], |row| row.try_into()).map_err(explain(path))? {
        (APPLICATION_ID, version @ 1..=VERSION) => version,
        (APPLICATION_ID, version @ 1..) => return Err(Error::Newer { path: path.into(), version }),
        _ if was_empty || size(path) == 0 => 0,
        _ => return Err(Error::Foreign(path.into())),
    };
    // A log that was left in the midst of a checkpoint must stay, as the proof that none is missing.
    let keeps_log = had_log && version == VERSION && needs_log(&db)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keeps_log)?;
    Ok((db, version))
}

/// Whether the store's newest rows are in a log that is no longer beside it.
///
/// A run sets `needs_log` just before each checkpoint and clears it just after, so that the main
/// file always has it set, and the log has it cleared. Format 1 has no such sign, but it wrote even
/// its input to the log, so a parted one often looks unused.
pub(super) fn is_parted(db: &Connection, path: &Path, version: i64) -> Result<bool> {
    let is_incomplete = match version {
        0 => false,
        1 => !db.prepare("SELECT 1 FROM input")?.exists([])? && is_in_wal_mode(db)?,
        _ => needs_log(db)?,
    };
    Ok(is_incomplete && !has_log(path))
}

pub(super) fn explain(path: &Path) -> impl Fn(rusqlite::Error) -> Error {
    move |error| match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => Error::Foreign(path.into()),
        Some(ErrorCode::DatabaseBusy) => Error::InUse(path.into()),
        _ => Error::Database(format!("{}: {error}", path.display()).into()),
    }
}

/// The file with this suffix beside the store, or beside what the store's name links to.
pub(super) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = fs::canonicalize(path).unwrap_or_else(|_| path.into()).into_os_string();
    name.push(suffix);
    name.into()
}

/// What tells a file from another that has taken its name. `None` if it is gone.
pub(super) fn identity(path: &Path) -> Option<u64> {
    #[cfg(unix)]
    let number = |file| std::os::unix::fs::MetadataExt::ino(&file);
    // Other systems do not let an open file be removed.
    #[cfg(not(unix))]
    let number = |_| 0;
    fs::metadata(path).ok().map(number)
}

fn needs_log(db: &Connection) -> rusqlite::Result<bool> {
    db.prepare("SELECT 1 FROM settings WHERE name = 'needs_log' AND value")?.exists([])
}

fn is_in_wal_mode(db: &Connection) -> rusqlite::Result<bool> {
    db.pragma_query_value(None, "journal_mode", |row| Ok(row.get::<_, String>(0)? == "wal"))
}

fn has_log(path: &Path) -> bool {
    size(&beside(path, "-wal")) > 0
}

fn size(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}
