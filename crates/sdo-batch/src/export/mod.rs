//! Reading a store back, with no token and no network.

mod formats;
mod formula;
mod read;
mod record;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use sdo_extract::Fields;

pub use self::formats::Format;
use self::formats::{Columns, Writer};
use self::read::{Bodies, Listing, StoredRow, with_rows};
use self::record::Found;
pub use self::record::{Gaps, Record};
use crate::page_file::write_page;
use crate::parallel::map_in_order;
use crate::store::{StoredPage, is_sandbox, open_to_read};
use crate::target::Key;
use crate::{Error, Result};

/// The rows of a store's latest input, in order, with what became of each. A store that has had
/// no input gives every page that was asked for.
///
/// It sees the store as it was when opened, also while a run goes on.
#[derive(Debug)]
#[must_use]
pub struct Export {
    db: Connection,
    columns: Vec<(usize, String)>,
    is_sandbox: bool,
    has_input: bool,
    is_crawl: bool,
    selection: Selection,
    fields: Fields,
    all: bool,
    with_pages: bool,
    folder: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Selection {
    Rows,
    Changed,
    History,
}

impl Export {
    /// Opens the store at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let db = open_to_read(path.as_ref())?;
        let columns = (db.prepare("SELECT cell, name FROM input_columns ORDER BY cell")?)
            .query_map([], |row| Ok((usize::from(row.get::<_, u16>(0)?), row.get(1)?)))?
            .collect::<Result<_, _>>()?;
        let (is_sandbox, has_input) =
            (is_sandbox(&db)?, db.prepare("SELECT 1 FROM input")?.exists([])?);
        let first_depth =
            "SELECT 1 FROM (SELECT depth FROM input_rows LIMIT 1) WHERE depth IS NOT NULL";
        let is_crawl = db.prepare(first_depth)?.exists([])?;
        Ok(Export {
            is_crawl,
            db,
            columns,
            is_sandbox,
            has_input,
            selection: Selection::Rows,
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

    /// Keeps only the rows whose fields, or with none their bodies, differ from those of their
    /// previous good page, and fills in [`previous`](Record::previous).
    pub fn changed(mut self) -> Self {
        self.selection = Selection::Changed;
        self
    }

    /// Gives every attempt in the store in place of the rows: each URL's together, the oldest first.
    pub fn history(mut self) -> Self {
        self.selection = Selection::History;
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
            is_crawl: self.is_crawl,
            has_previous: self.selection == Selection::Changed,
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
        let keeps_page = self.with_pages || self.folder.is_some();
        let bodies = match self.selection {
            Selection::Changed => Bodies::Pair,
            _ if keeps_page || !self.fields.is_empty() => Bodies::Shown,
            _ => Bodies::None,
        };
        let (mut gaps, columns, fields) = (Gaps::new(&self.fields), &self.columns, &self.fields);
        let open =
            |row: Result<StoredRow>| row.map(|row| Opened::of(row, columns, fields, keeps_page));
        let mut finish = |opened: Result<Option<Opened>>| {
            let Some(Opened { mut record, key, found, previous }) = opened? else { return Ok(()) };
            if let (Some(folder), Some(page), Some((key, attempt))) =
                (&self.folder, &record.page, key)
            {
                record.file = Some(write_page(folder, &record.url, &key, attempt, page)?);
            }
            record.page = record.page.filter(|_| self.with_pages);
            gaps.rows += 1;
            found.lines(record, previous, &mut gaps).try_for_each(&mut visit)
        };
        let listings = match self.selection {
            Selection::History => &[Listing::Attempts][..],
            _ if self.all || !self.has_input => &[Listing::Input, Listing::Unlisted],
            _ => &[Listing::Input],
        };
        for &listing in listings {
            with_rows(&self.db, listing, bodies, |rows| match bodies {
                Bodies::None => rows.map(open).try_for_each(&mut finish),
                _ => map_in_order(rows, open, &mut finish),
            })??;
        }
        Ok(gaps)
    }
}

/// A row whose pages have been unpacked and read. That is the costly part, and is done on any thread.
struct Opened {
    record: Record,
    key: Option<(Key, Option<i64>)>,
    found: Found,
    previous: Option<Found>,
}

impl Opened {
    /// `None` if the row comes with its previous page, and has not changed since.
    fn of(
        mut row: StoredRow,
        columns: &[(usize, String)],
        fields: &Fields,
        keeps_page: bool,
    ) -> Option<Self> {
        let [page, previous_page] =
            [&row.page, &row.previous].map(|it| it.as_ref().map(StoredPage::unpack));
        let found = Found::on(page.as_ref(), fields);
        let is_same_body =
            matches!((&page, &previous_page), (Some(Ok(a)), Some(Ok(b))) if a.bytes() == b.bytes());
        let previous = (previous_page.is_some() && !is_same_body)
            .then(|| Found::on(previous_page.as_ref(), fields));
        if is_same_body
            || previous.as_ref().is_some_and(|previous| previous.has_same_records(&found))
        {
            return None;
        }
        let cell = |(place, name): &(usize, String)| {
            (name.clone(), row.cells.get_mut(*place).map(std::mem::take).unwrap_or_default())
        };
        let record = Record {
            input: columns.iter().map(cell).collect(),
            url: row.url,
            state: row.state,
            status: row.status,
            cost: row.cost,
            error: row.error,
            fields: fields.blank(),
            previous: None,
            fetched_at: row.fetched_at,
            final_url: row.final_url,
            route: row.route,
            options: row.options,
            depth: row.depth,
            linked_from: row.linked_from,
            page: page.and_then(Result::ok).filter(|_| keeps_page),
            file: None,
        };
        Some(Opened { record, key: row.key, found, previous })
    }
}
