//! Records as JSON Lines and as CSV. It knows no store.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};

use super::formula::is_formula;
use super::record::Record;

/// How an [`Export`](super::Export) is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A JSON object on each line.
    JsonLines,
    /// A table that is safe to open in a spreadsheet: UTF-8 with a BOM, and a `'` before each cell
    /// that would be taken for a formula. A list is written as JSON.
    Csv,
}

/// What every line of one export has.
pub(super) struct Columns<'a> {
    pub(super) input: Vec<&'a str>,
    pub(super) fields: Vec<&'a str>,
    pub(super) has_file: bool,
    pub(super) has_previous: bool,
    pub(super) is_crawl: bool,
}

pub(super) struct Writer<W: Write> {
    output: Output<W>,
    has_file: bool,
    has_previous: bool,
    is_crawl: bool,
}

enum Output<W: Write> {
    JsonLines(BufWriter<W>),
    Csv(Box<csv::Writer<W>>),
}

impl<W: Write> Writer<W> {
    pub(super) fn start(format: Format, columns: &Columns<'_>, mut to: W) -> io::Result<Self> {
        let output = match format {
            Format::JsonLines => Output::JsonLines(BufWriter::new(to)),
            Format::Csv => {
                // Without it, Excel reads UTF-8 in the system's own encoding.
                to.write_all("\u{feff}".as_bytes())?;
                let mut table = csv::Writer::from_writer(to);
                write_row(&mut table, headings(columns).into_iter().map(Cow::Owned))?;
                Output::Csv(table.into())
            }
        };
        Ok(Writer {
            output,
            has_file: columns.has_file,
            has_previous: columns.has_previous,
            is_crawl: columns.is_crawl,
        })
    }

    pub(super) fn write(&mut self, record: &Record) -> io::Result<()> {
        let file = self.has_file.then_some(record.file.as_deref());
        let fetched_at = record.fetched_at.as_ref().map(|time| time.as_str());
        match &mut self.output {
            Output::JsonLines(to) => {
                let line = Line {
                    url: &record.url,
                    state: record.state.as_str(),
                    status: record.status,
                    cost: record.cost,
                    error: record.error.as_deref(),
                    input: &record.input,
                    fields: &record.fields,
                    previous: self.has_previous.then_some(record.previous.as_ref()),
                    fetched_at,
                    final_url: record.final_url.as_deref(),
                    route: record.route.as_deref(),
                    options: serde_json::from_str(record.options.as_deref().unwrap_or("{}"))?,
                    depth: self.is_crawl.then_some(record.depth),
                    linked_from: self.is_crawl.then_some(record.linked_from.as_deref()),
                    file,
                };
                serde_json::to_writer(&mut *to, &line)?;
                to.write_all(b"\n")
            }
            Output::Csv(table) => {
                let status = record.status.map(|status| status.to_string());
                let cost = record.cost.map(|cost| cost.to_string());
                let previous = record.fields.iter().filter(|_| self.has_previous);
                let previous =
                    previous.map(|(name, _)| record.previous.as_ref()?.get(name)?.to_cell());
                let about_page =
                    [&record.final_url, &record.route, &record.options].map(Option::as_deref);
                let depth = record.depth.map(|depth| depth.to_string());
                let about_link = [&depth, &record.linked_from].map(Option::as_deref);
                let cells = ([Some(record.url.as_str()), Some(record.state.as_str())].into_iter())
                    .chain([&status, &cost, &record.error].map(Option::as_deref))
                    .chain(file)
                    .chain(record.input.iter().map(|(_, cell)| Some(cell.as_str())))
                    .map(|cell| cell.map(Cow::Borrowed))
                    .chain(record.fields.iter().map(|(_, value)| value.to_cell()))
                    .chain(previous)
                    .chain(
                        [fetched_at]
                            .into_iter()
                            .chain(about_page)
                            .chain(about_link.into_iter().filter(|_| self.is_crawl))
                            .map(|cell| cell.map(Cow::Borrowed)),
                    );
                write_row(table, cells.map(Option::unwrap_or_default))
            }
        }
    }

    pub(super) fn finish(self) -> io::Result<()> {
        match self.output {
            Output::JsonLines(mut to) => to.flush(),
            Output::Csv(mut table) => table.flush(),
        }
    }
}

#[derive(Serialize)]
struct Line<'a> {
    url: &'a str,
    state: &'a str,
    status: Option<u16>,
    cost: Option<u64>,
    error: Option<&'a str>,
    #[serde(serialize_with = "object")]
    input: &'a [(String, String)],
    fields: &'a sdo_extract::Record,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous: Option<Option<&'a sdo_extract::Record>>,
    fetched_at: Option<&'a str>,
    final_url: Option<&'a str>,
    route: Option<&'a str>,
    options: &'a serde_json::value::RawValue,
    #[serde(skip_serializing_if = "Option::is_none")]
    depth: Option<Option<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    linked_from: Option<Option<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<Option<&'a str>>,
}

fn object<S: Serializer>(pairs: &[(String, String)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

fn write_row<'a>(
    table: &mut csv::Writer<impl Write>,
    cells: impl Iterator<Item = Cow<'a, str>>,
) -> io::Result<()> {
    let cells = cells.map(|cell| match cell {
        _ if is_formula(&cell) => Cow::Owned(format!("'{cell}").into_bytes()),
        Cow::Owned(cell) => Cow::Owned(cell.into_bytes()),
        Cow::Borrowed(cell) => Cow::Borrowed(cell.as_bytes()),
    });
    table.write_record(cells).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(why) => why,
        other => io::Error::other(format!("{other:?}")),
    })
}

/// All differ. Of two that clash, the input's gives way to a field, and both to our first
/// columns. The last columns give way to all.
fn headings(columns: &Columns<'_>) -> Vec<String> {
    let own = ["url", "state", "status", "cost", "error"].into_iter();
    let own = own.chain(columns.has_file.then_some("file"));
    let mut taken = HashSet::new();
    let mut claim = |prefix: &str, name: &str| {
        let mut name = name.to_owned();
        while !taken.insert(name.clone()) {
            name.insert_str(0, prefix);
        }
        name
    };
    let own: Vec<_> = own.map(|name| claim("", name)).collect();
    let fields: Vec<_> = columns.fields.iter().map(|name| claim("fields.", name)).collect();
    let input: Vec<_> = columns.input.iter().map(|name| claim("input.", name)).collect();
    let previous = columns.fields.iter().filter(|_| columns.has_previous);
    let previous: Vec<_> =
        previous.map(|name| claim("previous.", &format!("previous.{name}"))).collect();
    let about_page =
        ["fetched_at", "final_url", "route", "options"].map(|name| claim("page.", name));
    let about_link = ["depth", "linked_from"].into_iter().filter(|_| columns.is_crawl);
    let about_link = about_link.map(|name| claim("page.", name)).collect();
    [own, input, fields, previous, about_page.into(), about_link].concat()
}
