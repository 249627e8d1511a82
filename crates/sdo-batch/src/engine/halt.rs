//! Why a run ends early.

use std::fmt;
use std::path::PathBuf;

use sdo_proto::ErrorKind;

use crate::Error;
use crate::schedule::Trouble;

/// Why a run ended early. The calls in flight were awaited, and the rest is still pending.
#[derive(Debug)]
#[non_exhaustive]
pub enum Halt {
    /// The driver's stop signal was given.
    Interrupted,
    /// The next request does not fit in `max_credits`.
    Budget(sdo_proto::Error),
    /// A crawl has fetched as many pages as its `max_pages` allows.
    MaxPages(u64),
    /// The token is refused, or the account's credits are spent.
    Auth(sdo_proto::Error),
    /// The service turned every request away, could not be reached, or failed on every site.
    Refused(sdo_proto::Error),
    /// Request after request may have been billed and brought no page. This is the last one's error.
    Unanswered(sdo_proto::Error),
    /// The store cannot be written, or the system has no thread to spare.
    #[non_exhaustive]
    Local {
        /// What failed.
        cause: Error,
        /// A folder with the pages that the store could not keep, if there were any.
        rescued: Option<PathBuf>,
    },
}

impl Halt {
    /// The halt that a target which was left unsent stands for.
    pub(crate) fn of(trouble: Option<Trouble>, error: sdo_proto::Error) -> Self {
        match trouble {
            Some(Trouble::Auth) => Halt::Auth(error),
            Some(Trouble::Lost) => Halt::Unanswered(error),
            Some(Trouble::Busy | Trouble::Unreachable | Trouble::Failing) => Halt::Refused(error),
            None if error.kind() == ErrorKind::Budget => Halt::Budget(error),
            None => Halt::Interrupted,
        }
    }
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
            Halt::MaxPages(most) => {
                write!(f, "the store has the {most} pages that `max_pages` allows")
            }
            Halt::Refused(error) => write!(f, "the service brings no page: {error}"),
            Halt::Unanswered(error) => {
                write!(f, "too many requests in a row were sent and brought no page: {error}")
            }
            Halt::Local { cause, rescued: None } => cause.fmt(f),
            Halt::Local { cause, rescued: Some(folder) } => {
                write!(f, "{cause}; the pages that it could not keep are in {}", folder.display())
            }
        }
    }
}
