//! Reading a list of URLs, a table, a workbook or JSON Lines.
//!
//! The first 500 rows decide the layout. Text is a table if a separator parts its header or most of
//! its lines, and otherwise a list. The header is the row above the first URL that best could be
//! one, and only rows above a header are passed over. The URL column is the one headed `URL`, or
//! the only one that holds URLs. Whatever could be read in two ways is refused, never guessed: a
//! doubt about the file is an error, and a doubt about one row is that row's fault.
//!
//! ```text
//!   lines --- json ------------------------------------------------.
//!     '------ separator --- records --.                            +--- Row
//!   workbook -------------------------+--- sample, column --- table
//! ```

mod cell;
mod column;
mod json;
mod layout;
mod lines;
mod records;
mod sample;
mod separator;
mod table;
mod url;
mod workbook;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::{fmt, iter, vec};

use encoding_rs::{Encoding, UTF_8};

use self::cell::Record;
use self::json::{JsonLines, is_json_lines};
use self::layout::Kind;
pub use self::layout::Layout;
use self::lines::{Line, Lines, unreadable};
use self::records::{Hint, Split, Splitter};
use self::sample::{SAMPLE_ROWS, Sample};
use self::table::Table;
pub(crate) use self::url::mend_typed;
use crate::{Error, Result};

/// Long lines end the sample early.
const SAMPLE_BYTES: usize = 256 << 10;

/// How a zip file starts, and so a workbook.
const ZIP: &[u8] = b"PK\x03\x04";

/// A list of URLs, a CSV or TSV table, an `.xlsx` or `.ods` workbook, or JSON Lines of options.
/// Its content tells which.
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
    sheet: Option<String>,
}

/// One row of an [`Input`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// The line on which it starts, from 1.
    pub line: u64,
    /// The URL, with its spaces and backslashes mended. With a `fault`, what the cell says.
    pub url: String,
    /// A JSON line's own options, as an object with the field names of [`Scrape`](sdo_ureq::Scrape).
    pub config: Option<String>,
    /// The other cells, in the order of [`Rows::columns`], without the empty ones at the end.
    pub cells: Vec<String>,
    /// Why the row has no usable URL.
    pub fault: Option<String>,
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
            Some("csv" | "tsv") => Hint::Table,
            _ => Hint::None,
        };
        Ok(Input { hint, ..Input::new(file) })
    }
}

impl<R: Read> Input<R> {
    /// Whatever `reader` gives. It is read once, and needs no buffer.
    pub fn new(reader: R) -> Self {
        Input {
            reader,
            hint: Hint::None,
            url_column: None,
            encoding: None,
            separator: None,
            sheet: None,
        }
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

    /// Chooses a workbook's sheet, by its name or by its number from 1. The default is the first
    /// with URLs.
    pub fn sheet(mut self, sheet: impl Into<String>) -> Self {
        self.sheet = Some(sheet.into());
        self
    }

    /// Finds the layout from the first lines, and gives the rows.
    pub fn rows(mut self) -> Result<Rows<R>> {
        let mut start = Vec::new();
        self.reader.by_ref().take(ZIP.len() as u64).read_to_end(&mut start).map_err(unreadable)?;
        let (is_workbook, column) = (start == ZIP, self.url_column.as_deref());
        let reader = Cursor::new(start).chain(self.reader);
        if is_workbook {
            let sheet = workbook::read(reader, self.sheet.as_deref(), column)?;
            let sample = Sample::new(sheet.first_rows(), column);
            let table = Table::new(&sample, Split::Never, Kind::Sheet(sheet.name), column)?;
            return Ok(Rows {
                source: Source::Sheet(sheet.records.into_iter(), table),
                failed: false,
            });
        }
        if self.sheet.is_some() {
            return Err(Error::Input("`sheet` is for a workbook, and the input is not one".into()));
        }
        let mut lines = Lines::new(reader, self.encoding.as_deref().map_or(Ok(UTF_8), encoding)?);
        let mut first = first_lines(&mut lines)?;
        let rewound = |first: Vec<Line>| first.into_iter().map(Ok as _).chain(lines);
        if is_json_lines(&first)? {
            return Ok(Rows {
                source: Source::Json(rewound(first), JsonLines::new()),
                failed: false,
            });
        }
        let declared = first.first().and_then(declared_separator);
        first.drain(..usize::from(declared.is_some()));
        let split = match self.separator.or(declared.map(Some)) {
            Some(Some(separator)) => Split::At(ascii(separator)?),
            Some(None) => Split::Never,
            None => Split::find(&first, column, self.hint),
        };
        let kind = if let Split::At(sign) = split { Kind::Table(sign.into()) } else { Kind::List };
        let table = Table::new(&split.sample(&first, column), split, kind, column)?;
        let source = Source::Text(rewound(first), Box::new(Splitter::new(split)), table);
        Ok(Rows { source, failed: false })
    }
}

/// The lines of the sample, and then the rest.
type AllLines<R> = iter::Chain<
    iter::Map<vec::IntoIter<Line>, fn(Line) -> Result<Line>>,
    Lines<io::Chain<Cursor<Vec<u8>>, R>>,
>;

/// The rows of an [`Input`] that are not empty. It ends at its first error.
pub struct Rows<R> {
    source: Source<R>,
    failed: bool,
}

enum Source<R> {
    Json(AllLines<R>, JsonLines),
    Text(AllLines<R>, Box<Splitter>, Table),
    Sheet(vec::IntoIter<Record>, Table),
}

impl<R> Rows<R> {
    /// How the input was understood, as far as it has been read.
    pub fn layout(&self) -> &Layout {
        match &self.source {
            Source::Json(_, json) => &json.layout,
            Source::Text(.., table) | Source::Sheet(_, table) => &table.layout,
        }
    }

    /// The names of the other columns, as far as the rows so far reach. All differ: an empty
    /// heading becomes `column 3`, and a repeated one gets its number, `Price (4)`.
    pub fn columns(&self) -> &[String] {
        match &self.source {
            Source::Json(_, json) => &json.names,
            Source::Text(.., table) | Source::Sheet(_, table) => &table.names,
        }
    }

    /// Whether the user gave this one of [`columns`](Rows::columns) its name.
    pub(crate) fn is_headed(&self, column: usize) -> bool {
        match &self.source {
            Source::Json(_, json) => column < json.names.len(),
            Source::Text(.., table) | Source::Sheet(_, table) => {
                table.headed.get(column) == Some(&true)
            }
        }
    }
}

impl<R: Read> Rows<R> {
    fn read_row(&mut self) -> Result<Option<Row>> {
        match &mut self.source {
            Source::Json(lines, json) => {
                lines.find_map(|line| line.and_then(|line| json.row(&line)).transpose()).transpose()
            }
            Source::Text(lines, splitter, table) => {
                iter::from_fn(|| splitter.next(lines).transpose())
                    .find_map(|record| record.map(|record| table.row(record)).transpose())
                    .transpose()
            }
            Source::Sheet(records, table) => Ok(records.find_map(|record| table.row(record))),
        }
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
        f.debug_tuple("Rows").field(self.layout()).finish()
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
    while filled < SAMPLE_ROWS && (bytes < SAMPLE_BYTES || filled < 5 && first.len() < SAMPLE_ROWS)
    {
        let Some(line) = lines.next().transpose()? else { break };
        filled += usize::from(!line.is_blank());
        if filled > 0 {
            bytes += line.text.len();
            first.push(line);
        }
    }
    Ok(first)
}

/// Excel's `sep=;` line.
fn declared_separator(line: &Line) -> Option<char> {
    let (name, value) = line.text.trim_start_matches('"').split_once('=')?;
    let separator = value.chars().next().filter(|_| name.eq_ignore_ascii_case("sep"))?;
    value.chars().all(|c| c == separator || c == '"' || c.is_whitespace()).then_some(separator)
}
