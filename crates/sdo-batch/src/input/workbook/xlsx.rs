//! Excel's `.xlsx`: a part for each sheet, which points into shared strings and formats.

use std::collections::HashMap;
use std::mem::take;

use super::Choice;
use super::number::Format;
use super::package::{Attributes, Node, Package, damaged};
use super::sheet::{Room, Sparse, cell, spread};
use crate::Result;
use crate::input::url::has_scheme;

pub(super) const WORKBOOK: &str = "xl/workbook.xml";

/// What a sheet's cells point into.
#[derive(Default)]
struct Shared {
    strings: Vec<String>,
    formats: Vec<Format>,
    is_from_1904: bool,
}

pub(super) fn read(package: &mut Package, room: &mut Room, choice: &mut Choice<'_>) -> Result<()> {
    let (mut shared, mut sheets) = (Shared::default(), Vec::new());
    let targets = relations(package, WORKBOOK)?;
    package.walk(WORKBOOK, |node| {
        match node {
            Node::Open("workbookPr", tag) => {
                shared.is_from_1904 = matches!(tag.get("date1904").as_deref(), Some("1" | "true"));
            }
            Node::Open("sheet", tag) => {
                let target = tag.get("id").and_then(|id| targets.get(&id));
                let target = target.ok_or_else(|| damaged("a sheet is missing"))?;
                let part =
                    target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), String::from);
                let is_hidden = tag.get("state").is_some_and(|state| state != "visible");
                room.take(1, part.len())?;
                sheets.push((tag.get("name").unwrap_or_default(), is_hidden, part));
            }
            _ => {}
        }
        Ok(())
    })?;
    shared.strings = strings(package, room)?;
    shared.formats = formats(package)?;
    for (name, is_hidden, part) in sheets {
        if choice.wants(&name, is_hidden) {
            let rows = rows(package, &part, &shared, room)?;
            choice.offer(spread(name, rows, room)?);
        }
    }
    Ok(())
}

/// The targets that `part` knows by their ids: other parts, or hyperlinks.
fn relations(package: &mut Package, part: &str) -> Result<HashMap<String, String>> {
    let (folder, name) = part.rsplit_once('/').unwrap_or(("", part));
    let mut targets = HashMap::new();
    package.walk(&format!("{folder}/_rels/{name}.rels"), |node| {
        if let Node::Open("Relationship", tag) = node {
            targets.extend(tag.get("Id").zip(tag.get("Target")));
        }
        Ok(())
    })?;
    Ok(targets)
}

/// Gathers a cell's value and formula. Text may come in runs, with a phonetic guide beside them.
#[derive(Default)]
struct Content {
    value: Option<String>,
    formula: String,
    in_value: bool,
    in_formula: bool,
    in_guide: bool,
}

impl Content {
    fn add(&mut self, node: &Node<'_>) {
        match *node {
            Node::Open(name, _) | Node::Close(name) => {
                let opens = matches!(node, Node::Open(..));
                match name {
                    "t" | "v" => self.in_value = opens && !self.in_guide,
                    "f" => self.in_formula = opens,
                    "rPh" => self.in_guide = opens,
                    _ => {}
                }
            }
            Node::Text(text) if self.in_value => self.value.get_or_insert_default().push_str(text),
            Node::Text(text) if self.in_formula => self.formula.push_str(text),
            Node::Text(_) => {}
        }
    }
}

fn strings(package: &mut Package, room: &mut Room) -> Result<Vec<String>> {
    let (mut strings, mut content) = (Vec::new(), Content::default());
    package.walk("xl/sharedStrings.xml", |node| {
        content.add(&node);
        if let Node::Close("si") = node {
            let text = unescape(take(&mut content).value.unwrap_or_default());
            room.take(1, text.len())?;
            strings.push(text);
        }
        Ok(())
    })?;
    Ok(strings)
}

/// The number format of each cell style.
fn formats(package: &mut Package) -> Result<Vec<Format>> {
    let (mut formats, mut custom, mut in_cell_styles) = (Vec::new(), HashMap::new(), false);
    package.walk("xl/styles.xml", |node| {
        match node {
            Node::Open("numFmt", tag) => {
                let format = tag.get("formatCode").map(|code| Format::from_code(&code));
                custom.extend(tag.number("numFmtId").zip(format));
            }
            Node::Open("cellXfs", _) => in_cell_styles = true,
            Node::Close("cellXfs") => in_cell_styles = false,
            Node::Open("xf", tag) if in_cell_styles => {
                let id = tag.number("numFmtId").unwrap_or(0);
                formats.push(custom.get(&id).copied().unwrap_or(Format::built_in(id)));
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(formats)
}

fn rows(
    package: &mut Package,
    part: &str,
    shared: &Shared,
    room: &mut Room,
) -> Result<Vec<(u64, Sparse)>> {
    let links = relations(package, part)?;
    let (mut rows, mut cells, mut content) = (Vec::new(), Sparse::new(), Content::default());
    let (mut line, mut next_column, mut kind, mut style) = (0, 0, None, 0);
    package.walk(part, |node| {
        content.add(&node);
        match node {
            Node::Open("row", tag) => {
                (line, next_column) = (tag.number("r").map_or(line + 1, |it| it as u64), 0);
            }
            Node::Open("c", tag) => {
                let column = tag.get("r").and_then(|name| place(&name)).map(|(_, column)| column);
                next_column = column.unwrap_or(next_column) + 1;
                (kind, style) = (tag.get("t"), tag.number("s").unwrap_or(0));
                content = Content::default();
            }
            Node::Close("c") => {
                let value = content.value.take().map(|it| shared.show(it, kind.as_deref(), style));
                // A formula that gives empty text has been worked out.
                let value =
                    value.transpose()?.or((kind.as_deref() == Some("str")).then(String::new));
                let cell = cell(value.as_deref(), &content.formula);
                if !cell.is_empty() && (value.is_none() || !cell.text.is_empty()) {
                    room.take(1, cell.text.len() + cell.target().len())?;
                    cells.push((next_column.saturating_sub(1), cell));
                }
            }
            Node::Close("row") if !cells.is_empty() => rows.push((line, take(&mut cells))),
            Node::Open("hyperlink", tag) => link(&mut rows, &tag, &links, room)?,
            _ => {}
        }
        Ok(())
    })?;
    Ok(rows)
}

impl Shared {
    fn show(&self, value: String, kind: Option<&str>, style: usize) -> Result<String> {
        Ok(match kind {
            Some("s") => {
                let text =
                    value.trim().parse().ok().and_then(|index: usize| self.strings.get(index));
                text.ok_or_else(|| damaged("a cell's text is missing"))?.clone()
            }
            Some("b") => if value == "0" { "FALSE" } else { "TRUE" }.to_owned(),
            None | Some("n") => {
                let format = self.formats.get(style).copied().unwrap_or_default();
                format.show(&value, self.is_from_1904).unwrap_or(value)
            }
            Some(_) => unescape(value),
        })
    }
}

/// Gives the cells of a range their hyperlink, if it leads to the web.
fn link(
    rows: &mut [(u64, Sparse)],
    tag: &Attributes<'_>,
    links: &HashMap<String, String>,
    room: &mut Room,
) -> Result<()> {
    let target = tag.get("id").and_then(|id| links.get(&id)).filter(|target| has_scheme(target));
    let range = tag.get("ref").unwrap_or_default();
    let (first, last) = range.split_once(':').unwrap_or((&range, &range));
    let (Some(target), Some((top, left)), Some((bottom, right))) =
        (target, place(first), place(last))
    else {
        return Ok(());
    };
    let target =
        tag.get("location").map_or_else(|| target.clone(), |place| format!("{target}#{place}"));
    let start = rows.partition_point(|(line, _)| *line < top);
    for (_, cells) in rows[start..].iter_mut().take_while(|(line, _)| *line <= bottom) {
        // Counted even where it links nothing, which bounds the time that wide ranges take.
        room.take(1, 0)?;
        let start = cells.partition_point(|(column, _)| *column < left);
        for (_, cell) in cells[start..].iter_mut().take_while(|(column, _)| *column <= right) {
            room.take(1, target.len())?;
            cell.link = Some(target.as_str().into());
        }
    }
    Ok(())
}

/// `B7` as line 7 and column 1.
fn place(name: &str) -> Option<(u64, usize)> {
    let (letters, line) = name.split_at(name.find(|c: char| !c.is_ascii_uppercase())?);
    let number =
        letters.bytes().take(5).fold(0, |sum, letter| sum * 26 + usize::from(letter - b'@'));
    Some((line.parse().ok()?, number.checked_sub(1)?))
}

/// A character that XML cannot hold is written as `_x000D_`.
fn unescape(text: String) -> String {
    if !text.contains("_x") {
        return text;
    }
    let (mut plain, mut rest) = (String::new(), text.as_str());
    while let Some((before, after)) = rest.split_once("_x") {
        let digits = after.get(..5).and_then(|code| code.strip_suffix('_'));
        let sign = digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
        plain += before;
        match sign {
            Some(sign) => plain.push(sign),
            None => plain += "_x",
        }
        rest = &after[if sign.is_some() { 5 } else { 0 }..];
    }
    plain + rest
}
