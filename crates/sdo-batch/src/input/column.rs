//! Which column has the URLs.

use super::cell::{is_faulty_url, is_link_heading, is_meant_as_url, is_url_heading};
use super::sample::{Sample, find_heading, numbered};
use super::url::{has_scheme, is_bare, is_image};
use crate::{Error, Result};

const IMAGE_WORDS: [&str; 6] = ["image", "img", "photo", "picture", "thumb", "logo"];

impl Sample {
    /// The `chosen` column, the one headed `URL`, or the only one that holds URLs.
    pub(super) fn url_column(&self, chosen: Option<&str>) -> Result<usize> {
        let widest = self.records.iter().map(|record| record.cells.len()).max().unwrap_or(0);
        if let Some(name) = chosen {
            let exists = find_heading(&self.records, name).is_some()
                || numbered(name).is_some_and(|column| column < widest);
            return exists.then_some(self.anchor).ok_or_else(|| {
                let known = self.describe(0..widest);
                Error::Input(format!("`url_column` {name:?} is none of the columns: {known}"))
            });
        }
        let columns =
            |test: &dyn Fn(usize) -> bool| Vec::from_iter((0..widest).filter(|&it| test(it)));
        let headed =
            columns(&|it| self.heading(it).eq_ignore_ascii_case("url") && self.has_any(it));
        let mut holders = columns(&|it| self.holds_urls(it));
        if holders.is_empty() {
            holders = columns(&|it| self.is_mostly(it, is_bare));
            if holders.iter().any(|&it| is_url_heading(self.heading(it))) {
                holders.retain(|&it| is_url_heading(self.heading(it)));
            }
        }
        match (&headed[..], &holders[..]) {
            (&[column], _) => return Ok(column),
            (_, []) => holders = columns(&|it| it == self.anchor || self.count(it, has_scheme) > 0),
            (_, &[column]) => holders = columns(&|it| it == column || self.rivals(it, column)),
            _ => {}
        }
        match holders[..] {
            [] => Ok(0),
            [column] => Ok(column),
            _ => Err(Error::Input(format!(
                "several columns may hold the URLs: {}; choose one with `url_column`",
                self.describe(holders.into_iter())
            ))),
        }
    }

    /// Whether most of its cells are URLs, or its heading says that they should be.
    pub(super) fn holds_urls(&self, column: usize) -> bool {
        let heading = self.heading(column);
        self.is_mostly(column, has_scheme)
            || is_link_heading(heading) && self.has_any(column)
            || is_url_heading(heading) && self.count(column, has_scheme) > 0
    }

    fn has_any(&self, column: usize) -> bool {
        self.count(column, is_meant_as_url) > 0
    }

    /// Whether `column` may be the one that is meant, and `best` leads only because its links are
    /// sound. A heading such as `Link` settles that, unless the links are images.
    fn rivals(&self, column: usize, best: usize) -> bool {
        let (heading, best_heading) = (self.heading(column), self.heading(best).to_lowercase());
        let is_images = self.is_mostly(best, is_image)
            || IMAGE_WORDS.iter().any(|word| best_heading.contains(word));
        let has_links = self.count(column, has_scheme) > 0
            || self.is_mostly(column, is_faulty_url)
            || is_images && self.is_mostly(column, |it| is_bare(it) || is_path(it));
        let is_headed = is_link_heading(heading)
            || is_url_heading(heading) && (is_images || self.has_any(column));
        (has_links || is_headed) && (is_images || !is_url_heading(self.heading(best)))
    }

    fn describe(&self, columns: impl Iterator<Item = usize>) -> String {
        let name = |column: usize| match self.heading(column) {
            "" => (column + 1).to_string(),
            heading => format!("{:?}", heading.chars().take(40).collect::<String>()),
        };
        columns.take(30).map(name).collect::<Vec<_>>().join(", ")
    }
}

fn is_path(text: &str) -> bool {
    text.contains('/') && text.contains(char::is_lowercase) && !text.contains(' ')
}
