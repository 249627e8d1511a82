//! Finding a table's separator, header and URL column from its first rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::lines::Line;
use super::looks::{
    is_url_heading, like_rest_of, like_url, like_url_heading, like_value, meant_as_url,
};
use super::records::{Record, Splitter};
use crate::{Error, Result};

/// Of those that fit equally the last wins. A comma is the likeliest to be part of a cell.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

/// What a file's name says that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Hint {
    None,
    List,
    Table,
}

/// The first rows, as one separator splits them.
pub(super) struct Sample {
    pub(super) separator: Option<u8>,
    records: Vec<Record>,
    /// The column with the most URLs, or the one that the user chose.
    anchor: usize,
    header: Option<usize>,
    /// The first record that is neither title nor header.
    start: usize,
    /// Whether the records end at a quote that is not closed.
    is_cut: bool,
}

impl Sample {
    /// Tries each separator. `column` is the user's choice of URL column.
    pub(super) fn best(lines: &[Line], column: Option<&str>, hint: Hint) -> Result<Sample> {
        let list = Sample::new(lines, None, column);
        let tables = SEPARATORS.map(|separator| Sample::new(lines, Some(separator), column));
        let tables = tables.into_iter().filter(|table| table.is_split(&list));
        let Some(table) = tables.max_by_key(Sample::fit) else { return Ok(list) };
        let is_clear = table.header.is_some()
            || table.url_count() > list.url_count()
            || column.is_some()
            || table.data().iter().any(|row| row.cells[1..].iter().any(|cell| like_url(cell)))
            || table.data().iter().all(|row| row.filled().count() == 1)
            || table.url_count() == 0
            || table.is_cut;
        if is_clear {
            return Ok(table);
        }
        // Each line is a URL as a whole, and also a URL with more cells after it.
        let continues =
            |row: &&Record| row.filled().skip(1).any(|it| like_rest_of(row.cell(0), it));
        let split: Vec<_> = table.data().iter().filter(|row| row.cells.len() > 1).collect();
        let is_even = table.data().iter().all(|row| row.cells.len() == table.width());
        match (hint, split.iter().all(continues), is_even) {
            (Hint::List, ..) | (Hint::None, true, _) | (Hint::Table, true, false) => Ok(list),
            (Hint::Table, false, true) => Ok(table),
            _ => {
                let separator = char::from(table.separator.unwrap_or_default());
                let cause = format!(
                    "the '{separator}' may be part of the URL or start another cell; give `separator` none for the first, or `separator` '{separator}' for the second"
                );
                Err(Error::at_line(split.first().map_or(1, |row| row.line), cause))
            }
        }
    }

    pub(super) fn new(lines: &[Line], separator: Option<u8>, column: Option<&str>) -> Sample {
        let (mut splitter, mut lines) = (Splitter::new(separator), lines.iter().cloned().map(Ok));
        // A fault may only be the sample's end. A real one is met again when the rows are read.
        let mut is_cut = false;
        let next = || splitter.next(&mut lines).inspect_err(|_| is_cut = true).ok().flatten();
        let records: Vec<_> = std::iter::from_fn(next).collect();
        let (header, anchor) = match column.and_then(|name| find_heading(&records, name)) {
            Some((header, anchor)) => (Some(header), anchor),
            None => {
                let anchor = column.and_then(numbered).unwrap_or_else(|| most_urls(&records));
                (find_header(&records, anchor), anchor)
            }
        };
        let start = header.map_or_else(|| count_titles(&records, anchor), |header| header + 1);
        Sample { separator, records, anchor, header, start, is_cut }
    }

    pub(super) fn header(&self) -> Option<&Record> {
        self.records.get(self.header?)
    }

    /// How many rows above the header or the first URL are passed over.
    pub(super) fn titles(&self) -> usize {
        self.header.unwrap_or(self.start)
    }

    /// How many rows come before the data.
    pub(super) fn start(&self) -> usize {
        self.start
    }

    /// The number of cells that most rows have.
    pub(super) fn width(&self) -> usize {
        commonest_width(self.data())
    }

    pub(super) fn url_column(&self, chosen: Option<&str>) -> Result<usize> {
        let widest = self.records.iter().map(|record| record.cells.len()).max().unwrap_or(0);
        if let Some(name) = chosen {
            let exists = find_heading(&self.records, name).is_some()
                || numbered(name).is_some_and(|column| column < widest);
            return exists.then_some(self.anchor).ok_or_else(|| {
                let known = self.describe(0..widest);
                Error::Input(format!("`url_column` {name:?} is none of the columns: {known}"))
            });
        }
        let count = |column, test: fn(&str) -> bool| {
            self.data().iter().filter(|row| test(row.cell(column))).count()
        };
        let headed: Vec<_> = (0..widest)
            .filter(|&column| self.header().is_some_and(|row| is_url_heading(row.cell(column))))
            .filter(|&column| count(column, meant_as_url) > 0)
            .collect();
        let holding: Vec<_> = (0..widest)
            .filter(|&column| {
                column == self.anchor
                    || count(column, like_url) * 2 > count(column, |cell| !cell.is_empty())
            })
            .collect();
        match (&headed[..], &holding[..]) {
            ([column], _) | (_, [column]) => Ok(*column),
            (_, []) => Ok(0),
            _ => Err(Error::Input(format!(
                "several columns hold URLs: {}; choose one with `url_column`",
                self.describe(holding.into_iter())
            ))),
        }
    }

    fn describe(&self, columns: impl Iterator<Item = usize>) -> String {
        let name = |column: usize| match self.header().map_or("", |header| header.cell(column)) {
            "" => (column + 1).to_string(),
            heading => format!("{:?}", heading.chars().take(40).collect::<String>()),
        };
        columns.take(30).map(name).collect::<Vec<_>>().join(", ")
    }

    fn data(&self) -> &[Record] {
        &self.records[self.start..]
    }

    fn url_count(&self) -> usize {
        self.data().iter().filter(|row| like_url(row.cell(self.anchor))).count()
    }

    /// Whether the separator does more than turn up in a title or in a few URLs.
    fn is_split(&self, list: &Sample) -> bool {
        let has_columns = |header: &Record| header.cells.len() > 1;
        let is_named = |header: &Record| like_url_heading(header.cell(self.anchor));
        self.url_count() > list.url_count()
            || (self.is_cut && !list.is_cut)
            || match self.header() {
                Some(header) => has_columns(header) && (self.width() > 1 || is_named(header)),
                None => self.width() > 1,
            }
    }

    fn fit(&self) -> impl Ord + use<> {
        let width = self.width();
        let has_header = self.header().is_some_and(|header| header.cells.len() > 1);
        let header_fits = self.header().is_some_and(|header| header.cells.len() == width);
        let even = self.data().iter().filter(|row| row.cells.len() == width).count();
        (self.url_count(), has_header, header_fits, width > 1, even)
    }
}

fn numbered(column: &str) -> Option<usize> {
    column.trim().parse::<usize>().ok()?.checked_sub(1)
}

/// The record and column of the heading `name`, above that column's first URL.
fn find_heading(records: &[Record], name: &str) -> Option<(usize, usize)> {
    let name = name.trim();
    let folded = name.to_lowercase();
    records.iter().enumerate().find_map(|(index, record)| {
        let column = (record.cells.iter().position(|cell| cell == name))
            .or_else(|| record.cells.iter().position(|cell| cell.to_lowercase() == folded))?;
        let is_data = |record: &Record| record.filled().any(like_url);
        let is_below_urls = records[..index].iter().any(|above| like_url(above.cell(column)));
        (!is_data(record) && !is_below_urls).then_some((index, column))
    })
}

fn most_urls(records: &[Record]) -> usize {
    let mut counts = BTreeMap::<usize, (usize, usize)>::new();
    for (column, cell) in records.iter().flat_map(|record| record.cells.iter().enumerate()) {
        let (urls, attempts) = counts.entry(column).or_default();
        *urls += usize::from(like_url(cell));
        *attempts += usize::from(meant_as_url(cell));
    }
    let best = counts.into_iter().max_by_key(|&(column, counts)| (counts, Reverse(column)));
    best.map_or(0, |(column, _)| column)
}

fn commonest_width(records: &[Record]) -> usize {
    let mut counts = BTreeMap::<usize, usize>::new();
    for record in records {
        *counts.entry(record.cells.len()).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).map_or(0, |(width, _)| width)
}

/// The records above the first that has something like a URL in `column`.
fn preamble(records: &[Record], column: usize) -> &[Record] {
    let end = records.iter().position(|record| meant_as_url(record.cell(column)));
    &records[..end.unwrap_or(records.len().min(1))]
}

/// In doubt it takes the earlier record, since a later one is then reported and not passed over.
fn find_header(records: &[Record], column: usize) -> Option<usize> {
    let above = preamble(records, column);
    let is_one_column = records[above.len()..].iter().all(|row| row.filled().count() == 1);
    let rank = |(index, record): (usize, &Record)| {
        let (heading, filled) = (record.cell(column), record.filled().count());
        let is_named = like_url_heading(heading);
        let is_title = filled == 1 && !is_one_column && !is_url_heading(heading);
        let is_row = !is_named && record.filled().any(like_value);
        // Over a single column, only its place tells a header from a title.
        let place = if filled == 1 && !is_named { index } else { 0 };
        let rank = (is_url_heading(heading), filled, is_named, place, Reverse(index));
        let is_heading = is_named || !(is_title || is_row || (filled == 1 && heading.is_empty()));
        (is_heading && !(is_title && records.get(index + 1).is_none())).then_some(rank)
    };
    above.iter().enumerate().filter_map(rank).max().map(|(.., Reverse(index))| index)
}

/// With no header, only a lone cell of words counts as a title.
fn count_titles(records: &[Record], column: usize) -> usize {
    let is_title = |row: &&Record| row.filled().count() == 1 && !row.filled().any(like_value);
    preamble(records, column).iter().take_while(is_title).count()
}
