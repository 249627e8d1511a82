//! What a run tells its caller.

use std::fmt;
use std::path::PathBuf;

use crate::{Error, Tally};

/// How far a run is.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Progress {
    /// This run's requests. Those in flight count as pending.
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
    /// The same over all runs on the store, which is what `max_credits` limits.
    pub total_credits: u64,
    /// Why the run ended early, if it did.
    pub halt: Option<Halt>,
}

impl Summary {
    /// Whether every row has its page.
    pub fn is_complete(&self) -> bool {
        self.rows.done == self.rows.total()
    }
}

/// Why a run ended early. The calls in flight were awaited, and the rest is still pending.
#[derive(Debug)]
#[non_exhaustive]
pub enum Halt {
    /// The driver's stop signal was given.
    Interrupted,
    /// The next request does not fit in `max_credits`.
    Budget(sdo_ureq::Error),
    /// The token is refused, or the account's credits are spent.
    Auth(sdo_ureq::Error),
    /// The service turned every request away, or could not be reached, for too long.
    Refused(sdo_ureq::Error),
    /// Request after request may have been billed and brought no page. This is the last one's error.
    Unanswered(sdo_ureq::Error),
    /// The store cannot be written, or the system has no thread to spare.
    #[non_exhaustive]
    Local {
        /// What failed.
        cause: Error,
        /// A folder with the bodies that arrived and did not fit in the store, if there were any.
        rescued: Option<PathBuf>,
    },
}

impl From<Error> for Halt {
    fn from(cause: Error) -> Self {
        Halt::Local { cause, rescued: None }
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Halt::Interrupted => f.write_str("interrupted"),
            Halt::Budget(error) | Halt::Auth(error) => error.fmt(f),
            Halt::Refused(error) => write!(f, "the service takes no request: {error}"),
            Halt::Unanswered(error) => {
                write!(f, "too many requests in a row were sent and brought no page: {error}")
            }
            Halt::Local { cause, rescued: None } => cause.fmt(f),
            Halt::Local { cause, rescued: Some(folder) } => {
                write!(f, "{cause}; the pages that did not fit are in {}", folder.display())
            }
        }
    }
}
