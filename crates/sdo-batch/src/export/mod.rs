//! Reading a store back, with no token and no network.

mod files;
mod formats;
mod formula;
mod parallel;
mod record;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use sdo_extract::Fields;

pub(crate) use self::files::write_page;
pub use self::formats::Format;
use self::formats::{Columns, Writer};
use self::record::Found;
pub use self::record::{Gaps, Record};
use crate::stage::Key;
use crate::store::{Packed, open_to_read};
use crate::{Error, Result, State};

const LISTED: &str = "SELECT input_rows.url, state, status, cost, error, cells, key, id
    FROM input_rows CROSS JOIN requests ON id = request ORDER BY position";

/// The sandbox's pages are left out of an export of real ones.
const UNLISTED: &str = "SELECT url, state, status, cost, error, '[]', key, id FROM requests
    WHERE state = 'done' AND sandbox <= (SELECT sandbox FROM input)
    AND id NOT IN (SELECT request FROM input_rows) ORDER BY id";

/// The rows of a store's latest input, in order, with what became of each.
///
/// It sees the store as it was when opened, also while a run goes on.
#[derive(Debug)]
#[must_use]
pub struct Export {
    db: Connection,
    columns: Vec<(usize, String)>,
    is_sandbox: bool,
    fields: Fields,
    all: bool,
    with_pages: bool,
    folder: Option<PathBuf>,
}

/// A record whose page is still packed.
struct Stored {
    record: Record,
    key: Key,
    page: Option<Packed>,
}

impl Export {
    /// Opens the store at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let db = open_to_read(path.as_ref())?;
        db.execute_batch("BEGIN")?;
        let columns = (db.prepare("SELECT cell, name FROM input_columns ORDER BY cell")?)
            .query_map([], |row| Ok((usize::from(row.get::<_, u16>(0)?), row.get(1)?)))?
            .collect::<Result<_, _>>()?;
        let is_sandbox = db.prepare("SELECT 1 FROM input WHERE sandbox")?.exists([])?;
        Ok(Export {
            db,
            columns,
            is_sandbox,
            fields: Fields::new(),
            all: false,
            with_pages: false,
            folder: None,
        })
    }

    /// Whether the latest run was on the sandbox, so that its pages are made up.
    pub fn is_sandbox(&self) -> bool {
        self.is_sandbox
    }

    /// Adds a field, as [`Fields::select`] does.
    pub fn select(mut self, name: impl Into<String>, field: &str) -> Result<Self> {
        let fields = self.fields.select(&name.into(), field);
        self.fields = fields.map_err(|why| Error::Options(why.into()))?;
        Ok(self)
    }

    /// Sets all the fields, which may also be lists, products, articles or a line for each match.
    pub fn fields(mut self, fields: Fields) -> Self {
        self.fields = fields;
        self
    }

    /// Adds, after the input's rows, the stored pages that it no longer lists.
    pub fn all(mut self, all: bool) -> Self {
        self.all = all;
        self
    }

    /// Fills in each record's [`page`](Record::page).
    pub fn with_pages(mut self) -> Self {
        self.with_pages = true;
        self
    }

    /// Also writes each body into `folder`, which is made if it is missing.
    pub fn pages_to(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// Writes the records as [`Format::JsonLines`].
    pub fn write_json_lines(&self, writer: impl Write) -> Result<()> {
        self.write(Format::JsonLines, writer).map(drop)
    }

    /// Writes the records as [`Format::Csv`].
    pub fn write_csv(&self, writer: impl Write) -> Result<()> {
        self.write(Format::Csv, writer).map(drop)
    }

    /// Writes the records, and tells what was not found.
    pub fn write(&self, format: Format, writer: impl Write) -> Result<Gaps> {
        let columns = Columns {
            input: self.columns.iter().map(|(_, name)| name.as_str()).collect(),
            fields: self.fields.names().collect(),
            has_file: self.folder.is_some(),
        };
        let mut writer = Writer::start(format, &columns, writer)?;
        let gaps = self.visit(|record| writer.write(&record).map_err(Error::Io))?;
        writer.finish()?;
        Ok(gaps)
    }

    /// Calls `visit` for each record, in order. Pages are parsed on every core, a few rows ahead.
    pub fn for_each<E: From<Error>>(
        &self,
        visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        self.visit(visit).map(drop)
    }

    fn visit<E: From<Error>>(
        &self,
        mut visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<Gaps, E> {
        if let Some(folder) = &self.folder {
            fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
        }
        let (fields, keeps_page) = (&self.fields, self.with_pages || self.folder.is_some());
        let needs_page = keeps_page || !fields.is_empty();
        let mut gaps = Gaps::new(fields);
        let open = |stored: Result<Stored>| stored?.open(fields, keeps_page);
        let mut finish = |opened: Result<(Record, Key, Found)>| {
            let (mut row, key, found) = opened?;
            if let (Some(folder), Some(page)) = (&self.folder, &row.page) {
                row.file = Some(write_page(folder, &row.url, &key, page)?);
            }
            row.page = row.page.filter(|_| self.with_pages);
            found.lines(row, &mut gaps).try_for_each(&mut visit)
        };
        for query in [LISTED].into_iter().chain(self.all.then_some(UNLISTED)) {
            let mut select = self.db.prepare(query).map_err(Error::from)?;
            let rows = select.query_and_then([], |row| self.read(row, needs_page));
            let rows = rows.map_err(Error::from)?;
            if needs_page {
                parallel::map_in_order(rows.fuse(), open, &mut finish)?;
            } else {
                rows.map(open).try_for_each(&mut finish)?;
            }
        }
        Ok(gaps)
    }

    fn read(&self, row: &rusqlite::Row<'_>, needs_page: bool) -> Result<Stored> {
        let (url, state, status, cost, error, cells, key, id): (
            _,
            _,
            _,
            Option<i64>,
            _,
            String,
            _,
            i64,
        ) = row.try_into()?;
        let mut cells: Vec<String> =
            serde_json::from_str(&cells).map_err(|why| Error::Database(why.into()))?;
        let input = (self.columns.iter())
            .map(|(cell, name)| (name.clone(), cells.get_mut(*cell).map(std::mem::take)))
            .map(|(name, cell)| (name, cell.unwrap_or_default()))
            .collect();
        let fields = self.fields.blank();
        let page = (needs_page && state == State::Done).then(|| {
            (self.db.prepare_cached("SELECT headers, body FROM pages WHERE request = ?")?)
                .query_row([id], |row| Ok(Packed { headers: row.get(0)?, body: row.get(1)? }))
        });
        let cost = cost.map(i64::unsigned_abs);
        let record =
            Record { url, state, status, cost, error, input, fields, page: None, file: None };
        Ok(Stored { record, key, page: page.transpose()? })
    }
}

impl Stored {
    fn open(self, fields: &Fields, keeps_page: bool) -> Result<(Record, Key, Found)> {
        let Stored { mut record, key, page } = self;
        let page = page.map(|packed| packed.unpack(record.status)).transpose().map_err(|why| {
            Error::Database(format!("the page of {} is damaged: {why}", record.url).into())
        })?;
        let page = page.map(|page| page.asked_for(record.url.clone()));
        let found = Found::on(page.as_ref(), fields);
        record.page = page.filter(|_| keeps_page);
        Ok((record, key, found))
    }
}
