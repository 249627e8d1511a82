//! One sheet of an `.xlsx` or `.ods` workbook, as records.
//!
//! Both are XML in a zip file. The crates that read them whole turn on a second gzip backend, which
//! would then slow down every page.

mod number;
mod ods;
mod package;
mod sheet;
mod xlsx;

use std::io::Read;

use self::package::Package;
use self::sheet::{Room, Sheet};
use super::sample::{Sample, numbered};
use super::url::{has_scheme, is_bare};
use crate::{Error, Result};

/// The sheet that is `wanted`, or else the first with URLs that is not hidden.
pub(super) fn read(reader: impl Read, wanted: Option<&str>, column: Option<&str>) -> Result<Sheet> {
    let mut package = Package::open(reader)?;
    let mut choice = Choice { wanted, column, names: Vec::new(), best: None };
    let room = &mut Room::default();
    if package.has(xlsx::WORKBOOK) {
        xlsx::read(&mut package, room, &mut choice)?;
    } else if package.has(ods::CONTENT) {
        ods::read(&mut package, room, &mut choice)?;
    } else {
        let cause = "the input is a zip file, and no .xlsx or .ods workbook; unpack it, or save the sheet as CSV";
        return Err(Error::Input(cause.into()));
    }
    let names = &choice.names[..choice.names.len().min(30)];
    choice.best.map(|(_, sheet)| sheet).ok_or_else(|| {
        Error::Input(match wanted {
            Some(wanted) => format!("`sheet` {wanted:?} is none of the sheets: {names:?}"),
            None => format!("no sheet in sight holds URLs; the sheets are {names:?}"),
        })
    })
}

/// Is told of each sheet in turn, and keeps the best.
struct Choice<'a> {
    wanted: Option<&'a str>,
    column: Option<&'a str>,
    names: Vec<String>,
    best: Option<(Fit, Sheet)>,
}

#[derive(PartialEq, PartialOrd)]
enum Fit {
    /// It has the wanted number, or a stray URL as a cover sheet may.
    Weak,
    Good,
}

impl Choice<'_> {
    /// Whether the next sheet is worth reading.
    fn wants(&mut self, name: &str, is_hidden: bool) -> bool {
        self.names.push(name.to_owned());
        match self.wanted {
            _ if self.is_made() => false,
            Some(wanted) => is_same(wanted, name) || numbered(wanted) == Some(self.names.len() - 1),
            None => !is_hidden,
        }
    }

    fn is_made(&self) -> bool {
        matches!(self.best, Some((Fit::Good, _)))
    }

    fn offer(&mut self, sheet: Sheet) {
        let fit = match self.wanted {
            Some(wanted) if is_same(wanted, &sheet.name) => Fit::Good,
            Some(_) => Fit::Weak,
            None => {
                let sample = Sample::new(sheet.first_rows(), self.column);
                let column = sample.anchor;
                let has_column = self.column.is_none() || sample.url_column(self.column).is_ok();
                match sample.holds_urls(column) || sample.is_mostly(column, is_bare) {
                    true if has_column => Fit::Good,
                    _ if sample.count(column, has_scheme) > 0 => Fit::Weak,
                    _ => return,
                }
            }
        };
        if self.best.as_ref().is_none_or(|(best, _)| fit > *best) {
            self.best = Some((fit, sheet));
        }
    }
}

fn is_same(wanted: &str, name: &str) -> bool {
    wanted.trim().to_lowercase() == name.trim().to_lowercase()
}
