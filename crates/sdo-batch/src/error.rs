//! Why a batch or an export could not be carried out.

use std::path::PathBuf;
use std::{fmt, io};

/// The result of preparing, running or exporting a batch.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the whole job. What became of one page is its [`State`](crate::State).
///
/// Option names in the text are in backticks, so that a front end can rename them.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input cannot be used. The text names the line and the cause.
    #[error("{0}")]
    Input(String),
    /// An option or a selector is wrong.
    #[error(transparent)]
    Options(sdo_proto::Error),
    /// The file is something other than a store.
    #[error("{} is not a batch store of sdo, and was left as it is", .0.display())]
    Foreign(PathBuf),
    /// The store has a later format than this version knows.
    #[error("{} was written by a newer sdo (format {version}), and was left as it is", path.display())]
    Newer {
        /// The store.
        path: PathBuf,
        /// Its format.
        version: i64,
    },
    /// Another run has the store.
    #[error("{} is in use by another run or program", .0.display())]
    InUse(PathBuf),
    /// Stored pages differ from what is asked, and it has not been said whether they stand.
    #[error("{0}")]
    Differs(Box<Difference>),
    /// The store was moved or copied without its `-wal` file, after a run that did not end cleanly.
    #[error(
        "{path} lacks its newest pages, which are in the -wal file that lay beside it: put that back as \
         {path}-wal. If it is gone for good, a run with `resend_uncertain` goes on without it, and may pay \
         for those pages again",
        path = .0.display()
    )]
    Parted(PathBuf),
    /// There is no store of this name, but the `-wal` file of one, which a new store would overwrite.
    #[error(
        "{path}-wal holds the newest pages of a store that was moved or deleted: move it beside that store, \
         under the same name with -wal added, or delete it if the store is gone for good",
        path = .0.display()
    )]
    OrphanedLog(PathBuf),
    /// This file of the store was deleted or moved while a run had it.
    #[error("{} was deleted or moved during the run", .0.display())]
    Gone(PathBuf),
    /// The store, or the temporary copy of the input, cannot be read or written.
    #[error("the batch's database failed: {0}")]
    Database(Box<dyn std::error::Error + Send + Sync>),
    /// Another file, or the export's writer, failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// How stored pages differ from what is asked, and what each way on would cost.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Difference {
    /// How many pages differ.
    pub pages: u64,
    /// The differences, in words.
    pub details: Vec<String>,
    /// The likely credits of a run that buys them again.
    pub refetch_credits: u64,
    /// The likely credits of a run that lets them stand.
    pub keep_credits: u64,
    /// What is left under the cap, if there is one.
    pub credits_left: Option<u64>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Difference { pages, details, refetch_credits, keep_credits, credits_left } = self;
        write!(
            f,
            "nothing was sent, since {pages} of the stored pages differ from what is asked now: {}\n  \
             `refetch` buys them again: about {refetch_credits} credits for the run\n  \
             `keep_stored` lets them stand: about {keep_credits} credits for the run",
            details.join("; ")
        )?;
        match credits_left.filter(|left| left < refetch_credits) {
            Some(left) => {
                write!(f, "\n  only {left} are left under `max_credits`, so raise that too")
            }
            None => Ok(()),
        }
    }
}

impl Error {
    pub(crate) fn invalid(why: impl fmt::Display) -> Self {
        Error::Options(sdo_proto::Error::invalid(why.to_string()))
    }

    pub(crate) fn at_line(line: u64, cause: impl fmt::Display) -> Self {
        Error::Input(format!("line {line}: {cause}"))
    }

    /// For `map_err`: says what could not be done to which file.
    pub(crate) fn file(verb: &str, path: &std::path::Path) -> impl Fn(io::Error) -> Self {
        move |why| {
            io::Error::new(why.kind(), format!("cannot {verb} {}: {why}", path.display())).into()
        }
    }
}

/// The message, since this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.to_string();
        f.write_str(&text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}"))
    }
}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Error::Database(error.into())
    }
}
