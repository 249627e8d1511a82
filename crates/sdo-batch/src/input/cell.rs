//! The rows of a table, and what their cells hold: a URL, a heading, or the rest of a URL.

use super::url::{has_scheme, is_bare, is_file_name};

/// As many as a spreadsheet has.
pub(super) const MOST_CELLS: usize = 16_384;

/// The last word of a heading for URLs.
const LINK_WORDS: [&str; 6] = ["url", "urls", "uri", "link", "links", "href"];
/// These head other things too: a page's number, a street address.
const PLACE_WORDS: [&str; 5] = ["page", "homepage", "website", "site", "address"];

static EMPTY: Cell = Cell { text: String::new(), link: None, touches_next: false };

#[derive(Debug, Clone, Default)]
pub(super) struct Cell {
    /// Trimmed.
    pub(super) text: String,
    /// In a workbook, where a click on the cell leads.
    pub(super) link: Option<Box<str>>,
    /// Whether only the separator, and no quote or space, stands between it and the next cell.
    pub(super) touches_next: bool,
}

impl Cell {
    /// What would be fetched.
    pub(super) fn target(&self) -> &str {
        self.link.as_deref().filter(|_| !has_scheme(&self.text)).unwrap_or(&self.text)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.target().is_empty()
    }
}

/// One row that is not empty.
#[derive(Debug, Clone)]
pub(super) struct Record {
    pub(super) line: u64,
    pub(super) cells: Vec<Cell>,
}

impl Record {
    pub(super) fn cell(&self, column: usize) -> &Cell {
        self.cells.get(column).unwrap_or(&EMPTY)
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.text.as_str())
    }

    /// The number of cells, without the empty ones at the end.
    pub(super) fn reach(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// A URL with a mistyped scheme, with words before it, or without its host.
pub(super) fn is_faulty_url(text: &str) -> bool {
    let is_one_word = !text.contains(char::is_whitespace);
    text.contains("://")
        || is_one_word && (text.starts_with('/') || text.contains(":/") || text.contains("//"))
}

pub(super) fn is_meant_as_url(text: &str) -> bool {
    has_scheme(text) || is_bare(text) || is_faulty_url(text)
}

/// `URL`, `Product link`, `imageUrl`.
pub(super) fn is_link_heading(text: &str) -> bool {
    ends_in(text, &LINK_WORDS)
}

/// Those, and also `Product page` or `Website`.
pub(super) fn is_url_heading(text: &str) -> bool {
    ends_in(text, &LINK_WORDS) || ends_in(text, &PLACE_WORDS)
}

fn ends_in(text: &str, words: &[&str]) -> bool {
    let last = text.split(|c: char| !c.is_alphabetic()).rfind(|word| !word.is_empty());
    let last = last.unwrap_or_default();
    let hump = last.trim_end_matches(char::is_lowercase).trim_end_matches(char::is_uppercase).len();
    let is_known = |word: &str| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    (is_known(last) || is_known(&last[hump..])) && !is_faulty_url(text) && !text.starts_with("www.")
}

/// A number that is no year or date, since those are common headings.
pub(super) fn is_amount(text: &str) -> bool {
    let is_year = |part: &str| part.len() == 4 && ("1900".."2100").contains(&part);
    text.contains(char::is_numeric)
        && !text.contains(char::is_alphabetic)
        && !text.split(|c: char| !c.is_numeric()).any(is_year)
}

/// What a spreadsheet shows for a formula that failed: `#N/A`, `#REF!`.
pub(super) fn is_formula_error(text: &str) -> bool {
    let is_shouted = |name: &str| name.chars().all(|c| c.is_uppercase() || "/0".contains(c));
    let name = text.strip_prefix('#').and_then(|rest| rest.strip_suffix(['!', '?']));
    text == "#N/A" || name.is_some_and(is_shouted)
}

/// Whether what follows a comma, or another separator, is the rest of the URL before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Continues {
    No,
    Perhaps,
    Yes,
}

pub(super) fn continues(url: &str, rest: &str) -> Continues {
    if rest.starts_with(char::is_whitespace) || has_scheme(rest) {
        return Continues::No;
    }
    let is_one_word = !rest.contains(char::is_whitespace);
    // Neither `n/a` nor a date.
    let is_path = rest.contains('/') && rest.matches(char::is_alphabetic).count() > 2;
    let has_signs = rest.starts_with('_') || rest.contains(['=', '&']) || is_path;
    if is_one_word && has_signs || is_file_name(rest) {
        return Continues::Yes;
    }
    // A query or a place on a map may list values, which are then of one kind.
    let is_border = |c: char| !(c.is_alphanumeric() || c == '.' || c == '-');
    let before = url.rsplit(is_border).next().unwrap_or_default();
    let after = rest.split(is_border).next().unwrap_or_default();
    let both = |test: fn(&str) -> bool| test(before) && test(after);
    if !is_one_word || !url.contains(['?', '@']) {
        Continues::No
    } else if both(|it| it.parse::<i64>().is_ok())
        || both(|it| it.contains('.') && it.parse::<f64>().is_ok())
    {
        Continues::Yes
    } else if both(|it| it.starts_with(char::is_lowercase))
        || both(|it| it.starts_with(char::is_uppercase))
    {
        Continues::Perhaps
    } else {
        Continues::No
    }
}
