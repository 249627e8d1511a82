//! Reading a store back, with no token and no network.

mod files;
mod formats;
mod parallel;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use sdo_ureq::Page;
use sdo_ureq::html::{Html, Selector};

pub(crate) use self::files::write_page;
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
    selectors: Vec<(String, Selector)>,
    all: bool,
    with_pages: bool,
    folder: Option<PathBuf>,
}

/// One row of an [`Export`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Record {
    /// The URL, as the input has it.
    pub url: String,
    /// What has become of its request.
    pub state: State,
    /// The status of the last reply.
    pub status: Option<u16>,
    /// The credits that the last reply reported. Rows that repeat a request show the same charge.
    pub cost: Option<u64>,
    /// Why there is no page.
    pub error: Option<String>,
    /// The row's other cells, by heading.
    pub input: Vec<(String, String)>,
    /// What each selector found, by name.
    pub fields: Vec<(String, Option<String>)>,
    /// The page, after [`Export::with_pages`].
    pub page: Option<Page>,
    /// The name of the body's file, after [`Export::pages_to`].
    pub file: Option<String>,
}

impl Record {
    /// What the selector of this name found.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(known, _)| known == name)?.1.as_deref()
    }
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
        let selectors = Vec::new();
        Ok(Export {
            db,
            columns,
            is_sandbox,
            selectors,
            all: false,
            with_pages: false,
            folder: None,
        })
    }

    /// Whether the latest run was on the sandbox, so that its pages are made up.
    pub fn is_sandbox(&self) -> bool {
        self.is_sandbox
    }

    /// Adds a field: the trimmed text of the first match of `css`, or with `css@name` its attribute.
    pub fn select(mut self, name: impl Into<String>, css: &str) -> Result<Self> {
        let name = name.into();
        if name.is_empty() || self.selectors.iter().any(|(known, _)| *known == name) {
            let text = format!("each `select` needs a name of its own, and {name:?} is not one");
            return Err(Error::Options(sdo_ureq::Error::invalid(text)));
        }
        self.selectors.push((name, css.parse().map_err(Error::Options)?));
        Ok(self)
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

    /// Writes a JSON object on a line for each row.
    pub fn write_json_lines(&self, writer: impl Write) -> Result<()> {
        formats::write_json_lines(self, writer)
    }

    /// Writes a table that is safe to open in a spreadsheet: UTF-8 with a BOM, and a `'` before
    /// each cell that would be taken for a formula.
    pub fn write_csv(&self, writer: impl Write) -> Result<()> {
        formats::write_csv(self, writer)
    }

    /// Calls `visit` for each row, in order. Pages are parsed on every core, a few rows ahead.
    pub fn for_each<E: From<Error>>(
        &self,
        mut visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Some(folder) = &self.folder {
            fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
        }
        let (selectors, keeps_page) = (&self.selectors, self.with_pages || self.folder.is_some());
        let needs_page = keeps_page || !selectors.is_empty();
        let mut finish = |stored: Result<Stored>| {
            let Stored { mut record, key, .. } = stored?;
            if let (Some(folder), Some(page)) = (&self.folder, &record.page) {
                record.file = Some(write_page(folder, &record.url, &key, page)?);
            }
            visit(Record { page: record.page.filter(|_| self.with_pages), ..record })
        };
        for query in [LISTED].into_iter().chain(self.all.then_some(UNLISTED)) {
            let mut select = self.db.prepare(query).map_err(Error::from)?;
            let rows = select.query_and_then([], |row| self.read(row, needs_page));
            let mut rows = rows.map_err(Error::from)?;
            if needs_page {
                let open = |stored: Result<Stored>| stored?.open(selectors, keeps_page);
                parallel::map_in_order(rows.fuse(), open, &mut finish)?;
            } else {
                rows.try_for_each(&mut finish)?;
            }
        }
        Ok(())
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
        let fields = self.selectors.iter().map(|(name, _)| (name.clone(), None)).collect();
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
    fn open(mut self, selectors: &[(String, Selector)], keeps_page: bool) -> Result<Self> {
        let Some(packed) = self.page.take() else { return Ok(self) };
        let page = packed.unpack(self.record.status).map_err(|why| {
            Error::Database(format!("the page of {} is damaged: {why}", self.record.url).into())
        })?;
        if !selectors.is_empty() {
            let html = unwrapped(&page).map_or_else(|| page.html(), |html| Html::parse(&html));
            for ((_, value), (_, selector)) in self.record.fields.iter_mut().zip(selectors) {
                *value = html.first(selector);
            }
        }
        self.record.page = keeps_page.then_some(page);
        Ok(self)
    }
}

/// The HTML inside the JSON with which Scrape.do (`content`) or ZenRows (`html`) reports on a page.
fn unwrapped(page: &Page) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Envelope {
        content: Option<String>,
        html: Option<String>,
    }
    let envelope: Envelope = page.is_json().then(|| page.json().ok())??;
    envelope.content.or(envelope.html)
}
