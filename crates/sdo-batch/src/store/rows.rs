//! The store as readers see it, also while a run goes on or after one has died.

use rusqlite::Connection;

/// Why a target whose mark outlived its run is uncertain.
macro_rules! unfinished {
    () => {
        "the run ended before the answer was stored"
    };
}
pub(super) use unfinished;

/// A query over `targets` and `marks`, whose columns are `id`, `key`, `state`, `error`, `last` and
/// `page`, and then the given ones. A marked target is uncertain, unless it is in a job. That,
/// and one that the latest batch has yet to fetch again, is pending.
macro_rules! rows {
    ($fault:literal, $rest:literal) => {
        concat!(
            "SELECT id, key,
                CASE WHEN id IS NULL THEN 'failed' WHEN job IS NOT NULL THEN 'pending'
                    WHEN marks.target IS NOT NULL THEN 'uncertain'
                    WHEN due = (SELECT run FROM input) THEN 'pending' ELSE state END AS state,
                iif(marks.target IS NULL, coalesce(",
            $fault,
            ", error), iif(job IS NULL, '",
            unfinished!(),
            "', NULL)) AS error,
                iif(marks.target IS NULL, last, NULL) AS last, page, ",
            $rest
        )
    };
}

/// The rows of the latest input, in order.
pub(crate) const ROWS: &str = rows!(
    "fault",
    "input_rows.url AS url, cells, options, depth, linked_from FROM input_rows
     LEFT JOIN targets ON id = input_rows.target LEFT JOIN marks ON marks.target = id ORDER BY position"
);

/// The targets that the latest input does not list. Beside an input, only those with a page count.
/// The sandbox's are left out beside real ones.
pub(crate) const UNLISTED_ROWS: &str = rows!(
    "NULL",
    "url, '[]' AS cells, nullif(view, '{}') AS options, NULL, NULL
     FROM targets LEFT JOIN marks ON marks.target = id
     WHERE (page IS NOT NULL OR NOT EXISTS (SELECT 1 FROM input))
        AND sandbox <= (SELECT sandbox FROM runs WHERE id = coalesce((SELECT run FROM input), (SELECT max(id) FROM runs)))
        AND id NOT IN (SELECT target FROM input_rows WHERE target IS NOT NULL) ORDER BY id"
);

/// Every attempt, with the columns of [`ROWS`]. Each target's stand together, the oldest first.
pub(crate) const HISTORY: &str = concat!(
    "SELECT id, key, sent.state, sent.error, sent.attempt, sent.page, coalesce(listed.url, targets.url),
        coalesce(cells, '[]'), options, depth, linked_from
     FROM (SELECT target, id AS attempt, error,
            CASE outcome WHEN 'good' THEN 'done' WHEN 'lost' THEN 'uncertain' WHEN 'refused' THEN 'failed'
                WHEN 'declined' THEN 'failed' ELSE 'rejected' END AS state,
            iif(outcome IN ('lost', 'refused', 'declined'), NULL, id) AS page FROM attempts
        UNION ALL SELECT target, NULL, iif(job IS NULL, '", unfinished!(), "', NULL),
            iif(job IS NULL, 'uncertain', 'pending'), NULL FROM marks) AS sent
     CROSS JOIN targets ON id = sent.target
     LEFT JOIN (SELECT target, min(position), url, cells, options, depth, linked_from
        FROM input_rows GROUP BY target) AS listed
        ON listed.target = id
     WHERE sandbox <= (SELECT sandbox FROM runs WHERE id = coalesce((SELECT run FROM input), (SELECT max(id) FROM runs)))
     ORDER BY id, attempt NULLS LAST"
);

/// All that has been billed or may have been: the attempts, and the marks as lost ones.
pub(crate) const ATTEMPTS: &str =
    "SELECT target, run, service, tier, list_price, outcome, charged, estimated FROM attempts
     UNION ALL SELECT target, run, service, tier, list_price, 'lost', 0, estimated FROM marks";

/// Whether the latest input, or with none the latest run, was the sandbox's.
pub(crate) fn is_sandbox(db: &Connection) -> rusqlite::Result<bool> {
    db.prepare(
        "SELECT 1 FROM runs WHERE sandbox AND id = coalesce((SELECT run FROM input), (SELECT max(id) FROM runs))",
    )?
    .exists([])
}
