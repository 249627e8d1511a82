//! Lines to the cells of a table.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::cell::{Cell, MOST_CELLS, Record, is_formula_error};
use super::lines::{LONGEST_ROW, Line, trim};
use crate::{Error, Result};

/// What a file's name says that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Hint {
    None,
    List,
    Table,
    /// A table, and each line has as many separators. A spreadsheet would have quoted such URLs.
    EvenTable,
}

/// How lines become cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Split {
    At(u8),
    /// Each line is one URL, as the user said.
    Never,
    /// Each line seems to be one URL. The hint says how far a separator in one is trusted.
    List(Hint),
}

pub(super) struct Splitter {
    reader: Reader,
    split: Split,
    separator: char,
    unquoted: Vec<u8>,
}

impl Splitter {
    pub(super) fn new(split: Split) -> Self {
        // No line holds a NUL, so each is then one cell.
        let separator = if let Split::At(separator) = split { separator } else { 0 };
        let reader = ReaderBuilder::new().delimiter(separator).build();
        Splitter { reader, split, separator: separator.into(), unquoted: Vec::new() }
    }

    pub(super) fn next(
        &mut self,
        lines: &mut impl Iterator<Item = Result<Line>>,
    ) -> Result<Option<Record>> {
        while let Some(mut first) = lines.next().transpose()? {
            let listed = match self.split {
                Split::At(_) => None,
                Split::Never => Some(without_comment(&first.text)),
                Split::List(_) => Some(without_comment(&first.text).trim_end_matches([',', ';'])),
            };
            if let Some(length) = listed.map(str::len) {
                first.text.replace_range(length.., "\n");
            }
            if !first.is_blank() {
                let record = self.split(first, lines)?;
                if record.reach() > 0 {
                    return Ok(Some(record));
                }
            }
        }
        Ok(None)
    }

    fn split(
        &mut self,
        Line { number, mut text }: Line,
        lines: &mut impl Iterator<Item = Result<Line>>,
    ) -> Result<Record> {
        // Left to itself, a parser takes every row up to the next quote for part of the cell.
        let unclosed = || Error::at_line(number, "a cell opens with a quote that is not closed");
        let (mut cells, mut at) = (Vec::<Cell>::new(), 0);
        while cells.len() < MOST_CELLS {
            // A quote opens a cell even after spaces.
            let is_padding = |c| c != self.separator && matches!(c, ' ' | '\t' | '\u{feff}');
            let unpadded = text.len() - text[at..].trim_start_matches(is_padding).len();
            if let Some(before) = cells.last_mut() {
                before.touches_next &= unpadded == at && !text[at..].starts_with('"');
            }
            at = unpadded;
            let (start, mut length) = (at, 0);
            let is_last = loop {
                self.unquoted.resize(self.unquoted.len().max(text.len()), 0);
                let (result, read, written) =
                    self.reader.read_field(&text.as_bytes()[at..], &mut self.unquoted[length..]);
                (at, length) = (at + read, length + written);
                match result {
                    ReadFieldResult::Field { record_end } => break record_end,
                    _ if text.len() > LONGEST_ROW => return Err(unclosed()),
                    _ => text += &lines.next().ok_or_else(unclosed)??.text,
                }
            };
            let written = trim(&text[start..at - 1]);
            let touches_next = !is_quoted(written) && written.len() == at - 1 - start;
            let text = match is_quoted(written) {
                true => trim(&String::from_utf8_lossy(&self.unquoted[..length])).to_owned(),
                false if written.contains('\n') => return Err(unclosed()),
                false => written.to_owned(),
            };
            cells.push(Cell { text, link: None, touches_next });
            if is_last {
                return Ok(Record { line: number, cells });
            }
        }
        Err(Error::at_line(number, format!("the row has more than {MOST_CELLS} cells")))
    }
}

/// A line of a list up to its comment, which starts with `#` at the start or after a space.
fn without_comment(line: &str) -> &str {
    let is_comment = |&at: &usize| {
        let before = &line[..at];
        let is_in_quotes = trim(before).starts_with('"') && before.matches('"').count() == 1;
        match trim(before) {
            "" => !is_formula_error(trim(line)),
            _ => before.ends_with(char::is_whitespace) && !is_in_quotes,
        }
    };
    // The limit keeps a line of nothing but `#` from taking quadratic time.
    let comment = line.match_indices('#').map(|(at, _)| at).take(100).find(is_comment);
    line[..comment.unwrap_or(line.len())].trim_end()
}

/// In quotes from end to end, with each quote inside doubled.
fn is_quoted(written: &str) -> bool {
    let inside = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.is_some_and(|inside| inside.split("\"\"").all(|part| !part.contains('"')))
}
