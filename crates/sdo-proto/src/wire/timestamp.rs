//! Times as the services write them.

use std::fmt;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, SecondsFormat, Utc};
use serde::Serialize;

/// An RFC 3339 time, kept as the text that it came as. It is empty if the service gave none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub struct Timestamp(String);

impl Timestamp {
    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The time, unless the text is not RFC 3339 or is before 1970, as "not yet" often is.
    pub fn time(&self) -> Option<SystemTime> {
        let time = DateTime::parse_from_rfc3339(&self.0).ok()?;
        let since_epoch =
            Duration::new(time.timestamp().try_into().ok()?, time.timestamp_subsec_nanos());
        SystemTime::UNIX_EPOCH.checked_add(since_epoch)
    }

    /// The time in UTC and in whole seconds.
    pub(crate) fn utc_seconds(&self) -> Option<String> {
        let time = DateTime::parse_from_rfc3339(&self.0).ok()?;
        Some(time.to_utc().to_rfc3339_opts(SecondsFormat::Secs, true))
    }
}

impl From<String> for Timestamp {
    fn from(text: String) -> Self {
        Timestamp(text)
    }
}

impl From<&str> for Timestamp {
    fn from(text: &str) -> Self {
        Timestamp(text.to_owned())
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let seconds = since_epoch.as_secs().try_into().unwrap_or(i64::MAX);
        let time = DateTime::from_timestamp(seconds, since_epoch.subsec_nanos())
            .unwrap_or(DateTime::<Utc>::MAX_UTC);
        Timestamp(time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
