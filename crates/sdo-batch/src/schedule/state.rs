//! What has become of a target.

use std::fmt;

/// What has become of a row. It follows from the attempts at the row's target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum State {
    /// Not sent yet, turned away at no charge, or with a route still to try. The next run sends it.
    Pending,
    /// A good page is stored. The site's 404 is one.
    Done,
    /// The stored page is a challenge or an empty shell, or lacks what was expected.
    Rejected,
    /// No page came, and nothing was charged.
    Failed,
    /// Sent and perhaps billed, with no usable answer.
    Uncertain,
}

impl State {
    pub(crate) const ALL: [State; 5] =
        [State::Pending, State::Done, State::Rejected, State::Failed, State::Uncertain];

    /// The word in the store and in exports.
    pub fn as_str(self) -> &'static str {
        match self {
            State::Pending => "pending",
            State::Done => "done",
            State::Rejected => "rejected",
            State::Failed => "failed",
            State::Uncertain => "uncertain",
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// How many rows, or targets, are in each [`State`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[allow(missing_docs)] // Each is named for its state.
pub struct Tally {
    pub pending: u64,
    pub done: u64,
    pub rejected: u64,
    pub failed: u64,
    pub uncertain: u64,
}

impl Tally {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.pending + self.done + self.rejected + self.failed + self.uncertain
    }

    pub(crate) fn add(&mut self, state: State, count: u64) {
        *match state {
            State::Pending => &mut self.pending,
            State::Done => &mut self.done,
            State::Rejected => &mut self.rejected,
            State::Failed => &mut self.failed,
            State::Uncertain => &mut self.uncertain,
        } += count;
    }
}
