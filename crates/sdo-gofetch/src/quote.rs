//! What a purchase would buy and cost, and what limits it. Both come with refusals too.

use sdo_proto::service::Lenient;
use serde::Serialize;

use crate::money::Money;
use crate::reply::nested;

/// An offer. The one that comes with an error may lack any field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Quote {
    /// The rows on offer.
    pub items: QuotedItems,
    /// The price of 1,000 rows.
    pub price_per_1000: Option<Money>,
    /// What the new rows cost.
    pub amount: Option<Money>,
    /// What the account holds.
    pub balance: Option<Money>,
    /// Whether the balance covers the amount.
    pub affordable: Option<bool>,
    /// The formats that the file can have.
    pub formats: Vec<String>,
    /// Why nothing can be bought now.
    pub blocked: Option<Constraint>,
    /// `fixed`, or `moving` if the count may change before the purchase.
    pub quote_kind: Option<String>,
    /// Whether a purchase would take up an unfinished one.
    pub resuming: Option<bool>,
    /// Whether the feed sells files at all. Only an [`Overview`](crate::feeds::Overview) tells.
    pub supported: Option<bool>,
}

/// The rows in a [`Quote`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct QuotedItems {
    /// Those that would be billed.
    pub new: Option<u64>,
    /// Those that are yours already.
    pub owned: Option<u64>,
    /// Both.
    pub total: Option<u64>,
}

impl Quote {
    pub(crate) fn read(reply: Lenient<'_>) -> Self {
        let count = |key| reply.object("items").optional_integer(key);
        Quote {
            items: QuotedItems { new: count("new"), owned: count("owned"), total: count("total") },
            price_per_1000: Money::read(reply, "price_per_1000"),
            amount: Money::read(reply, "amount"),
            balance: Money::read(reply, "balance"),
            affordable: reply.0["affordable"].as_bool(),
            formats: reply.texts("formats"),
            blocked: nested(reply, "blocked").map(Constraint::read),
            quote_kind: reply.optional_text("quote_kind"),
            resuming: reply.0["resuming"].as_bool(),
            supported: reply.0["supported"].as_bool(),
        }
    }
}

/// Something that limits a feed, a batch or a purchase.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Constraint {
    /// Such as `index_drop`, `fewer_than_quoted`, `nothing_new` or `insufficient_credits`.
    pub code: String,
    /// The service's words.
    pub message: String,
}

impl Constraint {
    pub(crate) fn read(reply: Lenient<'_>) -> Self {
        Constraint { code: reply.text("code"), message: reply.text("message") }
    }

    pub(crate) fn list(reply: Lenient<'_>, key: &str) -> Vec<Self> {
        reply.objects(key, Constraint::read)
    }
}
