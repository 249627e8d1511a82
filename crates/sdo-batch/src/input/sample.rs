//! The first rows of a table, and which of them is its header.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::cell::{Record, is_amount, is_formula_error, is_meant_as_url, is_url_heading};
use super::url::{has_scheme, is_bare};

/// How many rows decide the layout.
pub(super) const SAMPLE_ROWS: usize = 500;

pub(super) struct Sample {
    pub(super) records: Vec<Record>,
    /// The column with the most URLs, or the one that the user chose.
    pub(super) anchor: usize,
    /// The header's place in `records`. Those before it are titles.
    header: Option<usize>,
}

impl Sample {
    /// `column` is the user's choice of URL column.
    pub(super) fn new(records: Vec<Record>, column: Option<&str>) -> Sample {
        let (header, anchor) = match column.and_then(|name| find_heading(&records, name)) {
            Some((header, anchor)) => (Some(header), anchor),
            None => {
                let anchor = column.and_then(numbered).unwrap_or_else(|| most_urls(&records));
                (find_header(&records, anchor), anchor)
            }
        };
        Sample { records, anchor, header }
    }

    pub(super) fn titles(&self) -> &[Record] {
        &self.records[..self.header.unwrap_or(0)]
    }

    pub(super) fn header(&self) -> Option<&Record> {
        self.records.get(self.header?)
    }

    pub(super) fn heading(&self, column: usize) -> &str {
        self.header().map_or("", |header| &header.cell(column).text)
    }

    pub(super) fn data(&self) -> &[Record] {
        &self.records[self.header.map_or(0, |header| header + 1)..]
    }

    /// How many rows have a cell in `column` that passes `test`.
    pub(super) fn count(&self, column: usize, test: impl Fn(&str) -> bool) -> usize {
        self.data().iter().filter(|row| test(row.cell(column).target())).count()
    }

    pub(super) fn is_mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        self.count(column, test) * 2 > self.data().len()
    }

    /// The number of cells that most rows have.
    pub(super) fn width(&self) -> usize {
        let mut counts = BTreeMap::<usize, usize>::new();
        self.data().iter().for_each(|row| *counts.entry(row.cells.len()).or_default() += 1);
        let commonest = counts.into_iter().max_by_key(|&(width, count)| (count, width));
        commonest.map_or(0, |(width, _)| width)
    }
}

pub(super) fn numbered(column: &str) -> Option<usize> {
    column.trim().parse::<usize>().ok()?.checked_sub(1)
}

/// The record and column of the heading `name`, above that column's first URL.
pub(super) fn find_heading(records: &[Record], name: &str) -> Option<(usize, usize)> {
    let name = name.trim();
    let folded = name.to_lowercase();
    records.iter().enumerate().find_map(|(index, record)| {
        let column = (record.texts().position(|text| text == name))
            .or_else(|| record.texts().position(|text| text.to_lowercase() == folded))?;
        let is_below_urls =
            records[..index].iter().any(|row| has_scheme(row.cell(column).target()));
        let is_data =
            record.cells.iter().any(|cell| is_meant_as_url(cell.target()) && cell.text != name);
        (!is_data && !is_below_urls).then_some((index, column))
    })
}

fn most_urls(records: &[Record]) -> usize {
    let mut counts = BTreeMap::<usize, (usize, usize)>::new();
    for (column, cell) in records.iter().flat_map(|record| record.cells.iter().enumerate()) {
        let (urls, attempts) = counts.entry(column).or_default();
        *urls += usize::from(has_scheme(cell.target()));
        *attempts += usize::from(is_meant_as_url(cell.target()));
    }
    let score =
        |&(column, (urls, attempts)): &(_, (usize, usize))| (urls + attempts, Reverse(column));
    counts.into_iter().max_by_key(score).map_or(0, |(column, _)| column)
}

/// The header is above the first URL. In doubt it is the earlier row, since a later one is then
/// reported as faulty, and not passed over.
fn find_header(records: &[Record], column: usize) -> Option<usize> {
    let first = |test: &dyn Fn(&str) -> bool| {
        records.iter().position(|record| test(record.cell(column).target()))
    };
    // `product.link` is a heading above full URLs, and a domain among domains.
    let is_full = first(&has_scheme).is_some();
    let first_url = first(&|it| has_scheme(it) || is_bare(it) && !(is_full && is_url_heading(it)));
    let (above, below) = records.split_at(first_url.unwrap_or(records.len().min(1)));
    let first_attempt = first(&is_meant_as_url).unwrap_or(records.len());
    let is_one_column = below.iter().all(|row| row.reach() <= column + 1 && filled(row) == 1);
    let rank = |(index, record): (usize, &Record)| {
        let heading = record.cell(column).text.as_str();
        let is_named = is_url_heading(heading);
        // pandas heads its columns 0, 1 and so on, and leaves the first heading empty.
        let is_title =
            filled(record) == 1 && heading != "0" && (!is_one_column || heading.is_empty());
        let is_header = match is_title {
            true => heading.eq_ignore_ascii_case("url"),
            false => is_named || index < first_attempt && !is_row(record, heading),
        };
        let is_worded = heading.contains(char::is_alphabetic);
        let is_plain = heading.eq_ignore_ascii_case("url");
        let is_wide = record.reach() >= below.first().map_or(0, Record::reach);
        is_header.then_some((is_plain, is_wide || is_named, is_worded, Reverse(index)))
    };
    above.iter().enumerate().filter_map(rank).max().map(|(.., Reverse(index))| index)
}

fn filled(record: &Record) -> usize {
    record.cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// Whether it cannot be a header: it has a URL, a row's number, a price or a formula's error.
fn is_row(record: &Record, heading: &str) -> bool {
    let first = record.cell(0).text.as_str();
    is_amount(first) && first != "0"
        || is_formula_error(heading)
        || record
            .texts()
            .any(|text| has_scheme(text) || is_amount(text) && text.contains(['.', ',']))
}
