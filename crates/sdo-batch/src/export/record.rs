//! From a row and its page to the lines of an export. It knows no store.

use std::collections::HashMap;

use sdo_extract::{Coverage, Fields};
use sdo_proto::{Page, Timestamp};

use crate::{Result, State};

/// One line of an [`Export`](super::Export): a row, or with [`Fields::each`] one match on its page.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Record {
    /// The URL, as the input has it.
    pub url: String,
    /// What has become of its target.
    pub state: State,
    /// The status of the last reply.
    pub status: Option<u16>,
    /// The credits that the last reply reported. Lines that share a request show the same charge.
    pub cost: Option<u64>,
    /// Why the row is not done, or why its fields could not be read.
    pub error: Option<String>,
    /// The row's other cells, by heading.
    pub input: Vec<(String, String)>,
    /// What each field found, by name.
    pub fields: sdo_extract::Record,
    /// After [`Export::changed`](super::Export::changed), what they found on the page before.
    pub previous: Option<sdo_extract::Record>,
    /// When the page was fetched. In a history, it is the time of the attempt.
    pub fetched_at: Option<Timestamp>,
    /// The page's URL after the site's redirects.
    pub final_url: Option<String>,
    /// The route that brought the page, or with none the last one taken: `scrapedo/render`.
    pub route: Option<String>,
    /// The row's own options, as a JSON object. Those that may hold a password are `***`.
    pub options: Option<String>,
    /// In a crawl, how many links the page is from a start page or a sitemap's entry.
    pub depth: Option<u32>,
    /// In a crawl, the URL of the page or file that led to it.
    pub linked_from: Option<String>,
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
    Unreadable(String),
}

impl Found {
    pub(super) fn on(page: Option<&Result<Page>>, fields: &Fields) -> Self {
        match page {
            Some(Err(why)) => Found::Unreadable(why.to_string()),
            Some(Ok(page)) if !fields.is_empty() => page
                .fields(fields)
                .map_or_else(|why| Found::Unreadable(why.to_string()), Found::Records),
            _ => Found::NoPage,
        }
    }

    pub(super) fn has_same_records(&self, other: &Found) -> bool {
        matches!((self, other), (Found::Records(own), Found::Records(others)) if own == others)
    }

    /// The lines of `row`, whose own fields are [blank](Fields::blank). There is at least one.
    pub(super) fn lines(
        self,
        mut row: Record,
        previous: Option<Found>,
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
        let old = match previous {
            Some(Found::Records(records)) => records,
            _ => Vec::new(),
        };
        // The cards of a listing come and go, so their first field pairs them, and not their place.
        let is_single = old.len() == 1 && records.len() == 1;
        let key = move |record: &sdo_extract::Record| {
            let first = record.iter().next().filter(|_| !is_single);
            first.and_then(|(_, value)| serde_json::to_string(value).ok())
        };
        let mut previous = HashMap::<_, Vec<_>>::new();
        for record in old.into_iter().rev() {
            previous.entry(key(&record)).or_default().push(record);
        }
        let mut page = row.page.take();
        let rows = std::iter::repeat_n(row, records.len());
        rows.zip(records).map(move |(row, fields)| Record {
            previous: previous.get_mut(&key(&fields)).and_then(Vec::pop),
            fields,
            page: page.take(),
            ..row
        })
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
    /// How many rows it gave.
    pub rows: u64,
}

impl Gaps {
    pub(super) fn new(fields: &Fields) -> Self {
        Gaps { coverage: Coverage::new(fields), unreadable: 0, rows: 0 }
    }
}
