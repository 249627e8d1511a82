//! Where each of the API's lists begins and ends. The core's `Pager` does the rest.

use std::collections::BTreeMap;
use std::sync::Arc;

use sdo_proto::http::Method;
use sdo_proto::machine::{Call, Pager};
use sdo_proto::service::read_json;
use sdo_proto::{Result, setters};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::api::{Api, Reader, Route, path, record};
use crate::reply::undecodable;

const DEFAULT_PAGE: u64 = 25;
const LARGEST_PAGE: u64 = 100;

/// Which part of a list to read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Paging {
    /// How many items to skip.
    pub offset: u64,
    /// The most items to give. One page holds 25 unless this is set, and a feed's at most 100.
    pub limit: Option<u64>,
    /// The items asked for at a time, where all are read. Zero means the most, 100, which is
    /// also what a job's results always come in.
    pub page_size: u64,
}

impl Paging {
    /// From the start.
    pub fn new() -> Self {
        Paging::default()
    }

    setters! {
        some: limit(u64);
        plain: offset(u64), page_size(u64);
    }
}

/// A part of a list.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct List<T> {
    /// The items.
    pub items: Vec<T>,
    /// The length of the whole list, or of this part if the service does not say.
    pub total: u64,
    /// Where this part begins.
    pub offset: u64,
    /// The limit under which it was read.
    pub limit: Option<u64>,
}

/// The ways in which the lists differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Plain,
    /// A page has any size, and `count` stands in for a missing `total`.
    Webhooks,
    /// It must not end early, since an ack pays for all of it. `promised` stands in for `total`.
    Rows {
        promised: u64,
    },
}

type ItemReader<T> = Arc<dyn Fn(&RawValue) -> Result<T> + Send + Sync>;

/// One of the API's lists, and how its items are read.
pub(crate) struct Listed<T> {
    api: Api,
    path: Result<String>,
    kind: Kind,
    read: ItemReader<T>,
}

/// One reply. Items stay text until they are read, so no number in them is rounded on the way.
struct Sheet {
    items: Vec<Box<RawValue>>,
    total: Option<u64>,
}

/// How far a walk through a list has come.
#[derive(Clone, Copy)]
struct Cursor {
    offset: u64,
    page_size: u64,
    /// What is left of the caller's limit.
    wanted: u64,
    total: Option<u64>,
    is_over: bool,
}

impl<T: Send + 'static> Listed<T> {
    pub(crate) fn new(
        api: &Api,
        segments: &[&str],
        read: impl Fn(&RawValue) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        Listed { api: api.clone(), path: path(segments), kind: Kind::Plain, read: Arc::new(read) }
    }

    /// A list of the API's own objects.
    pub(crate) fn records(api: &Api, segments: &[&str], reader: Reader<T>) -> Self {
        let secret = api.session.secret().clone();
        Listed::new(api, segments, move |item| record(item.get().as_bytes(), &secret, reader))
    }

    pub(crate) fn kind(self, kind: Kind) -> Self {
        Listed { kind, ..self }
    }

    /// One page.
    pub(crate) fn page(self, Paging { offset, limit, .. }: Paging) -> Call<List<T>> {
        let largest = if self.kind == Kind::Webhooks { u64::MAX } else { LARGEST_PAGE };
        let limit = limit.unwrap_or(DEFAULT_PAGE).min(largest);
        let total_keys: &[_] =
            if self.kind == Kind::Webhooks { &["total", "count"] } else { &["total"] };
        self.fetch(offset, limit, total_keys).try_map(move |sheet| {
            let items = self.read(&sheet, offset).collect::<Result<Vec<_>>>()?;
            let total = sheet.total.unwrap_or(items.len() as u64);
            Ok(List { items, total, offset, limit: Some(limit) })
        })
    }

    /// Every page, when it is needed. An item that cannot be read is an error, and the list goes on.
    pub(crate) fn all(self, paging: Paging) -> Pager<T> {
        match paging.limit {
            Some(0) => Pager::of([]),
            _ => Pager::from_call(self.pages_from(Cursor::new(paging))),
        }
    }

    /// Every page, now.
    pub(crate) fn gathered(self, paging: Paging) -> Call<List<T>> {
        let list = List { items: Vec::new(), total: 0, offset: paging.offset, limit: paging.limit };
        self.gather(Cursor::new(paging), list)
    }

    fn pages_from(self, cursor: Cursor) -> Call<Pager<T>> {
        self.advance(cursor).map(move |(sheet, next)| {
            let pages = Pager::of_results(self.read(&sheet, cursor.offset));
            pages.followed_by(match next.is_over {
                true => self.api.session.call(|| self.check_end(next).map(|()| end())),
                false => self.pages_from(next),
            })
        })
    }

    fn gather(self, cursor: Cursor, mut list: List<T>) -> Call<List<T>> {
        self.advance(cursor).and_then(move |(sheet, next)| {
            Call::attempt(|| {
                list.items.extend(self.read(&sheet, cursor.offset).collect::<Result<Vec<_>>>()?);
                list.total = next.total.unwrap_or(list.items.len() as u64);
                Ok(if next.is_over { Call::done(Ok(list)) } else { self.gather(next, list) })
            })
        })
    }

    fn advance(&self, cursor: Cursor) -> Call<(Sheet, Cursor)> {
        let keeps_promises = matches!(self.kind, Kind::Rows { .. });
        self.fetch(cursor.offset, cursor.page_size, &["total"]).map(move |mut sheet| {
            // A total that shrinks must not hide rows that the ack would pay for.
            let total = match keeps_promises {
                true => sheet.total.max(cursor.total),
                false => sheet.total.or(cursor.total),
            };
            let next = Cursor { total, ..cursor }.past(sheet.items.len() as u64);
            sheet.items.truncate(cursor.wanted.try_into().unwrap_or(usize::MAX));
            (sheet, next)
        })
    }

    fn check_end(&self, Cursor { offset, wanted, total, .. }: Cursor) -> Result<()> {
        let Kind::Rows { promised } = self.kind else { return Ok(()) };
        match total.unwrap_or(promised) {
            total if offset < total && wanted > 0 => {
                Err(undecodable(format!("the batch ends after {offset} of its {total} rows")))
            }
            _ => Ok(()),
        }
    }

    fn fetch(&self, offset: u64, limit: u64, total_keys: &'static [&str]) -> Call<Sheet> {
        let target = self.path.clone().map(|path| format!("{path}?limit={limit}&offset={offset}"));
        let needs_list = matches!(self.kind, Kind::Rows { .. });
        self.api.send(Route::to(Method::GET, target)).try_map(move |response| {
            let fields: BTreeMap<String, Box<RawValue>> = read_json(response.body())?;
            let total = total_keys.iter().find_map(|&key| fields.get(key)?.get().parse().ok());
            let list = |key| serde_json::from_str(fields.get(key)?.get()).ok();
            match list("results").or_else(|| list("items")) {
                Some(items) => Ok(Sheet { items, total }),
                None if total == Some(0) && !needs_list => Ok(Sheet { items: Vec::new(), total }),
                None => {
                    Err(undecodable(format!("the page at offset {offset} has no list of results")))
                }
            }
        })
    }

    fn read(&self, sheet: &Sheet, offset: u64) -> impl Iterator<Item = Result<T>> {
        sheet.items.iter().zip(0..).map(move |(item, index)| {
            (self.read)(item).map_err(|error| {
                let note = format!("it is the item at offset {}", offset.saturating_add(index));
                error.with_note(note).redacted(self.api.session.secret())
            })
        })
    }
}

impl Cursor {
    fn new(Paging { offset, limit, page_size }: Paging) -> Self {
        let page_size = if page_size == 0 { LARGEST_PAGE } else { page_size.min(LARGEST_PAGE) };
        Cursor { offset, page_size, wanted: limit.unwrap_or(u64::MAX), total: None, is_over: false }
    }

    fn past(self, received: u64) -> Self {
        let offset = self.offset.saturating_add(received);
        let wanted = self.wanted.saturating_sub(received);
        let is_last = self.total.map_or(received < self.page_size, |total| offset >= total);
        Cursor { offset, wanted, is_over: is_last || received == 0 || wanted == 0, ..self }
    }
}

fn end<T: Send + 'static>() -> Call<Pager<T>> {
    Call::done(Ok(Pager::of([])))
}

/// A row as the user's own type.
pub(crate) fn typed<T: DeserializeOwned>(row: &RawValue) -> Result<T> {
    read_json(row.get().as_bytes())
}
