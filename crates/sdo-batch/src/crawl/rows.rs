//! A crawl's rows, which are the store's latest input.

use sdo_proto::machine::Time;

use super::frontier::Place;
use crate::Result;
use crate::store::{Store, millis};

/// The position from which the rows of an earlier crawl are kept.
const CARRIED: i64 = 1 << 40;

pub(super) struct Rows {
    has_carried: bool,
}

impl Rows {
    /// A run that fetches old pages again meets the last run's rows only as it goes. Until it ends
    /// they stay, as pending ones, so that an export after an interruption lacks none.
    pub(super) fn start(store: &Store, older_than: Option<Time>) -> Result<Self> {
        let db = &store.db;
        db.execute_batch("CREATE TEMP TABLE carried (place INTEGER PRIMARY KEY, target UNIQUE, url, depth, linked_from)")?;
        let carried = db.execute(
            "INSERT OR IGNORE INTO carried SELECT NULL, target, input_rows.url, depth, linked_from
             FROM input_rows CROSS JOIN targets ON id = target
             WHERE depth IS NOT NULL AND sandbox = ? AND ? ORDER BY position",
            (store.sandbox, older_than.is_some()),
        )?;
        db.execute_batch("DELETE FROM input; DELETE FROM input_columns; DELETE FROM input_rows")?;
        db.execute("INSERT INTO input VALUES (NULL, ?)", [store.run])?;
        db.execute(
            "INSERT INTO input_rows (position, target, url, cells, depth, linked_from)
             SELECT ? + place, target, url, '[]', depth, linked_from FROM carried",
            [CARRIED],
        )?;
        db.execute(
            "UPDATE targets SET due = ? WHERE state = 'done' AND tried_at < ? AND id IN (SELECT target FROM carried)",
            (store.run, older_than.map(millis)),
        )?;
        Ok(Rows { has_carried: carried > 0 })
    }

    /// Adds or replaces the row of `place`. With no target, it is a failed one.
    pub(super) fn put(
        &self,
        store: &Store,
        place: &Place,
        target: Option<i64>,
        fault: Option<&str>,
    ) -> Result<()> {
        let Place { id, link, parent, .. } = place;
        let mut insert = store.db.prepare_cached(
            "REPLACE INTO input_rows (position, target, url, cells, fault, depth, linked_from)
             VALUES (?, ?, ?, '[]', ?, ?, ?)",
        )?;
        insert.execute((id, target, link.url.as_str(), fault, link.depth, parent))?;
        if self.has_carried {
            let delete = "DELETE FROM input_rows WHERE position = ? + (SELECT place FROM carried WHERE target = ?)";
            store.db.prepare_cached(delete)?.execute((CARRIED, target))?;
        }
        Ok(())
    }

    pub(super) fn move_nearer(&self, store: &Store, place: &Place) -> Result<()> {
        let update = "UPDATE input_rows SET depth = ?, linked_from = ? WHERE position = ?";
        store.db.prepare_cached(update)?.execute((place.link.depth, &place.parent, place.id))?;
        Ok(())
    }

    pub(super) fn remove(&self, store: &Store, place: &Place) -> Result<()> {
        store
            .db
            .prepare_cached("DELETE FROM input_rows WHERE position = ?")?
            .execute([place.id])?;
        Ok(())
    }

    /// The crawl is complete, so no link leads to the earlier rows that it has not met.
    pub(super) fn drop_carried(&self, store: &Store) -> Result<()> {
        if self.has_carried {
            store.db.execute("DELETE FROM input_rows WHERE position >= ?", [CARRIED])?;
        }
        Ok(())
    }
}
