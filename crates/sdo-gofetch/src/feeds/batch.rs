//! Batches, and what a pull or an ack answers.

use sdo_proto::service::Lenient;
use sdo_proto::{Result, Timestamp};
use serde::Serialize;
use serde_json::Value;

use crate::money::Money;
use crate::open_enum::open_enum;
use crate::quote::Constraint;
use crate::reply::{nested, present, required, time};

open_enum! {
    /// How a pull or an ack went.
    EnvelopeStatus {
        /// A batch was opened.
        Ok = "ok",
        /// The batch was open already.
        OpenBatchExists = "open_batch_exists",
        /// The constraints say why.
        Unavailable = "unavailable",
        /// Today's quota is used up.
        QuotaExhausted = "quota_exhausted",
        /// There are no new rows.
        NothingAvailable = "nothing_available",
        /// The batch is paid for.
        Acked = "acked",
    }
}

open_enum! {
    /// Where a batch stands.
    BatchState {
        /// It can be read, and has cost nothing yet.
        Open = "open",
        /// It is paid for, and stays readable.
        Acked = "acked",
        /// It was not acked in time, and cost nothing.
        Expired = "expired",
    }
}

/// The answer to a pull or an ack.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Envelope {
    /// How it went.
    pub status: EnvelopeStatus,
    /// The batch. After an ack, it holds the bill.
    pub batch: Option<Batch>,
    /// Why there is less than was asked for.
    pub constraints: Vec<Constraint>,
}

/// Rows that are paid for together.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Batch {
    /// Its id.
    #[serde(rename = "batch_id")]
    pub id: String,
    /// Where it stands.
    pub state: BatchState,
    /// How many rows it has.
    pub row_count: u64,
    /// How many were billed, which may be fewer.
    pub billed_rows: Option<u64>,
    /// What they cost.
    pub billed_amount: Option<Money>,
    /// The price of 1,000 rows when it was opened.
    pub price_per_1000_at_open: Option<Money>,
    /// When it lapses unless it is acked.
    pub expires_at: Option<Timestamp>,
    /// When it was opened.
    pub created_at: Option<Timestamp>,
    /// When it was acked.
    pub acked_at: Option<Timestamp>,
    /// When it lapsed.
    pub expired_at: Option<Timestamp>,
    /// What went into it. Only [`Feed::batch`](super::Feed::batch) brings this.
    pub manifest: Option<Value>,
    /// What limited it. Only [`Feed::batch`](super::Feed::batch) brings these.
    pub constraints: Vec<Constraint>,
}

impl Envelope {
    pub(super) fn read(reply: Lenient<'_>) -> Result<Self> {
        Ok(Envelope {
            status: reply.text("status").into(),
            batch: nested(reply, "batch").map(Batch::read).transpose()?,
            constraints: Constraint::list(reply, "constraints"),
        })
    }

    /// The batch that a pull offers for reading.
    pub(super) fn offered(&self) -> Option<&Batch> {
        use EnvelopeStatus::{NothingAvailable, QuotaExhausted, Unavailable};
        let is_refused = matches!(self.status, Unavailable | QuotaExhausted | NothingAvailable);
        self.batch.as_ref().filter(|_| !is_refused)
    }
}

impl Batch {
    pub(super) fn read(reply: Lenient<'_>) -> Result<Self> {
        Ok(Batch {
            id: required(reply, "batch_id")?,
            state: reply.text("state").into(),
            row_count: reply.integer("row_count"),
            billed_rows: reply.optional_integer("billed_rows"),
            billed_amount: Money::read(reply, "billed_amount"),
            price_per_1000_at_open: Money::read(reply, "price_per_1000_at_open"),
            expires_at: time(reply, "expires_at"),
            created_at: time(reply, "created_at"),
            acked_at: time(reply, "acked_at"),
            expired_at: time(reply, "expired_at"),
            manifest: present(reply, "manifest"),
            constraints: Constraint::list(reply, "constraints"),
        })
    }
}
