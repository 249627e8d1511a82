//! Dropping old bodies from a store.

use std::num::NonZeroU32;
use std::path::Path;

use crate::engine::now;
use crate::store::{Opening, Store};
use crate::{Error, Result};

/// What [`prune`] did.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Pruned {
    /// How many bodies were dropped.
    pub pages: u64,
    /// The size of the file before, in bytes.
    pub size_before: u64,
    /// Its size now.
    pub size_after: u64,
}

/// Drops all but `keep` bodies of each target, and gives their room back to the disk. It keeps the
/// page that an export shows, then the newest good ones. Every attempt stays in the accounts.
pub fn prune(store: impl AsRef<Path>, keep: NonZeroU32) -> Result<Pruned> {
    let path = store.as_ref();
    let size = || std::fs::metadata(path).map(|file| file.len()).map_err(Error::file("read", path));
    let size_before = size()?;
    if size_before == 0 {
        return Err(Error::Foreign(path.into()));
    }
    let store = Store::open(Some(path), Opening::default(), now())?;
    store.db.execute("DELETE FROM runs WHERE id = ?", [store.run])?;
    let pages = store.db.execute(
        "DELETE FROM pages WHERE attempt IN (SELECT attempt FROM (
            SELECT attempt, row_number() OVER (
                PARTITION BY target ORDER BY attempt = page DESC, outcome = 'good' DESC, attempt DESC) AS rank
            FROM pages CROSS JOIN attempts ON attempts.id = attempt CROSS JOIN targets ON targets.id = target)
         WHERE rank > ?)",
        [keep.get()],
    )?;
    store.db.execute_batch("COMMIT; PRAGMA main.journal_mode = DELETE")?;
    // This copies the whole store, so it must have something to give back.
    if pages > 0 || store.db.query_row("PRAGMA freelist_count", [], |row| row.get::<_, bool>(0))? {
        store.db.execute_batch("VACUUM")?;
    }
    drop(store);
    Ok(Pruned { pages: pages as u64, size_before, size_after: size()? })
}
