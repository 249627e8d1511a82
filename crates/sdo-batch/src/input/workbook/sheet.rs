//! A sheet's cells, gathered within a limit on memory.

use crate::input::cell::{Cell, MOST_CELLS, Record};
use crate::input::lines::trim;
use crate::input::sample::SAMPLE_ROWS;
use crate::input::url::has_scheme;
use crate::{Error, Result};

/// A few bytes of XML can repeat a cell, or place it far to the right.
const MOST_MEMORY: usize = 512 << 20;

/// Counts the memory that a workbook's cells take.
#[derive(Default)]
pub(super) struct Room {
    used: usize,
}

impl Room {
    /// Makes room for `count` cells, each with `bytes` of text.
    pub(super) fn take(&mut self, count: usize, bytes: usize) -> Result<()> {
        self.used = self.used.saturating_add(count.saturating_mul(size_of::<Cell>() + bytes));
        if self.used > MOST_MEMORY {
            let cause = "the workbook's cells, with the empty ones between them, take more than 512 MiB; save the sheet as CSV";
            return Err(Error::Input(cause.into()));
        }
        Ok(())
    }
}

pub(in crate::input) struct Sheet {
    pub(in crate::input) name: String,
    pub(in crate::input) records: Vec<Record>,
}

impl Sheet {
    pub(in crate::input) fn first_rows(&self) -> Vec<Record> {
        self.records.iter().take(SAMPLE_ROWS).cloned().collect()
    }
}

/// The cells of one row that are not empty, each with its column. They are spread out only once the
/// whole sheet is known to fit.
pub(super) type Sparse = Vec<(usize, Cell)>;

pub(super) fn spread(name: String, rows: Vec<(u64, Sparse)>, room: &mut Room) -> Result<Sheet> {
    let width = |cells: &Sparse| cells.iter().map(|(column, _)| column + 1).max().unwrap_or(0);
    for (line, cells) in &rows {
        if width(cells) > MOST_CELLS {
            return Err(Error::at_line(*line, format!("the row has more than {MOST_CELLS} cells")));
        }
        room.take(width(cells).saturating_sub(cells.len()), 0)?;
    }
    let record = |(line, sparse): (u64, Sparse)| {
        let mut cells = vec![Cell::default(); width(&sparse)];
        sparse.into_iter().for_each(|(column, cell)| cells[column] = cell);
        Record { line, cells }
    };
    Ok(Sheet { name, records: rows.into_iter().map(record).collect() })
}

/// A cell that shows `value`. A formula that was never worked out shows itself, so that its row is
/// reported, and is not taken for an empty one.
pub(super) fn cell(value: Option<&str>, formula: &str) -> Cell {
    let link = hyperlink(formula);
    let text = match value {
        None if !formula.is_empty() && !link.as_deref().is_some_and(has_scheme) => {
            format!("={formula}")
        }
        _ => trim(value.unwrap_or_default()).to_owned(),
    };
    Cell { text, link, touches_next: false }
}

/// Where `HYPERLINK("target", "label")` leads. A target that is computed is not known, and the
/// formula stands for it: the label must not be fetched in its place.
fn hyperlink(formula: &str) -> Option<Box<str>> {
    let (name, arguments) = formula.split_once('(')?;
    if !name.trim().eq_ignore_ascii_case("HYPERLINK") {
        return None;
    }
    let literal = arguments.trim_start().strip_prefix('"').and_then(|rest| rest.split_once('"'));
    Some(match literal {
        Some((target, rest)) if rest.trim_start().starts_with([',', ';', ')']) => {
            trim(target).into()
        }
        _ => format!("={formula}").into(),
    })
}
