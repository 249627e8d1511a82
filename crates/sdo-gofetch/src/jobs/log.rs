use std::fmt;

use sdo_proto::Timestamp;
use sdo_proto::service::Lenient;
use serde::Serialize;

/// A job's log. It displays as a line for each entry, with no line break at the end.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Log {
    /// The entries.
    pub entries: Vec<LogEntry>,
}

/// One entry of a [`Log`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LogEntry {
    /// Its number.
    pub id: Option<i64>,
    /// When it was written.
    pub timestamp: Timestamp,
    /// Such as `INFO` or `WARNING`.
    pub level: String,
    /// The text.
    pub message: String,
}

impl Log {
    pub(super) fn read(reply: Lenient<'_>) -> Self {
        let entries = reply.objects("results", |entry| LogEntry {
            id: entry.optional_integer("id"),
            timestamp: entry.text("timestamp").into(),
            level: entry.text("level"),
            message: entry.text("message"),
        });
        Log { entries }
    }
}

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.entries.iter().map(LogEntry::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl fmt::Display for LogEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}] {}", self.timestamp, self.level, self.message)
    }
}
