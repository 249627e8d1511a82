//! The whole input, checked and set aside before anything is spent.
//!
//! It goes to a database of its own, which SQLite keeps in an unnamed temporary file. Memory stays
//! flat, stdin is read once, and the store never sees a row's headers, cookies or body.

use std::collections::BTreeMap;
use std::io::Read;

use rusqlite::{Connection, params};
use sdo_ureq::service::Order;
use sdo_ureq::{ConfigKind, ErrorKind, Provider, Scrape, Secret};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::input::{Row, Rows};
use crate::{Error, Result};

/// How many faulty rows one error lists.
const MOST_FAULTS_SHOWN: usize = 10;

/// What identifies a request: the first half of a SHA-256.
pub(crate) type Key = [u8; 16];

type Fields = BTreeMap<String, Box<RawValue>>;

/// The options that all rows share.
pub(crate) struct Template {
    options: Scrape,
    /// Those that differ from the default.
    fields: Fields,
}

impl Template {
    pub(crate) fn new(options: Scrape) -> Result<Self> {
        let fields_of = |options: &Scrape| -> Result<Fields> {
            serde_json::to_string(options)
                .and_then(|json| serde_json::from_str(&json))
                .map_err(|why| Error::Options(sdo_ureq::Error::invalid(why.to_string())))
        };
        let (mut fields, defaults) = (fields_of(&options)?, fields_of(&Scrape::default())?);
        fields
            .retain(|name, value| defaults.get(name).is_none_or(|same| same.get() != value.get()));
        Ok(Template { options, fields })
    }

    /// One row's options. A field in its `config` replaces the shared one.
    pub(crate) fn fill(&self, url: &str, config: Option<&str>) -> sdo_ureq::Result<Scrape> {
        let Some(config) = config else {
            let mut options = self.options.clone();
            url.clone_into(&mut options.url);
            return Ok(options);
        };
        let invalid = |why: serde_json::Error| {
            let why = why.to_string().replace(" at line 1 column ", " at column ");
            sdo_ureq::Error::invalid(format!("the line is not one JSON object: {why}"))
        };
        let mut fields: BTreeMap<String, &RawValue> =
            serde_json::from_str(config).map_err(invalid)?;
        fields.retain(|_, value| value.get() != "null");
        for (name, value) in &self.fields {
            fields.entry(name.clone()).or_insert(value);
        }
        let mut options = Scrape::from_json(&serde_json::to_string(&fields).map_err(invalid)?)?;
        options.url = url.to_owned();
        Ok(options)
    }
}

pub(crate) struct Stage {
    db: Connection,
    /// Each kept column's place in a row's cells, and its name.
    pub(crate) columns: Vec<(usize, String)>,
    /// Of all that the store would be told, so that an unchanged input need not be written again.
    pub(crate) digest: Vec<u8>,
}

/// A row as the store keeps it, with the token masked.
pub(crate) struct Staged<'a> {
    pub(crate) position: i64,
    pub(crate) key: Key,
    pub(crate) url: &'a str,
    pub(crate) list_price: Option<i64>,
    pub(crate) cells: &'a str,
}

/// What rows are checked against.
pub(crate) struct Checker<'a> {
    pub(crate) template: &'a Template,
    pub(crate) provider: &'a dyn Provider,
    pub(crate) service: &'a str,
    pub(crate) secret: &'a Secret,
}

impl Checker<'_> {
    pub(crate) fn stage_input(&self, rows: &mut Rows<impl Read>) -> Result<Stage> {
        let mut filled = Vec::new();
        let mut stage = self.stage(rows.by_ref().inspect(|row| {
            let cells = row.as_ref().map_or(&[][..], |row| &row.cells);
            filled.resize(filled.len().max(cells.len()), false);
            filled.iter_mut().zip(cells).for_each(|(seen, cell)| *seen |= !cell.is_empty());
        }))?;
        stage.columns = (rows.columns().iter().enumerate())
            .filter(|&(column, _)| rows.is_headed(column) || filled.get(column) == Some(&true))
            .map(|(column, name)| (column, self.secret.mask(name)))
            .collect();
        Ok(stage)
    }

    pub(crate) fn stage(&self, rows: impl Iterator<Item = Result<Row>>) -> Result<Stage> {
        let db = Connection::open("")?;
        db.execute_batch(
            "PRAGMA journal_mode = OFF;
             CREATE TABLE staged (position INTEGER PRIMARY KEY, key, url, config, list_price, cells);
             BEGIN",
        )?;
        let mut insert = db.prepare("INSERT INTO staged VALUES (NULL, ?, ?, ?, ?, ?)")?;
        let (mut digest, mut faults, mut count) = (Sha256::new(), Faults::default(), 0_u64);
        for row in rows {
            let row = row?;
            count += 1;
            if let Some(fault) = &row.fault {
                faults.add(
                    &Row { config: None, ..row.clone() },
                    &sdo_ureq::Error::invalid(self.secret.mask(fault)),
                );
                continue;
            }
            let options = self.template.fill(&row.url, row.config.as_deref());
            match options.and_then(|options| Ok((self.provider.order(&options)?, options))) {
                Ok(_) if faults.count > 0 => {}
                Ok((order, options)) => {
                    let key = key(self.service, &order);
                    let cells = row.cells.iter().map(|cell| self.secret.mask(cell));
                    let cells = serde_json::Value::from_iter(cells).to_string();
                    let price = order.price.map(|price| signed(price.list));
                    insert.execute(params![key, options.url, row.config, price, cells])?;
                    for part in [&key[..], options.url.as_bytes(), cells.as_bytes()] {
                        absorb(&mut digest, part);
                    }
                }
                Err(error) if row.config.is_none() && !is_about_url(&error) => {
                    return Err(Error::Options(error.redacted(self.secret)));
                }
                Err(error) => faults.add(&row, &error),
            }
        }
        drop(insert);
        db.execute_batch("COMMIT")?;
        match (count, faults.count) {
            (0, _) => Err(Error::Input("the input holds no URL".into())),
            (_, 0) => Ok(Stage { db, columns: Vec::new(), digest: digest.finalize().to_vec() }),
            _ => Err(Error::Input(faults.describe())),
        }
    }
}

impl Stage {
    pub(crate) fn for_each(
        &self,
        secret: &Secret,
        mut visit: impl FnMut(Staged<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut select = self
            .db
            .prepare("SELECT position, key, url, list_price, cells FROM staged ORDER BY 1")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let (position, key, url, list_price, cells): (_, _, String, _, String) =
                row.try_into()?;
            visit(Staged { position, key, url: &secret.mask(&url), list_price, cells: &cells })?;
        }
        Ok(())
    }

    /// The URL and the config of the row at `position`, as they were given.
    pub(crate) fn row(&self, position: i64) -> Result<(String, Option<String>)> {
        let mut select =
            self.db.prepare_cached("SELECT url, config FROM staged WHERE position = ?")?;
        Ok(select.query_row([position], |row| row.try_into())?)
    }
}

#[derive(Default)]
struct Faults {
    count: usize,
    shown: Vec<String>,
}

impl Faults {
    fn add(&mut self, row: &Row, error: &sdo_ureq::Error) {
        self.count += 1;
        if self.shown.len() < MOST_FAULTS_SHOWN {
            let cause = match row.config {
                // These are the line's own fields, which a front end must not rename.
                Some(_) => error.to_string().replace('`', "\""),
                None => error.to_string(),
            };
            self.shown.push(Error::at_line(row.line, cause).to_string());
        }
    }

    fn describe(mut self) -> String {
        if self.count > self.shown.len() {
            self.shown.push(format!("and {} more", self.count - self.shown.len()));
        }
        if self.count > 1 {
            self.shown.insert(0, format!("{} rows cannot be used:", self.count));
        }
        self.shown.join("\n  ")
    }
}

/// SQLite's integers are signed.
pub(crate) fn signed(credits: u64) -> i64 {
    i64::try_from(credits).unwrap_or(i64::MAX)
}

fn is_about_url(error: &sdo_ureq::Error) -> bool {
    error.kind() == ErrorKind::Config(ConfigKind::InvalidTargetUrl)
}

/// Part of the store's format: a change here would have every stored page paid for again.
fn key(service: &str, order: &Order) -> Key {
    let mut hash = Sha256::new();
    for part in [service.as_bytes(), order.method.as_ref().as_bytes(), order.target.as_bytes()] {
        absorb(&mut hash, part);
    }
    absorb(&mut hash, &order.body);
    let mut headers: Vec<_> = order.headers.iter().collect();
    headers.sort_by_key(|(name, _)| name.as_str());
    for (name, value) in headers {
        absorb(&mut hash, name.as_ref());
        absorb(&mut hash, value.as_bytes());
    }
    let hash = hash.finalize();
    std::array::from_fn(|index| hash[index])
}

/// With its length, so that no two lists of parts give the same bytes.
fn absorb(hash: &mut Sha256, part: &[u8]) {
    hash.update((part.len() as u64).to_le_bytes());
    hash.update(part);
}
