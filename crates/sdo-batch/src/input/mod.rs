//! Reading a list of URLs, JSON Lines, or a spreadsheet's export.

mod lines;
mod looks;
mod records;
mod sample;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::{fmt, iter, vec};

use encoding_rs::{Encoding, UTF_8};

use self::lines::{Line, Lines, trim};
use self::records::{Record, Splitter};
use self::sample::{Hint, Sample};
use crate::{Error, Result};

/// How much of the input decides its layout.
const SAMPLE_LINES: usize = 500;
const SAMPLE_BYTES: usize = 256 << 10;

/// A list of URLs, JSON Lines of options, or a CSV or TSV table. Which one is found by looking.
///
/// ```
/// let table = "Price watch;\nSKU;Link\n007;https://shop.example/kettle\n";
/// let mut rows = sdo_batch::Input::new(table.as_bytes()).rows()?;
/// let row = rows.next().unwrap()?;
/// assert_eq!((row.line, row.url.as_str()), (3, "https://shop.example/kettle"));
/// assert_eq!((rows.columns(), &row.cells[..]), (&["SKU".to_owned()][..], &["007".to_owned()][..]));
/// # Ok::<(), sdo_batch::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Input<R> {
    reader: R,
    hint: Hint,
    url_column: Option<String>,
    encoding: Option<String>,
    separator: Option<Option<char>>,
}

/// One row of an [`Input`]. Its URL is checked when a batch is prepared.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// The line on which it starts, from 1.
    pub line: u64,
    /// The URL cell. In JSON Lines it is empty, and `config` has the URL.
    pub url: String,
    /// In JSON Lines, the line.
    pub config: Option<String>,
    /// The other cells, in the order of [`Rows::columns`], without the empty ones at the end.
    pub cells: Vec<String>,
}

impl Input<File> {
    /// The file at `path`. Its extension decides only whether lines such as `https://a.example/1,2`
    /// are whole URLs (`.txt`) or rows (`.csv`).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path)
            .map_err(|why| Error::Input(format!("cannot read {}: {why}", path.display())))?;
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let hint = match extension.to_str() {
            Some("txt" | "list") => Hint::List,
            Some("csv") => Hint::Table,
            _ => Hint::None,
        };
        Ok(Input { hint, ..Input::new(file) })
    }
}

impl<R: Read> Input<R> {
    /// Whatever `reader` gives. It is read once, and needs no buffer.
    pub fn new(reader: R) -> Self {
        Input { reader, hint: Hint::None, url_column: None, encoding: None, separator: None }
    }

    /// Chooses the URL column, by its heading or by its number from 1.
    pub fn url_column(mut self, column: impl Into<String>) -> Self {
        self.url_column = Some(column.into());
        self
    }

    /// Names the encoding, such as `windows-1252`. The default is UTF-8; a BOM overrides both.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// Sets the character between cells. `None` makes each line one URL.
    pub fn separator(mut self, separator: Option<char>) -> Self {
        self.separator = Some(separator);
        self
    }

    /// Finds the layout from the first lines, and gives the rows.
    pub fn rows(self) -> Result<Rows<R>> {
        let encoding = self.encoding.as_deref().map_or(Ok(UTF_8), encoding)?;
        let mut lines = Lines::new(self.reader, encoding);
        let mut first = first_lines(&mut lines)?;
        let opening = first.first().map_or("", |line| trim(&line.text));
        let (mut layout, mut table) = (Layout::default(), None);
        if is_json_array(opening) {
            let cause = "the input is a JSON array; JSON Lines has one object on each line";
            return Err(Error::Input(cause.into()));
        } else if opening.starts_with('{') || is_mostly_json(&first) {
            layout.is_json = true;
        } else {
            let declared = first.first().and_then(declared_separator);
            first.drain(..usize::from(declared.is_some()));
            let column = self.url_column.as_deref();
            let sample = match self.separator.or(declared.map(Some)) {
                Some(separator) => Sample::new(&first, separator.map(ascii).transpose()?, column),
                None => Sample::best(&first, column, self.hint)?,
            };
            table = Some(Table::new(&sample, sample.url_column(column)?, &mut layout));
        }
        Ok(Rows {
            lines: first.into_iter().map(Ok as _).chain(lines),
            table,
            layout,
            failed: false,
        })
    }
}

/// How an input was understood. It prints as a phrase for the user, who can then tell a misreading.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    is_json: bool,
    separator: Option<u8>,
    url_column: usize,
    /// The header's line, and its heading for the URLs.
    header: Option<(u64, String)>,
    titles: usize,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.separator.map(char::from) {
            _ if self.is_json => f.write_str("JSON Lines")?,
            None => f.write_str("one URL on each line")?,
            Some(separator) => {
                write!(f, "a table split at {separator:?}, URLs in column {}", self.url_column + 1)?
            }
        }
        if let Some((line, heading)) = &self.header {
            write!(f, " under {heading:?} (line {line})")?;
        }
        match self.titles {
            0 => Ok(()),
            1 => f.write_str(", 1 title row passed over"),
            titles => write!(f, ", {titles} title rows passed over"),
        }
    }
}

type Sampled = iter::Map<vec::IntoIter<Line>, fn(Line) -> Result<Line>>;

/// The rows of an [`Input`] that are not empty. It ends at its first error.
pub struct Rows<R> {
    lines: iter::Chain<Sampled, Lines<R>>,
    /// `None` for JSON Lines.
    table: Option<Table>,
    layout: Layout,
    failed: bool,
}

impl<R: Read> Rows<R> {
    /// How the input was understood.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The names of the other columns, as far as the rows so far reach. All differ: an empty
    /// heading becomes `column 3`, and a repeated one gets its number, `Price (4)`.
    pub fn columns(&self) -> &[String] {
        self.table.as_ref().map_or(&[], |table| &table.names)
    }

    /// Whether the header gave this one of [`columns`](Rows::columns) its name.
    pub(crate) fn is_headed(&self, column: usize) -> bool {
        self.table.as_ref().is_some_and(|table| table.headed.get(column) == Some(&true))
    }

    fn read_row(&mut self) -> Result<Option<Row>> {
        let Some(table) = &mut self.table else {
            let is_filled = |line: &Line| !trim(&line.text).is_empty();
            let line = self.lines.find(|line| line.as_ref().map_or(true, is_filled)).transpose()?;
            return Ok(line.map(|Line { number, text }| Row {
                line: number,
                config: Some(trim(&text).to_owned()),
                ..Row::default()
            }));
        };
        for _ in 0..std::mem::take(&mut table.rows_to_skip) {
            table.splitter.next(&mut self.lines)?;
        }
        let record = table.splitter.next(&mut self.lines)?;
        record.map(|record| table.row(record, &self.layout)).transpose()
    }
}

impl<R: Read> Iterator for Rows<R> {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        let row = (!self.failed).then(|| self.read_row().transpose())??;
        self.failed = row.is_err();
        Some(row)
    }
}

impl<R> fmt::Debug for Rows<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rows").field(&self.layout).finish()
    }
}

struct Table {
    splitter: Splitter,
    rows_to_skip: usize,
    width: usize,
    names: Vec<String>,
    taken: HashSet<String>,
    headed: Vec<bool>,
}

impl Table {
    fn new(sample: &Sample, url_column: usize, layout: &mut Layout) -> Self {
        let header = sample.header();
        *layout = Layout {
            is_json: false,
            separator: sample.separator,
            url_column,
            header: header.map(|row| (row.line, row.cell(url_column).chars().take(60).collect())),
            titles: sample.titles(),
        };
        let mut table = Table {
            splitter: Splitter::new(sample.separator),
            rows_to_skip: sample.start(),
            width: header.map_or(sample.width(), |header| header.cells.len()),
            names: Vec::new(),
            taken: HashSet::new(),
            headed: Vec::new(),
        };
        let headings = header.into_iter().flat_map(|header| header.cells.iter().enumerate());
        for (_, heading) in headings.filter(|&(column, _)| column != url_column) {
            table.add_column(heading, url_column);
        }
        table
    }

    fn add_column(&mut self, heading: &str, url_column: usize) {
        let number = self.names.len() + 1 + usize::from(self.names.len() >= url_column);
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

    fn row(&mut self, record: Record, layout: &Layout) -> Result<Row> {
        let column = layout.url_column;
        let (url, next) = (record.cell(column), record.cell(column + 1));
        // An unquoted URL with the separator in it must not be paid for in part.
        let may_be_cut = record.cells.len() > self.width
            && layout.separator != Some(b'\t')
            && !next.is_empty()
            && !next.contains(char::is_whitespace)
            && (column + 1 >= self.width || looks::like_rest_of(url, next));
        if may_be_cut {
            let cause = "the row has more cells than the table has columns, so its URL may be cut short; put the URL in quotes, or give each column a heading";
            return Err(Error::at_line(record.line, cause));
        }
        let Record { line, mut cells } = record;
        let url = if column < cells.len() { cells.remove(column) } else { String::new() };
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        while self.names.len() < cells.len() {
            self.add_column("", column);
        }
        Ok(Row { line, url, config: None, cells })
    }
}

fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::Input(format!(
            "`encoding` {label:?} is not known; some that are: utf-8, utf-16le, windows-1252, macintosh, shift_jis, gbk"
        ))
    })
}

fn ascii(separator: char) -> Result<u8> {
    let is_usable = separator == '\t' || (matches!(separator, ' '..='~') && separator != '"');
    is_usable.then_some(separator as u8).ok_or_else(|| {
        Error::Input(format!("{separator:?} cannot be the `separator`; use a tab or an ASCII sign"))
    })
}

/// The sample, from the first line that is not empty.
fn first_lines(lines: &mut Lines<impl Read>) -> Result<Vec<Line>> {
    let (mut first, mut bytes, mut filled) = (Vec::new(), 0, 0);
    while filled < SAMPLE_LINES
        && (bytes < SAMPLE_BYTES || filled < 5 && first.len() < SAMPLE_LINES)
    {
        let Some(line) = lines.next().transpose()? else { break };
        filled += usize::from(!trim(&line.text).is_empty());
        if filled > 0 {
            bytes += line.text.len();
            first.push(line);
        }
    }
    Ok(first)
}

/// So that a stray first line is reported as that, and not each object as a bad URL.
fn is_mostly_json(lines: &[Line]) -> bool {
    let is_object = |line: &&Line| line.text.starts_with("{\"") && line.text.ends_with("}\n");
    lines.iter().filter(is_object).count() * 2 > lines.len()
}

fn is_json_array(opening: &str) -> bool {
    opening
        .strip_prefix('[')
        .map(str::trim_start)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['{', '"']))
}

/// Excel's `sep=;` line.
fn declared_separator(line: &Line) -> Option<char> {
    let (name, value) = line.text.trim_start_matches('"').split_once('=')?;
    let separator = value.chars().next().filter(|_| name.eq_ignore_ascii_case("sep"))?;
    value.chars().all(|c| c == separator || c == '"' || c.is_whitespace()).then_some(separator)
}
