//! JSON Lines as rows: a URL, options under any of their spellings, and the user's own cells.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use sdo_ureq::Scrape;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use strsim::jaro_winkler;

use super::Row;
use super::cell::{MOST_CELLS, is_url_heading};
use super::layout::Layout;
use super::lines::{Line, trim};
use super::url::{is_bare, mend_typed};
use crate::{Error, Result};

/// The names that differ from an option's by more than case, `-` and `_`: flags, then ZenRows'.
const OTHER_NAMES: [(&str, &str); 15] = [
    ("super", "super_proxy"),
    ("data-json", "json"),
    ("header", "headers"),
    ("param", "extra_params"),
    ("input", "input"),
    ("js_render", "render"),
    ("premium_proxy", "super_proxy"),
    ("proxy_country", "geo_code"),
    ("wait", "custom_wait"),
    ("wait_for", "wait_selector"),
    ("custom_params", "extra_params"),
    ("json_response", "return_json"),
    ("original_status", "transparent_response"),
    ("screenshot_fullpage", "full_screenshot"),
    ("screenshot_selector", "particular_screenshot"),
];

pub(super) struct JsonLines {
    pub(super) layout: Layout,
    /// The keys under `input`, as they first appear.
    pub(super) names: Vec<String>,
    columns: HashMap<String, usize>,
    /// By its folded spelling: a name as it is suggested, and the option that it stands for.
    spellings: BTreeMap<String, (String, String)>,
    /// An option's default tells its type.
    defaults: Value,
}

impl JsonLines {
    pub(super) fn new() -> Self {
        let defaults = serde_json::to_value(Scrape::default()).unwrap_or_default();
        let own = defaults.as_object().into_iter().flatten().map(|(name, _)| (&**name, &**name));
        let spellings = (own.chain(OTHER_NAMES))
            .map(|(name, option)| (fold(name), (name.to_owned(), option.to_owned())))
            .collect();
        let (names, columns) = Default::default();
        JsonLines { layout: Layout::default(), names, columns, spellings, defaults }
    }

    /// `None` for an empty line or a comment.
    pub(super) fn row(&mut self, line: &Line) -> Result<Option<Row>> {
        let text = trim(&line.text);
        if line.is_blank() || is_comment(text) {
            return Ok(None);
        }
        let mut row = Row { line: line.number, ..Row::default() };
        match serde_json::from_str(text) {
            Ok(fields) => {
                self.fill(&mut row, fields).map_err(|why| Error::at_line(line.number, why))?
            }
            // The line is not kept as the URL, since it may hold a password.
            Err(why) => {
                let why = why.to_string().replace(" at line 1 column ", " at column ");
                row.fault = Some(format!("the line is not one JSON object: {why}"));
            }
        }
        Ok(Some(row))
    }

    fn fill(&mut self, row: &mut Row, Fields(fields): Fields<'_>) -> Result<(), String> {
        let mut options = BTreeMap::new();
        for (name, value) in fields.iter().filter(|(_, value)| value.get() != "null") {
            let (_, option) = self.spellings.get(&fold(name)).ok_or_else(|| self.unknown(name))?;
            if options.insert(option.clone(), self.typed(option, value)).is_some() {
                return Err(format!("{name:?} gives {option:?} a second time"));
            }
        }
        if let Some(input) = options.remove("input") {
            let cells = serde_json::from_str(input.get());
            row.cells = self.cells(cells.map_err(|_| "\"input\" is not an object of cells")?)?;
        }
        row.url =
            options.remove("url").map(|url| trim(&text_of(&url)).to_owned()).unwrap_or_default();
        self.layout.adds_scheme |= is_bare(&row.url);
        match mend_typed(&row.url) {
            Ok(url) => row.url = url,
            Err(fault) => row.fault = Some(fault),
        }
        if !options.is_empty() {
            row.config = Some(serde_json::to_string(&options).map_err(|why| why.to_string())?);
        }
        Ok(())
    }

    /// In a query and on the command line every value is text, and a session's id is a number.
    fn typed(&self, option: &str, value: &RawValue) -> Box<RawValue> {
        let retyped = match &self.defaults[option] {
            Value::String(_) if value.get().parse::<u64>().is_ok() => {
                to_raw_value(value.get()).ok()
            }
            Value::Bool(_) | Value::Number(_) | Value::Array(_) => {
                RawValue::from_string(text_of(value)).ok()
            }
            _ if option == "block_resources" => RawValue::from_string(text_of(value)).ok(),
            _ => None,
        };
        retyped.unwrap_or_else(|| value.to_owned())
    }

    fn cells(&mut self, Fields(fields): Fields<'_>) -> Result<Vec<String>, String> {
        let mut cells = Vec::new();
        for (name, value) in fields {
            let column = *self.columns.entry(name).or_insert_with_key(|name| {
                self.names.push(name.clone());
                self.names.len() - 1
            });
            if column >= MOST_CELLS {
                return Err(format!("the lines have more than {MOST_CELLS} names under \"input\""));
            }
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text_of(value);
        }
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Ok(cells)
    }

    fn unknown(&self, name: &str) -> String {
        let name: String = name.chars().take(60).collect();
        let folded = fold(&name);
        let likenesses = (self.spellings.iter())
            .map(|(known, (shown, _))| (jaro_winkler(&folded, known), shown));
        let advice = match likenesses.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((0.8.., known)) => format!("did you mean {known:?}? Cells"),
            _ if is_url_heading(&name) => "did you mean \"url\"? Cells".into(),
            _ => "cells".into(),
        };
        format!("unknown field {name:?}; {advice} of your own go under \"input\"")
    }
}

fn is_comment(line: &str) -> bool {
    line.starts_with('#') || line.starts_with("//")
}

/// What `geo_code`, `--geo-code` and `geoCode` have in common.
fn fold(name: &str) -> String {
    name.trim().chars().filter(|c| !matches!(c, '-' | '_')).flat_map(char::to_lowercase).collect()
}

/// A string's text, nothing for null, and any other value as it is written.
fn text_of(value: &RawValue) -> String {
    let text = serde_json::from_str::<Option<String>>(value.get());
    text.map_or_else(|_| value.get().to_owned(), Option::unwrap_or_default)
}

/// An object's fields in their order, with those that repeat.
struct Fields<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}

/// Whether the first lines are JSON Lines. JSON of another shape is an error.
pub(super) fn is_json_lines(lines: &[Line]) -> Result<bool> {
    let opening = lines.first().map_or("", |line| trim(&line.text));
    let rest_of_array = opening.strip_prefix('[').map(str::trim_start);
    let is_array =
        rest_of_array.is_some_and(|rest| rest.is_empty() || rest.starts_with(['{', '"']));
    if is_array || opening == "{" {
        let shape = if is_array { "a JSON array" } else { "JSON spread over lines" };
        return Err(Error::Input(format!(
            "the input is {shape}; JSON Lines has one object on each line"
        )));
    }
    // So that a stray first line is reported as that, and not each object as a bad URL.
    let texts = lines.iter().map(|line| trim(&line.text));
    let texts: Vec<_> = texts.filter(|text| !text.is_empty() && !is_comment(text)).collect();
    let objects = texts.iter().filter(|text| text.starts_with("{\"") && text.ends_with('}'));
    Ok(opening.starts_with('{') || objects.count() * 2 > texts.len())
}
