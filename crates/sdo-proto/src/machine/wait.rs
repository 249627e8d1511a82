//! How long to wait for work that a service does in the background.

use std::time::Duration;

/// A limit on waiting for a job. The default is one hour; a `Duration` converts to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wait(Option<Duration>);

impl Wait {
    /// No limit.
    pub const FOREVER: Wait = Wait(None);

    /// The limit, if there is one.
    pub fn limit(self) -> Option<Duration> {
        self.0
    }
}

impl Default for Wait {
    fn default() -> Self {
        Duration::from_secs(3600).into()
    }
}

impl From<Duration> for Wait {
    fn from(limit: Duration) -> Self {
        Wait(Some(limit))
    }
}
