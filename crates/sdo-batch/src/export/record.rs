//! From a row and its page to the lines of an export. It knows no store.

use sdo_extract::{Coverage, Fields};
use sdo_ureq::Page;

use crate::State;

/// One line of an [`Export`](super::Export): a row, or with [`Fields::each`] one match on its page.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Record {
    /// The URL, as the input has it.
    pub url: String,
    /// What has become of its request.
    pub state: State,
    /// The status of the last reply.
    pub status: Option<u16>,
    /// The credits that the last reply reported. Lines that share a request show the same charge.
    pub cost: Option<u64>,
    /// Why there is no page, or why its fields could not be read.
    pub error: Option<String>,
    /// The row's other cells, by heading.
    pub input: Vec<(String, String)>,
    /// What each field found, by name.
    pub fields: sdo_extract::Record,
    /// The page, after [`Export::with_pages`](super::Export::with_pages). Only a row's first line
    /// has it.
    pub page: Option<Page>,
    /// The name of the body's file, after [`Export::pages_to`](super::Export::pages_to).
    pub file: Option<String>,
}

impl Record {
    /// The text or digits that the field of this name found.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.as_str()
    }
}

/// What the fields found for one row. This is the costly part, and may be made on any thread.
pub(super) enum Found {
    NoPage,
    Records(Vec<sdo_extract::Record>),
    Unreadable(sdo_extract::Error),
}

impl Found {
    pub(super) fn on(page: Option<&Page>, fields: &Fields) -> Self {
        match page.filter(|_| !fields.is_empty()) {
            Some(page) => {
                fields.records(&page.html()).map_or_else(Found::Unreadable, Found::Records)
            }
            None => Found::NoPage,
        }
    }

    /// The lines of `row`, whose own fields are [blank](Fields::blank). There is at least one.
    pub(super) fn lines(
        self,
        mut row: Record,
        gaps: &mut Gaps,
    ) -> impl Iterator<Item = Record> + use<> {
        let records = match self {
            Found::Records(records) => {
                records.iter().for_each(|record| gaps.coverage.note(record));
                records
            }
            Found::Unreadable(why) => {
                gaps.unreadable += 1;
                row.error = Some(row.error.map_or(why.to_string(), |own| format!("{own}; {why}")));
                vec![std::mem::take(&mut row.fields)]
            }
            Found::NoPage => vec![std::mem::take(&mut row.fields)],
        };
        let mut page = row.page.take();
        let rows = std::iter::repeat_n(row, records.len());
        rows.zip(records).map(move |(row, fields)| Record { fields, page: page.take(), ..row })
    }
}

/// What an export could not find.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Gaps {
    /// Which fields were null on every page.
    pub coverage: Coverage,
    /// How many rows have a page that is damaged or past a limit. Their `error` says which.
    pub unreadable: u64,
}

impl Gaps {
    pub(super) fn new(fields: &Fields) -> Self {
        Gaps { coverage: Coverage::new(fields), unreadable: 0 }
    }
}
