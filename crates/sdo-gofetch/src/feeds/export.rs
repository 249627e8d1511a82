//! Files of rows that are paid for.

use std::collections::BTreeMap;
use std::time::SystemTime;

use sdo_proto::http::Method;
use sdo_proto::machine::{Call, Time};
use sdo_proto::service::{Lenient, Refusal, read_json_object};
use sdo_proto::{ApiKind, Error, ErrorKind, Result, Secret, Timestamp, Wait, string_enum};
use serde::Serialize;

use super::dataset::Dataset;
use crate::api::schedule;
use crate::money::Money;
use crate::open_enum::open_enum;
use crate::quote::Constraint;
use crate::reply::{exposed, required, time, undecodable};

string_enum! {
    /// What an export holds inside its gzip.
    Format, "format" {
        /// JSON Lines.
        Jsonl = "jsonl",
        /// Comma-separated values.
        Csv = "csv",
    }
}

open_enum! {
    /// Where an export stands.
    ExportStatus {
        Pending = "pending",
        Building = "building",
        /// It goes on saying so after it has lapsed: see [`Export::is_expired`].
        Ready = "ready",
        Failed = "failed",
        Expired = "expired",
    }
}

/// The bill for a purchase or a batch, and the export that is being built of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Receipt {
    /// The export.
    pub export_id: String,
    /// Where it stands.
    pub status: ExportStatus,
    /// Its format.
    pub format: String,
    /// The batch that was bought. There is none if there were no rows to buy.
    pub batch_id: Option<String>,
    /// How many rows were billed.
    pub billed_items: Option<u64>,
    /// What they cost.
    pub billed_amount: Option<Money>,
    /// Why there are fewer than were quoted.
    pub constraints: Vec<Constraint>,
}

/// A file of rows. It lasts four days, and can be built again for free.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Export {
    /// Its id.
    pub id: String,
    /// Where it stands.
    pub status: ExportStatus,
    /// Its format.
    pub format: String,
    /// How many rows it has.
    pub item_count: Option<u64>,
    /// The length of the gzip.
    pub byte_size: Option<u64>,
    /// When it was asked for.
    pub created_at: Option<Timestamp>,
    /// When it was built.
    pub ready_at: Option<Timestamp>,
    /// When it lapses.
    pub expires_at: Option<Timestamp>,
    /// Why it failed, or empty.
    pub error: String,
    /// A link with which anyone can fetch it. It prints as `***`, and is in the clear in serde.
    #[serde(serialize_with = "exposed")]
    pub url: Option<Secret>,
}

impl Receipt {
    pub(super) fn read(reply: Lenient<'_>) -> Result<Self> {
        Ok(Receipt {
            export_id: required(reply, "export_id")?,
            status: reply.text("status").into(),
            format: reply.text("format"),
            batch_id: reply.optional_text("batch_id"),
            billed_items: reply.optional_integer("billed_items"),
            billed_amount: Money::read(reply, "billed_amount"),
            constraints: Constraint::list(reply, "constraints"),
        })
    }
}

impl Export {
    /// Whether it has lapsed by `now`, whatever its status says.
    pub fn is_expired(&self, now: SystemTime) -> bool {
        let expiry = self.expires_at.as_ref().and_then(Timestamp::time);
        self.status == ExportStatus::Expired || expiry.is_some_and(|expiry| expiry <= now)
    }

    pub(super) fn read(reply: Lenient<'_>) -> Result<Self> {
        Ok(Export {
            id: required(reply, "id")?,
            status: reply.text("status").into(),
            format: reply.text("format"),
            item_count: reply.optional_integer("item_count"),
            byte_size: reply.optional_integer("byte_size"),
            created_at: time(reply, "created_at"),
            ready_at: time(reply, "ready_at"),
            expires_at: time(reply, "expires_at"),
            error: reply.text("error"),
            url: reply.filled_text("url").map(Secret::new),
        })
    }

    fn is_settled(&self) -> bool {
        matches!(self.status, ExportStatus::Ready | ExportStatus::Failed | ExportStatus::Expired)
    }

    fn not_ready(&self) -> Error {
        let text = format!("export {} has no file to fetch: it is {}", self.id, self.status);
        let error = Error::refused(ApiKind::NotReady, text, Refusal::default());
        match self.status {
            ExportStatus::Failed | ExportStatus::Expired => error.with_note(REBUILD),
            _ => error.with_retryable(true),
        }
    }

    /// A body that ends with its connection can break off without any fault.
    fn check_length(&self, length: u64) -> Result<u64> {
        match self.byte_size {
            Some(size) if size != length => {
                Err(undecodable(format!("export {} has {size} bytes, but {length} came", self.id)))
            }
            _ => Ok(length),
        }
    }
}

const REBUILD: &str = "`retry_export` builds it again for free";

impl Dataset {
    pub(super) fn export_batch(&self, batch_id: &str, format: Option<Format>) -> Call<Receipt> {
        let body = BTreeMap::from_iter(format.map(|format| ("format", format)));
        let route = self.route(Method::POST, &["batches", batch_id, "export"]).json(&body);
        self.api.read(route, Receipt::read)
    }

    pub(super) fn export(&self, export_id: &str) -> Call<Export> {
        self.api.read(self.route(Method::GET, &["exports", export_id]), Export::read)
    }

    pub(super) fn wait_for_export(&self, export_id: &str, wait: Wait) -> Call<Export> {
        let (dataset, id) = (self.clone(), export_id.to_owned());
        let last = Call::poll(schedule(wait), move || dataset.export(&id), Export::is_settled);
        last.try_map(move |export| {
            if export.is_settled() {
                return Ok(export);
            }
            let (Export { id, status, .. }, limit) = (export, wait.limit().unwrap_or_default());
            let text = format!("export {id} is still {status} after waiting {limit:?}");
            Err(Error::new(ErrorKind::Timeout, text).with_retryable(true))
        })
    }

    pub(super) fn download(&self, export_id: &str) -> Call<u64> {
        let api = self.api.clone();
        // Not masked as other replies are, since the link must stay as it was signed.
        let export = self.api.send(self.route(Method::GET, &["exports", export_id]));
        let export =
            export.try_map(|reply| Export::read(Lenient(&read_json_object(reply.body())?)));
        export.and_then(|export| {
            Call::with_tick(move |now, _| {
                let Some(link) = &export.url else { return Call::done(Err(export.not_ready())) };
                // The link is tried even so: this machine's clock may be wrong.
                let now = SystemTime::UNIX_EPOCH.checked_add(now.since(Time::EPOCH));
                let has_lapsed = now.is_some_and(|now| export.is_expired(now));
                api.get_stored(link.expose())
                    .map_err(move |error| match has_lapsed {
                        true => error.with_note(format!("the export has expired, and {REBUILD}")),
                        false => error,
                    })
                    .try_map(move |length| export.check_length(length))
            })
        })
    }
}
