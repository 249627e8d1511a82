//! The whole input, checked and set aside before anything is spent.
//!
//! It goes to a database of its own, which SQLite keeps in an unnamed temporary file. Memory stays
//! flat, stdin is read once, and the store never sees a row's headers, cookies or body.

use std::io::Read;

use rusqlite::{Connection, params};
use sdo_proto::{ConfigKind, ErrorKind};
use sha2::{Digest, Sha256};

use super::template::Template;
use crate::engine::Engine;
use crate::input::{Row, Rows};
use crate::target::absorb;
use crate::{Error, Result};

/// How many faulty rows one error lists.
const MOST_FAULTS_SHOWN: usize = 10;

pub(super) struct Stage {
    db: Connection,
    /// Each kept column's place in a row's cells, and its name.
    pub(super) columns: Vec<(usize, String)>,
    /// Of all that the store would be told, so that an unchanged input need not be written again.
    pub(super) digest: Vec<u8>,
    pub(super) has_own_options: bool,
}

/// A row that has been checked.
pub(super) struct Staged {
    pub(super) position: i64,
    pub(super) url: String,
    pub(super) config: Option<String>,
    /// As the store keeps them: a JSON array, with the tokens masked.
    pub(super) cells: String,
    pub(super) fault: Option<String>,
}

/// What rows are checked against.
pub(crate) struct Checker<'a> {
    pub(super) engine: &'a Engine,
    pub(super) template: &'a Template,
    pub(super) skips_invalid: bool,
}

/// Why a row cannot be sent.
enum Fault {
    Url(String),
    Options(String),
}

impl Checker<'_> {
    pub(super) fn stage_input(&self, rows: &mut Rows<impl Read>) -> Result<Stage> {
        let mut filled = Vec::new();
        let mut stage = self.stage(rows.by_ref().inspect(|row| {
            let cells = row.as_ref().map_or(&[][..], |row| &row.cells);
            filled.resize(filled.len().max(cells.len()), false);
            filled.iter_mut().zip(cells).for_each(|(seen, cell)| *seen |= !cell.is_empty());
        }))?;
        stage.columns = (rows.columns().iter().enumerate())
            .filter(|&(column, _)| rows.is_headed(column) || filled.get(column) == Some(&true))
            .map(|(column, name)| (column, self.engine.services.mask(name)))
            .collect();
        Ok(stage)
    }

    pub(super) fn stage(&self, rows: impl Iterator<Item = Result<Row>>) -> Result<Stage> {
        let services = &self.engine.services;
        let db = Connection::open("")?;
        db.execute_batch(
            "PRAGMA journal_mode = OFF;
             CREATE TABLE staged (position INTEGER PRIMARY KEY, url, config, cells, fault);
             BEGIN",
        )?;
        let mut insert = db.prepare("INSERT INTO staged VALUES (NULL, ?, ?, ?, ?)")?;
        let (mut digest, mut faults, mut usable) = (Sha256::new(), Faults::default(), 0_u64);
        let mut has_own_options = false;
        absorb(&mut digest, &self.template.digest(self.engine.sandbox));
        for row in rows {
            let row = row?;
            let fault = match self.fault(&row) {
                None => None,
                Some(Fault::Url(cause)) if self.skips_invalid => Some(services.mask(&cause)),
                Some(fault) => {
                    faults.add(row.line, fault);
                    continue;
                }
            };
            usable += u64::from(fault.is_none());
            has_own_options |= row.config.is_some();
            if faults.count == 0 {
                let cells =
                    serde_json::Value::from_iter(row.cells.iter().map(|it| services.mask(it)))
                        .to_string();
                insert.execute(params![row.url, row.config, cells, fault])?;
                for part in [Some(&row.url), row.config.as_ref(), Some(&cells), fault.as_ref()] {
                    absorb(&mut digest, part.map_or(&[], String::as_bytes));
                }
            }
        }
        drop(insert);
        db.execute_batch("COMMIT")?;
        match (usable, faults.count) {
            (0, 0) => Err(Error::Input("the input holds no URL".into())),
            (_, 0) => Ok(Stage {
                db,
                columns: Vec::new(),
                digest: digest.finalize().to_vec(),
                has_own_options,
            }),
            _ => Err(Error::Input(faults.describe())),
        }
    }

    fn fault(&self, row: &Row) -> Option<Fault> {
        if let Some(cause) = &row.fault {
            return Some(Fault::Url(cause.clone()));
        }
        let scrape = self.template.fill(&row.url, row.config.as_deref());
        let error = scrape.and_then(|scrape| self.engine.services.climb(&scrape, false)).err()?;
        // These are the line's own fields, which a front end must not rename.
        let cause = error.to_string().replace('`', "\"");
        Some(match error.kind() {
            ErrorKind::Config(ConfigKind::InvalidTargetUrl) => Fault::Url(cause),
            _ => Fault::Options(cause),
        })
    }
}

impl Stage {
    pub(super) fn for_each(&self, mut visit: impl FnMut(Staged) -> Result<()>) -> Result<()> {
        let mut select = self.db.prepare("SELECT * FROM staged ORDER BY 1")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let (position, url, config, cells, fault) = row.try_into()?;
            visit(Staged { position, url, config, cells, fault })?;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Faults {
    count: usize,
    shown: Vec<String>,
    has_bad_options: bool,
}

impl Faults {
    fn add(&mut self, line: u64, fault: Fault) {
        self.count += 1;
        self.has_bad_options |= matches!(fault, Fault::Options(_));
        let (Fault::Url(cause) | Fault::Options(cause)) = fault;
        if self.shown.len() < MOST_FAULTS_SHOWN {
            self.shown.push(Error::at_line(line, cause).to_string());
        }
    }

    fn describe(mut self) -> String {
        if self.count > self.shown.len() {
            self.shown.push(format!("and {} more", self.count - self.shown.len()));
        }
        if self.count > 1 {
            self.shown.insert(0, format!("{} rows cannot be used:", self.count));
        }
        if !self.has_bad_options {
            self.shown
                .push("mend the input, or add `skip_invalid` to keep such rows as failed".into());
        }
        self.shown.join("\n  ")
    }
}
