//! How an input was understood, in words.

use std::fmt;

use sdo_ureq::service::redact_url;

use super::cell::Record;

/// How an input was understood. It prints as a phrase for the user, who can then tell a misreading.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    pub(super) kind: Kind,
    pub(super) url_column: usize,
    /// The header's line, and its cells.
    pub(super) header: Option<(u64, String)>,
    /// How many rows above the header are passed over, and the first of them.
    pub(super) titles: Option<(usize, String)>,
    pub(super) follows_links: bool,
    pub(super) adds_scheme: bool,
}

#[derive(Debug, Clone, Default)]
pub(super) enum Kind {
    #[default]
    Json,
    List,
    Table(char),
    Sheet(String),
}

/// The start of a row, to show to the user.
pub(super) fn quote(record: &Record) -> String {
    const LONGEST: usize = 80;
    let cells = record.texts().take(record.reach()).map(redact_url).collect::<Vec<_>>().join(", ");
    // Cutting between words cannot leave the first half of a token behind.
    match cells.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &cells[..cells[..end].rfind(' ').unwrap_or(0)]),
        None => cells,
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = self.url_column + 1;
        match &self.kind {
            Kind::Json => f.write_str("JSON Lines")?,
            Kind::List => f.write_str("one URL on each line")?,
            Kind::Table(sign) => write!(f, "a table split at {sign:?}, URLs in column {column}")?,
            Kind::Sheet(name) => write!(f, "the sheet {name:?}, URLs in column {column}")?,
        }
        if let Some((line, header)) = &self.header {
            write!(f, " under the header {header:?} (line {line})")?;
        }
        match &self.titles {
            None => {}
            Some((1, title)) => write!(f, ", the title {title:?} passed over")?,
            Some((rows, title)) => write!(f, ", {rows} title rows from {title:?} passed over")?,
        }
        if self.follows_links {
            f.write_str(", taken from the cells' hyperlinks")?;
        }
        if self.adds_scheme {
            f.write_str(", https:// added where it is missing")?;
        }
        Ok(())
    }
}
