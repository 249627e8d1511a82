//! Records as JSON Lines and as CSV.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};

use super::Export;
use crate::{Error, Result};

#[derive(Serialize)]
struct Line<'a> {
    url: &'a str,
    state: &'a str,
    status: Option<u16>,
    cost: Option<u64>,
    error: Option<&'a str>,
    #[serde(serialize_with = "object")]
    input: &'a [(String, String)],
    #[serde(serialize_with = "object")]
    fields: &'a [(String, Option<String>)],
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<Option<&'a str>>,
}

fn object<S: Serializer>(pairs: &[(String, impl Serialize)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

pub(super) fn write_json_lines(export: &Export, writer: impl Write) -> Result<()> {
    let mut writer = BufWriter::new(writer);
    export.for_each(|record| {
        let line = Line {
            url: &record.url,
            state: record.state.as_str(),
            status: record.status,
            cost: record.cost,
            error: record.error.as_deref(),
            input: &record.input,
            fields: &record.fields,
            file: export.folder.is_some().then_some(record.file.as_deref()),
        };
        serde_json::to_writer(&mut writer, &line).map_err(io::Error::from)?;
        writer.write_all(b"\n").map_err(Error::Io)
    })?;
    Ok(writer.flush()?)
}

pub(super) fn write_csv(export: &Export, mut writer: impl Write) -> Result<()> {
    // Without it, Excel reads UTF-8 in the system's own encoding.
    writer.write_all("\u{feff}".as_bytes())?;
    let mut table = csv::Writer::from_writer(writer);
    write_row(&mut table, headings(export).iter().map(String::as_str))?;
    export.for_each(|record| {
        let status = record.status.map(|status| status.to_string());
        let cost = record.cost.map(|cost| cost.to_string());
        let outcome = [&status, &cost, &record.error].map(Option::as_deref);
        let cells = ([Some(record.url.as_str()), Some(record.state.as_str())].into_iter())
            .chain(outcome)
            .chain(export.folder.is_some().then_some(record.file.as_deref()))
            .chain(record.input.iter().map(|(_, cell)| Some(cell.as_str())))
            .chain(record.fields.iter().map(|(_, value)| value.as_deref()));
        write_row(&mut table, cells.map(Option::unwrap_or_default))
    })?;
    Ok(table.flush()?)
}

fn write_row<'a>(
    table: &mut csv::Writer<impl Write>,
    cells: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let cells = cells.map(|cell| match is_formula(cell) {
        true => Cow::Owned(format!("'{cell}").into_bytes()),
        false => Cow::Borrowed(cell.as_bytes()),
    });
    table.write_record(cells).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(why) => why.into(),
        other => io::Error::other(format!("{other:?}")).into(),
    })
}

/// All differ. Of two that clash, the input's gives way to a field, and both to our own.
fn headings(export: &Export) -> Vec<String> {
    let own = ["url", "state", "status", "cost", "error"].into_iter();
    let own = own.chain(export.folder.is_some().then_some("file"));
    let mut taken = HashSet::new();
    let mut claim = |prefix: &str, name: &str| {
        let mut name = name.to_owned();
        while !taken.insert(name.clone()) {
            name.insert_str(0, prefix);
        }
        name
    };
    let own: Vec<_> = own.map(|name| claim("", name)).collect();
    let fields: Vec<_> = export.selectors.iter().map(|(name, _)| claim("fields.", name)).collect();
    let input: Vec<_> = export.columns.iter().map(|(_, name)| claim("input.", name)).collect();
    [own, input, fields].concat()
}

/// A negative number is not one, and stays a number.
fn is_formula(cell: &str) -> bool {
    let is_negative_number = cell.strip_prefix('-').is_some_and(|digits| {
        digits.starts_with(|c: char| c.is_ascii_digit())
            && digits.chars().all(|c| c.is_ascii_digit() || c == '.' || c == ',')
    });
    let start = cell.trim_start_matches(|c: char| c.is_whitespace() || c.is_control());
    start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_negative_number
}
