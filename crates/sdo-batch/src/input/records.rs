//! Lines to the cells of a table.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::lines::{LONGEST_ROW, Line, trim};
use crate::{Error, Result};

/// As many as a spreadsheet has.
const MOST_CELLS: usize = 16_384;

/// One row that is not empty. Its cells are trimmed.
#[derive(Debug)]
pub(super) struct Record {
    pub(super) line: u64,
    pub(super) cells: Vec<String>,
}

impl Record {
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub(super) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }
}

pub(super) struct Splitter {
    reader: Reader,
    separator: char,
    unquoted: Vec<u8>,
}

impl Splitter {
    /// With no separator, each line is one cell.
    pub(super) fn new(separator: Option<u8>) -> Self {
        // No line holds a NUL.
        let separator = separator.unwrap_or(0);
        let reader = ReaderBuilder::new().delimiter(separator).build();
        Splitter { reader, separator: separator.into(), unquoted: Vec::new() }
    }

    pub(super) fn next(
        &mut self,
        lines: &mut impl Iterator<Item = Result<Line>>,
    ) -> Result<Option<Record>> {
        while let Some(first) = lines.next().transpose()? {
            if !trim(&first.text).is_empty() {
                let record = self.split(first, lines)?;
                if record.filled().next().is_some() {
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
        let (mut cells, mut at) = (Vec::new(), 0);
        while cells.len() < MOST_CELLS {
            // A quote opens a cell even after spaces.
            let is_padding = |c| c != self.separator && matches!(c, ' ' | '\t' | '\u{feff}');
            at = text.len() - text[at..].trim_start_matches(is_padding).len();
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
            cells.push(match is_quoted(written) {
                true => trim(&String::from_utf8_lossy(&self.unquoted[..length])).to_owned(),
                false if written.contains('\n') => return Err(unclosed()),
                false => written.to_owned(),
            });
            if is_last {
                return Ok(Record { line: number, cells });
            }
        }
        Err(Error::at_line(number, format!("the row has more than {MOST_CELLS} cells")))
    }
}

/// In quotes from end to end, with each quote inside doubled.
fn is_quoted(written: &str) -> bool {
    let inside = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.is_some_and(|inside| inside.split("\"\"").all(|part| !part.contains('"')))
}
