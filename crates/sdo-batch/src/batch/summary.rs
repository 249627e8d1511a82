//! What a run tells its caller.

use std::collections::HashMap;

use crate::report::Account;
use crate::store::{ROWS, Store, Word};
use crate::{Halt, Plan, Result, State, Submitted, Tally};

/// Past this many different errors, new ones are not counted, so that memory stays flat.
const MOST_CAUSES_COUNTED: usize = 1000;
const MOST_CAUSES_KEPT: usize = 3;

/// How far a run is.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Progress {
    /// This run's targets. Those in flight count as pending.
    pub requests: Tally,
    /// The credits that this run has spent.
    pub credits: u64,
    /// The most requests that it runs at once.
    pub concurrency: usize,
}

/// The closing account of a run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The input's rows, whichever run finished them.
    pub rows: Tally,
    /// The credits that this run spent. A request that may have been billed counts at its estimate.
    pub credits: u64,
    /// The same over all runs on the store.
    pub total_credits: u64,
    /// What the run set out to do, and how old the pages that stood are.
    pub plan: Plan,
    /// The commonest few reasons why rows are rejected, failed or uncertain.
    pub causes: Vec<Cause>,
    /// If the engine chose the routes: what each site needed and cost in this run, the dearest first.
    pub sites: Vec<Account>,
    /// What is still in Scrape.do's queue, if anything is.
    pub submitted: Option<Submitted>,
    /// Why the run ended early, if it did.
    pub halt: Option<Halt>,
}

/// Why some rows are not done.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Cause {
    /// Their state.
    pub state: State,
    /// Their error.
    pub error: String,
    /// How many they are.
    pub rows: u64,
}

impl Summary {
    /// Whether every row has a good page.
    pub fn is_complete(&self) -> bool {
        self.rows.done == self.rows.total()
    }
}

/// The rows of the latest input, by state and by cause.
pub(super) fn count_rows(store: &Store) -> Result<(Tally, Vec<Cause>)> {
    let mut select = store.db.prepare(&format!("SELECT state, error FROM ({ROWS})"))?;
    let (mut tally, mut counts) = (Tally::default(), HashMap::<(State, String), u64>::new());
    for row in select.query_map([], |row| row.try_into())? {
        let (Word(state), error): (Word<State>, Option<String>) = row?;
        tally.add(state, 1);
        let cause = error.filter(|_| state != State::Pending).map(|error| (state, error));
        if let Some(cause) =
            cause.filter(|it| counts.len() < MOST_CAUSES_COUNTED || counts.contains_key(it))
        {
            *counts.entry(cause).or_default() += 1;
        }
    }
    let mut all: Vec<_> =
        counts.into_iter().map(|((state, error), rows)| Cause { state, error, rows }).collect();
    all.sort_by(|a, b| b.rows.cmp(&a.rows).then_with(|| a.error.cmp(&b.error)));
    let of = |state| all.iter().filter(move |cause| cause.state == state).take(MOST_CAUSES_KEPT);
    Ok((tally, State::ALL.into_iter().flat_map(of).cloned().collect()))
}
