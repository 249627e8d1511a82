use std::fmt;

use serde::{Serialize, Serializer};

use crate::page::json::Lenient;

/// Where a job or a task stands. Judge each task by its own: a job can succeed with failed tasks.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum State {
    /// Being prepared.
    Queuing,
    /// Waiting for a slot.
    Queued,
    /// Running.
    Pending,
    /// Running, through other proxies.
    Rotating,
    /// Done.
    Success,
    /// Given up.
    Error,
    /// Cancelled by the user.
    Canceled,
    /// A word that this version does not know, or none.
    Other(String),
}

const ACTIVE: [State; 4] = [State::Queuing, State::Queued, State::Pending, State::Rotating];
const TERMINAL: [State; 3] = [State::Success, State::Error, State::Canceled];

impl State {
    /// The service's word.
    pub fn as_str(&self) -> &str {
        match self {
            State::Queuing => "queuing",
            State::Queued => "queued",
            State::Pending => "pending",
            State::Rotating => "rotating",
            State::Success => "success",
            State::Error => "error",
            State::Canceled => "canceled",
            State::Other(word) => word,
        }
    }

    /// Whether it is waiting or running.
    pub fn is_active(&self) -> bool {
        self.is_among(&ACTIVE)
    }

    /// Whether it has ended, well or badly. An unknown state is neither this nor active.
    pub fn is_terminal(&self) -> bool {
        self.is_among(&TERMINAL)
    }

    /// Whether it has ended well.
    pub fn is_success(&self) -> bool {
        self.is_among(&[State::Success])
    }

    pub(super) fn read(object: Lenient<'_>) -> Self {
        object.0["Status"].as_str().unwrap_or_default().into()
    }

    fn is_among(&self, states: &[State]) -> bool {
        states.iter().any(|state| state.as_str().eq_ignore_ascii_case(self.as_str()))
    }
}

impl From<&str> for State {
    fn from(word: &str) -> Self {
        let mut known = ACTIVE.into_iter().chain(TERMINAL);
        known.find(|state| state.as_str() == word).unwrap_or_else(|| State::Other(word.to_owned()))
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
