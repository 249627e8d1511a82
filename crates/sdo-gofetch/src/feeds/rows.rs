//! Pull, read, ack.

use sdo_proto::http::Method;
use sdo_proto::machine::{Call, Pager};
use sdo_proto::{ErrorKind, setters};
use serde::de::DeserializeOwned;

use super::batch::Envelope;
use super::dataset::Dataset;
use crate::classify::Class;
use crate::paging::{Kind, Listed, Paging, typed};
use crate::reply::required;

/// How [`Feed::rows_with`](super::Feed::rows_with) reads a batch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct RowOptions {
    /// Leaves the ack to the caller, who may first have a transaction to commit.
    pub manual_ack: bool,
    /// The rows asked for at a time. Zero means the most, 100.
    pub page_size: u64,
}

impl RowOptions {
    /// Pages of 100, and an ack after the last row.
    pub fn new() -> Self {
        RowOptions::default()
    }

    setters! {
        flags: manual_ack;
        plain: page_size(u64);
    }
}

/// One step in reading a batch. The envelopes are boxed, so that a row takes only its own room.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum FeedEvent<T> {
    /// The pull's answer, which comes first. With no batch in it, nothing follows.
    Pulled(Box<Envelope>),
    /// A row.
    Row(T),
    /// The ack's answer, with the bill, which comes last.
    Acked(Box<Envelope>),
}

impl<T> FeedEvent<T> {
    pub(super) fn into_row(self) -> Option<T> {
        match self {
            FeedEvent::Row(row) => Some(row),
            FeedEvent::Pulled(_) | FeedEvent::Acked(_) => None,
        }
    }
}

impl Dataset {
    pub(super) fn pull(&self) -> Call<Envelope> {
        self.api.read(self.route(Method::POST, &["pull"]), Envelope::read)
    }

    pub(super) fn ack(&self, batch_id: &str) -> Call<Envelope> {
        let route =
            self.route(Method::POST, &["batches", batch_id, "ack"]).class(Class::Replayable);
        let note = format!("it was the ack of batch {batch_id}, which is safe to repeat");
        let ack =
            self.api.read(route, |reply| required(reply, "status").and(Envelope::read(reply)));
        ack.map_err(|error| match error.kind() {
            ErrorKind::Config(_) => error,
            _ => error.with_note(note),
        })
    }

    /// `promised` is the batch's `row_count`, or 0 if that is not known.
    pub(super) fn rows<T>(&self, batch_id: &str, promised: u64) -> Listed<T>
    where
        T: DeserializeOwned + Send + 'static,
    {
        Listed::new(&self.api, &self.segments(&["batches", batch_id, "rows"]), typed)
            .kind(Kind::Rows { promised })
    }

    pub(super) fn events<T>(&self, options: RowOptions) -> Pager<FeedEvent<T>>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let dataset = self.clone();
        Pager::from_call(self.pull().map(move |pulled| {
            let first = Pager::of([FeedEvent::Pulled(Box::new(pulled.clone()))]);
            let Some(batch) = pulled.offered() else { return first };
            let rows = dataset.rows(&batch.id, batch.row_count);
            let rows = rows.all(Paging::new().page_size(options.page_size)).until_error();
            let read =
                first.chain(Call::done(Ok(rows.filter_map(|row| Some(FeedEvent::Row(row))))));
            if options.manual_ack {
                return read;
            }
            read.chain(dataset.ack(&batch.id).map(|ack| Pager::of([FeedEvent::Acked(ack.into())])))
        }))
    }
}
