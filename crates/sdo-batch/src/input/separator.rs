//! Whether text is a list or a table, and what parts its cells.

use super::cell::{Continues, Record, continues, is_url_heading};
use super::lines::Line;
use super::records::{Hint, Split, Splitter};
use super::sample::Sample;
use super::url::{has_scheme, holds_two_urls, is_bare, is_file_name};

/// Of those that fit equally the last wins. A comma is the likeliest to be part of a cell.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

impl Split {
    /// Tries each separator on the first lines. `column` is the user's choice of URL column.
    pub(super) fn find(lines: &[Line], column: Option<&str>, hint: Hint) -> Split {
        let list = Split::List(hint).sample(lines, column);
        let tables = SEPARATORS.map(|it| (it, Split::At(it).sample(lines, column)));
        let Some((separator, table)) = (tables.into_iter())
            .filter(|(separator, table)| is_split(table, &list, *separator))
            .max_by_key(|(_, table)| fit(table))
        else {
            return Split::List(hint);
        };
        let rests = |row: &Record| {
            let rests = row.texts().skip(1).map(|rest| continues(&row.cell(0).text, rest));
            rests.max().filter(|_| row.cell(0).touches_next).unwrap_or(Continues::No)
        };
        let is_whole = table.data().iter().all(|row| row.reach() < 2 || rests(row) > Continues::No);
        let is_even = table.data().iter().all(|row| row.cells.len() == table.width());
        let is_table = table.header().is_some_and(|header| header.cells.len() > 1)
            || table.anchor > 0
            || separator == b'\t'
            || column.is_some()
            || !is_whole && (urls(&table) > urls(&list) || hint == Hint::Table && is_even);
        // What is left is a URL as a whole, and also a URL with more cells after it.
        match hint {
            _ if is_table => Split::At(separator),
            Hint::Table if is_even && table.header().is_none() && table.data().len() > 1 => {
                Split::List(Hint::EvenTable)
            }
            Hint::None if !is_whole => Split::List(Hint::Table),
            _ => Split::List(hint),
        }
    }

    pub(super) fn sample(self, lines: &[Line], column: Option<&str>) -> Sample {
        let (mut splitter, mut lines) = (Splitter::new(self), lines.iter().cloned().map(Ok));
        // A fault may only be the sample's end. A real one is met again when the rows are read.
        let records = std::iter::from_fn(|| splitter.next(&mut lines).ok().flatten());
        Sample::new(records.collect(), column)
    }

    /// Why a line of a list may be a URL with a note after it, and not one URL.
    pub(super) fn doubt(self, line: &str) -> Option<String> {
        let Split::List(hint) = self else { return None };
        if ["  ", " - ", " ("].iter().any(|it| line.contains(it)) && !is_file_name(line) {
            return Some("a note seems to follow the URL; start it with ' #', or give `separator` none if it is part of the URL".into());
        }
        let at = line.find([',', ';', '|'])?;
        let (url, separator, rest) = (&line[..at], &line[at..=at], &line[at + 1..]);
        let last = rest.rsplit(separator).next().unwrap_or(rest);
        let is_word = last.chars().all(char::is_alphabetic);
        let is_doubtful = match (continues(url, rest), hint) {
            _ if rest.starts_with('"') => true,
            (Continues::No, _) if rest.contains(char::is_whitespace) => true,
            (Continues::No, Hint::None) => is_word,
            (Continues::No | Continues::Perhaps, Hint::Table) | (_, Hint::EvenTable) => true,
            // `?ids=1,2,checked`
            (Continues::Yes, Hint::Table) => is_word,
            _ => false,
        };
        is_doubtful.then(|| {
            format!(
                "the '{separator}' may be part of the URL or start another cell; give `separator` none for the first, or `separator` '{separator}' for the second"
            )
        })
    }
}

/// How many rows have one URL, and no more text, where the URLs are.
fn urls(sample: &Sample) -> usize {
    sample.count(sample.anchor, |text| {
        (has_scheme(text) || is_bare(text))
            && !text.contains(char::is_whitespace)
            && !holds_two_urls(text)
    })
}

/// Whether the separator does more than indent, or turn up in a title, a comment or a few URLs.
fn is_split(table: &Sample, list: &Sample, separator: u8) -> bool {
    let is_parted = |row: &Record| row.cell(0).text.contains(char::from(separator));
    let is_named = table.header().is_some_and(|header| {
        header.cells.len() > 1
            && is_url_heading(table.heading(table.anchor))
            && !header.cell(0).text.starts_with('#')
    });
    is_named
        || table.anchor > 0 && urls(table) > urls(list)
        || table.width() > 1 && (list.data().iter().any(is_parted) || urls(table) > urls(list))
}

fn fit(table: &Sample) -> impl Ord + use<> {
    let width = table.width();
    let has_header = table.header().is_some_and(|header| header.cells.len() > 1);
    let header_fits = table.header().is_some_and(|header| header.cells.len() == width);
    let even = table.data().iter().filter(|row| row.cells.len() == width).count();
    (
        has_header && is_url_heading(table.heading(table.anchor)),
        urls(table),
        has_header,
        header_fits,
        width > 1,
        even,
    )
}
