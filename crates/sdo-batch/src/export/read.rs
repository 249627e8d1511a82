//! The rows of an export, as they come out of the store.

use rusqlite::Connection;
use sdo_proto::Timestamp;

use crate::report::timestamp;
use crate::store::{HISTORY, ROWS, StoredPage, UNLISTED_ROWS, Word, time};
use crate::target::Key;
use crate::{Error, Result, State};

/// Which rows to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    Input,
    Unlisted,
    Attempts,
}

/// Which of a row's pages to read with it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Bodies {
    None,
    Shown,
    /// The one that it shows, and the good one before it. A row that lacks either is left out.
    Pair,
}

/// A row whose pages are still packed.
pub(super) struct StoredRow {
    pub(super) url: String,
    pub(super) state: State,
    pub(super) status: Option<u16>,
    pub(super) cost: Option<u64>,
    pub(super) error: Option<String>,
    pub(super) cells: Vec<String>,
    pub(super) options: Option<String>,
    pub(super) depth: Option<u32>,
    pub(super) linked_from: Option<String>,
    pub(super) route: Option<String>,
    pub(super) fetched_at: Option<Timestamp>,
    pub(super) final_url: Option<String>,
    /// With the attempt, if rows are attempts, this names the page's file.
    pub(super) key: Option<(Key, Option<i64>)>,
    pub(super) page: Option<StoredPage>,
    pub(super) previous: Option<StoredPage>,
}

/// Hands `consume` the rows, in order.
pub(super) fn with_rows<T>(
    db: &Connection,
    listing: Listing,
    bodies: Bodies,
    consume: impl FnOnce(&mut dyn Iterator<Item = Result<StoredRow>>) -> T,
) -> Result<T> {
    let mut select = db.prepare(match listing {
        Listing::Input => ROWS,
        Listing::Unlisted => UNLISTED_ROWS,
        Listing::Attempts => HISTORY,
    })?;
    let mut facts = db.prepare(
        "SELECT status, cost, service || '/' || tier, at, final_url FROM attempts WHERE id = ?",
    )?;
    let mut facts = |attempt: Option<i64>| -> Result<Facts> {
        let read = |id| facts.query_row([id], |row| row.try_into());
        Ok(attempt.map(read).transpose()?.unwrap_or_default())
    };
    let rows = select.query_and_then([], |row| {
        let (_, key, Word(state), error, last, page, url, cells, options, depth, linked_from): Columns =
            row.try_into()?;
        let of_last = facts(last)?;
        let of_page = if page == last { of_last.clone() } else { facts(page)? };
        let (status, cost, last_route, tried_at, _) = of_last;
        let (_, _, route, fetched_at, final_url) =
            if page.is_some() { of_page } else { Facts::default() };
        let is_attempt = listing == Listing::Attempts;
        // A page that has lost an expected field, as when an item sells out, has changed too.
        let is_current = state == State::Done || (state == State::Rejected && page == last);
        let previous = match page.filter(|_| bodies == Bodies::Pair && is_current) {
            Some(page) => previous_good_page(db, page)?,
            None => None,
        };
        let is_wanted = bodies == Bodies::Shown || previous.is_some();
        Ok(StoredRow {
            cells: serde_json::from_str(&cells).map_err(|why| Error::Database(why.into()))?,
            cost: cost.map(i64::unsigned_abs),
            route: route.or(last_route),
            fetched_at: fetched_at.or(tried_at.filter(|_| is_attempt)).map(time).map(timestamp),
            final_url: final_url.or_else(|| page.map(|_| url.clone())),
            key: key.map(|key| (key, last.filter(|_| is_attempt))),
            page: page
                .filter(|_| is_wanted)
                .map(|page| StoredPage::read(db, page))
                .transpose()?
                .flatten(),
            url,
            state,
            status,
            error,
            options,
depth,
linked_from,
previous,
})
    })?;
    let has_pair = |row: &Result<StoredRow>| !row.as_ref().is_ok_and(|row| row.previous.is_none());
    Ok(consume(&mut rows.filter(|row| bodies != Bodies::Pair || has_pair(row)).fuse()))
}

type Columns = (
    Option<i64>,
    Option<Key>,
    Word<State>,
    Option<String>,
    Option<i64>,
    Option<i64>,
    String,
    String,
    Option<String>,
    Option<u32>,
    Option<String>,
);

/// An attempt's status, cost, route, time and final URL.
type Facts = (Option<u16>, Option<i64>, Option<String>, Option<i64>, Option<String>);

fn previous_good_page(db: &Connection, mut attempt: i64) -> Result<Option<StoredPage>> {
    let mut select = db.prepare_cached(
        "SELECT earlier.id, earlier.outcome = 'good' FROM attempts AS later
         CROSS JOIN attempts AS earlier ON earlier.id = later.previous WHERE later.id = ?1 AND earlier.id < ?1",
    )?;
    while let Some(row) = select.query_map([attempt], |row| row.try_into())?.next() {
        let is_good: bool;
        (attempt, is_good) = row?;
        if is_good {
            return StoredPage::read(db, attempt);
        }
    }
    Ok(None)
}
