//! OpenDocument's `.ods`: every sheet in one part, with the text that each cell shows.

use std::collections::HashSet;
use std::mem::take;

use super::Choice;
use super::package::{Attributes, Node, Package};
use super::sheet::{Room, Sparse, cell, spread};
use crate::Result;
use crate::input::cell::MOST_CELLS;
use crate::input::url::has_scheme;

pub(super) const CONTENT: &str = "content.xml";

pub(super) fn read(package: &mut Package, room: &mut Room, choice: &mut Choice<'_>) -> Result<()> {
    let (mut style, mut hidden_styles, mut table) = (None, HashSet::new(), None);
    package.walk(CONTENT, |node| {
        match (node, &mut table) {
            (Node::Open("style", tag), None) => style = tag.get("name"),
            (Node::Open("table-properties", tag), None)
                if tag.get("display").as_deref() == Some("false") =>
            {
                hidden_styles.extend(style.take());
            }
            (Node::Open("table", tag), None) => {
                let name = tag.get("name").unwrap_or_default();
                let is_hidden = tag.get("style-name").is_some_and(|it| hidden_styles.contains(&it));
                table = choice.wants(&name, is_hidden).then(|| Table { name, ..Table::default() });
            }
            (Node::Close("table"), _) => {
                if let Some(Table { name, rows, .. }) = table.take() {
                    choice.offer(spread(name, rows, room)?);
                }
            }
            (node, Some(table)) => table.add(node, room)?,
            _ => {}
        }
        Ok(())
    })
}

#[derive(Default)]
struct Table {
    name: String,
    rows: Vec<(u64, Sparse)>,
    /// How many rows are above this one, and how often it repeats.
    above: u64,
    repeats: usize,
    cells: Sparse,
    column: usize,
    content: Content,
}

/// The cell that is being read.
#[derive(Default)]
struct Content {
    repeats: usize,
    text: Option<String>,
    /// Stands in for the text, which some programs leave out.
    value: Option<String>,
    formula: String,
    links: Vec<String>,
    in_paragraph: bool,
    in_comment: bool,
}

impl Table {
    fn add(&mut self, node: Node<'_>, room: &mut Room) -> Result<()> {
        match node {
            Node::Open("table-row", tag) => {
                (self.repeats, self.column) = (tag.number("number-rows-repeated").unwrap_or(1), 0);
            }
            Node::Open("table-cell" | "covered-table-cell", tag) => {
                self.content = Content::new(&tag)
            }
            Node::Close("table-cell" | "covered-table-cell") => self.end_cell(room)?,
            Node::Close("table-row") => self.end_row(room)?,
            node => self.content.add(node, room)?,
        }
        Ok(())
    }

    fn end_cell(&mut self, room: &mut Room) -> Result<()> {
        let Content { repeats, text, value, formula, mut links, .. } = take(&mut self.content);
        let mut cell = cell(text.or(value).as_deref(), &formula);
        links.dedup();
        if !links.is_empty() {
            // Several are refused later, as two URLs in one cell.
            cell.link = Some(links.join(" ").into());
        }
        if !cell.is_empty() {
            let columns = (self.column..).take(repeats.min(MOST_CELLS + 1));
            room.take(repeats.min(MOST_CELLS + 1), cell.text.len() + cell.target().len())?;
            self.cells.extend(columns.map(|column| (column, cell.clone())));
        }
        self.column = self.column.saturating_add(repeats).min(MOST_CELLS);
        Ok(())
    }

    fn end_row(&mut self, room: &mut Room) -> Result<()> {
        let cells = take(&mut self.cells);
        if !cells.is_empty() {
            for (_, cell) in &cells {
                room.take(self.repeats.saturating_sub(1), cell.text.len() + cell.target().len())?;
            }
            self.rows
                .extend((self.above + 1..).take(self.repeats).map(|line| (line, cells.clone())));
        }
        self.above += self.repeats as u64;
        Ok(())
    }
}

impl Content {
    fn new(tag: &Attributes<'_>) -> Self {
        let formula = tag.get("formula").unwrap_or_default();
        Content {
            repeats: tag.number("number-columns-repeated").unwrap_or(1),
            value: ["string-value", "date-value", "value"].iter().find_map(|name| tag.get(name)),
            formula: formula.split_once('=').map_or("", |(_, formula)| formula).to_owned(),
            ..Content::default()
        }
    }

    fn add(&mut self, node: Node<'_>, room: &mut Room) -> Result<()> {
        match node {
            Node::Open("annotation", _) => self.in_comment = true,
            Node::Close("annotation") => self.in_comment = false,
            _ if self.in_comment => {}
            Node::Open("p", _) => {
                self.in_paragraph = true;
                self.write("\n");
            }
            Node::Close("p") => self.in_paragraph = false,
            Node::Open("a", tag) => self.links.extend(tag.get("href").filter(|it| has_scheme(it))),
            Node::Open("s", tag) => {
                let spaces = tag.number("c").unwrap_or(1);
                room.take(1, spaces)?;
                self.write(&" ".repeat(spaces));
            }
            Node::Open("tab", _) => self.write("\t"),
            Node::Open("line-break", _) => self.write("\n"),
            Node::Text(text) => self.write(text),
            _ => {}
        }
        Ok(())
    }

    fn write(&mut self, text: &str) {
        if self.in_paragraph {
            self.text.get_or_insert_default().push_str(text);
        }
    }
}
