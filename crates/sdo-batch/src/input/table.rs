//! The records of a list, a table or a sheet, as rows.

use std::collections::HashSet;

use sdo_ureq::service::redact_url;

use super::Row;
use super::cell::{Cell, Continues, Record, continues};
use super::layout::{Kind, Layout, quote};
use super::records::Split;
use super::sample::Sample;
use super::url::{agrees_with_link, has_scheme, is_bare, is_clearly_bare, mend, mend_typed};
use crate::Result;

pub(super) struct Table {
    pub(super) layout: Layout,
    /// The names of the cells that a row keeps, and whether the header gave each.
    pub(super) names: Vec<String>,
    pub(super) headed: Vec<bool>,
    taken: HashSet<String>,
    split: Split,
    header: Option<Record>,
    width: usize,
    /// Whether some row has fewer cells than the table, so that one may be full only by a cut URL.
    is_ragged: bool,
    is_bare: bool,
}

impl Table {
    pub(super) fn new(
        sample: &Sample,
        split: Split,
        kind: Kind,
        chosen: Option<&str>,
    ) -> Result<Self> {
        let (url_column, header) = (sample.url_column(chosen)?, sample.header());
        let width = header.map_or(sample.width(), |header| header.cells.len());
        let is_label = |cell: &Cell| cell.link.is_some() && !has_scheme(&cell.text);
        let mut table = Table {
            layout: Layout {
                kind,
                url_column,
                header: header.map(|header| (header.line, quote(header))),
                titles: sample.titles().first().map(|first| (sample.titles().len(), quote(first))),
                follows_links: sample.data().iter().any(|row| is_label(row.cell(url_column))),
                adds_scheme: sample.count(url_column, is_clearly_bare) > 0,
            },
            names: Vec::new(),
            headed: Vec::new(),
            taken: HashSet::new(),
            split,
            header: header.cloned(),
            width,
            is_ragged: sample.data().iter().any(|row| row.cells.len() < width),
            is_bare: sample.count(url_column, is_bare) > sample.count(url_column, has_scheme),
        };
        table.layout.adds_scheme |= table.is_bare;
        for (column, heading) in header.into_iter().flat_map(Record::texts).enumerate() {
            if Some(column) != table.left_out() {
                table.add_column(heading);
            }
        }
        Ok(table)
    }

    /// The URL's column is not among the cells, unless it shows something else, such as names.
    fn left_out(&self) -> Option<usize> {
        (!self.layout.follows_links).then_some(self.layout.url_column)
    }

    fn add_column(&mut self, heading: &str) {
        let is_past_url = self.left_out().is_some_and(|column| self.names.len() >= column);
        let number = self.names.len() + 1 + usize::from(is_past_url);
        let mut name = match heading {
            "" => format!("column {number}"),
            _ => heading.to_owned(),
        };
        while !self.taken.insert(name.clone()) {
            name = format!("{name} ({number})");
        }
        self.names.push(name);
        self.headed.push(!heading.is_empty());
    }

    /// `None` for the titles and the header, and for the header again, as in files that were joined.
    pub(super) fn row(&mut self, record: Record) -> Option<Row> {
        let is_heading =
            |header: &Record| record.line <= header.line || record.texts().eq(header.texts());
        if self.header.as_ref().is_some_and(is_heading) {
            return None;
        }
        self.is_ragged |= record.cells.len() < self.width;
        let (url, fault) = match self.url(&record) {
            Ok(url) => (url, None),
            Err(fault) => (record.cell(self.layout.url_column).text.clone(), Some(fault)),
        };
        let left_out = self.left_out();
        let kept = record.cells.into_iter().enumerate().filter(|&(it, _)| Some(it) != left_out);
        let mut cells: Vec<_> = kept.map(|(_, cell)| cell.text).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        while self.names.len() < cells.len() {
            self.add_column("");
        }
        Some(Row { line: record.line, url, config: None, cells, fault })
    }

    fn url(&mut self, record: &Record) -> Result<String, String> {
        let cell = record.cell(self.layout.url_column);
        if let Some(link) = cell.link.as_ref().filter(|link| !agrees_with_link(&cell.text, link)) {
            let (text, link) = (redact_url(&cell.text), redact_url(link));
            return Err(format!("the cell shows {text:?} and links to {link:?}; make them agree"));
        }
        let text = cell.target();
        let lacks_scheme = if self.is_bare { is_bare(text) } else { is_clearly_bare(text) };
        self.layout.adds_scheme |= lacks_scheme;
        let url = if lacks_scheme { mend_typed(text) } else { mend(text) }?;
        self.split.doubt(text).or_else(|| self.misplaced(record)).map_or(Ok(url), Err)
    }

    /// A separator in an unquoted cell cuts the URL short, or moves another cell into its place.
    fn misplaced(&self, record: &Record) -> Option<String> {
        let Split::At(separator) = self.split else { return None };
        let column = self.layout.url_column;
        let (url, next) = (record.cell(column), record.cell(column + 1).text.as_str());
        let is_long = record.cells.len() > self.width;
        if is_long && column > 0 && has_scheme(next) && has_scheme(&record.cell(self.width).text) {
            return Some("the row has more cells than the table has columns, so another link may stand in its URL's place; put cells that hold the separator in quotes".into());
        }
        if separator == b'\t' || !url.touches_next || next.is_empty() {
            return None;
        }
        // The rest may be in several cells: `/kettle,steel,1.html`.
        let pieces = record.cells[column..].windows(2).take_while(|pair| pair[0].touches_next);
        let goes_on = continues(&url.text, next) > Continues::No
            || pieces.map(|pair| &pair[1].text).any(|it| it.contains(".htm") && !has_scheme(it));
        let has_spare_cell = record.reach() > self.width || column + 1 >= self.width;
        let may_be_its_rest = has_spare_cell && self.width > 1 || url.text.contains(['?', '@']);
        let is_cut = match is_long {
            true => goes_on || may_be_its_rest && !next.contains(char::is_whitespace),
            false => goes_on && self.is_ragged,
        };
        is_cut.then(|| {
            let separator = char::from(separator);
            format!("the rows differ in length, so this URL may be cut short at a '{separator}'; put the URL in quotes, or give each row a cell under each heading")
        })
    }
}
