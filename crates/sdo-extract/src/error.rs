//! What can go wrong, and the limits that keep one page from spoiling a run.

use std::fmt;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a field could not be defined, or a page could not be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A field or selector is written wrongly.
    #[error("{0}")]
    Syntax(String),
    /// The page is gzip or XML that is broken or cut short.
    #[error("{0}")]
    Damaged(String),
    /// The page would take too much time or memory.
    #[error("the page is past a limit: {0}")]
    Limit(Limit),
}

/// A bound on what one page may cost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Bytes, once unpacked.
    Size,
    /// Elements, attributes, comments and runs of text.
    Nodes,
    /// Elements that HTML's rules add with no tag of their own, such as the copy of an unclosed
    /// `<font>` in each later paragraph.
    Reopened,
    /// Levels of XML. HTML that is deeper is closed early, as in a browser.
    Depth,
    /// Elements looked at and bytes of text produced, to parse a page or to take its fields.
    Steps,
}

impl Limit {
    /// The most that is allowed.
    pub const fn most(self) -> usize {
        match self {
            Limit::Size => 64 << 20,
            Limit::Nodes => 5_000_000,
            Limit::Reopened => 250_000,
            Limit::Depth => 512,
            Limit::Steps => 200_000_000,
        }
    }

    pub(crate) fn check(self, count: usize) -> Result<()> {
        if count > self.most() { Err(Error::Limit(self)) } else { Ok(()) }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let most = self.most();
        match self {
            Limit::Size => write!(f, "it is larger than {} MiB", most >> 20),
            Limit::Nodes => write!(f, "it has over {} million nodes", most / 1_000_000),
            Limit::Reopened => write!(f, "its unclosed tags are reopened over {most} times"),
            Limit::Depth => write!(f, "its elements nest over {most} deep"),
            Limit::Steps => write!(f, "reading it takes over {} million steps", most / 1_000_000),
        }
    }
}
