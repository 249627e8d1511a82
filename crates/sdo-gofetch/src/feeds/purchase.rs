//! Buying, under a key and a ceiling that make it safe to repeat.

use sdo_proto::http::{HeaderValue, Method};
use sdo_proto::machine::Call;
use sdo_proto::service::header_value;
use sdo_proto::{ApiKind, Error, ErrorKind, Result, setters};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::dataset::Dataset;
use super::export::{Format, Receipt};
use crate::api::path;
use crate::classify::Class;
use crate::refusal::Reasons;
use crate::reply::undecodable;

const ORDER_VERSION: u32 = 1;

/// What to buy. One purchase buys at most a batch, and at most what is left of the day's quota.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Purchase {
    /// The key under which the service remembers it. The default is 32 random hex digits.
    pub idempotency_key: Option<String>,
    /// The ceiling: the most rows to pay for. The default is the new rows of a fresh quote.
    pub expected_items: Option<u64>,
    /// The file's format. The service's default is JSON Lines.
    pub format: Option<Format>,
}

impl Purchase {
    /// All that is on offer, under a new key.
    pub fn new() -> Self {
        Purchase::default()
    }

    setters! {
        some_text: idempotency_key;
        some: expected_items(u64), format(Format);
    }
}

/// A purchase with its key and ceiling fixed. Store it with serde before
/// [`place`](super::Feed::place), and place it again after a crash, a timeout or a 5xx.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    slug: String,
    idempotency_key: String,
    expected_items: u64,
    format: Option<Format>,
}

impl Order {
    /// The feed that it is for.
    pub fn slug(&self) -> &str {
        &self.slug
    }

    /// The key.
    pub fn idempotency_key(&self) -> &str {
        &self.idempotency_key
    }

    /// The ceiling.
    pub fn expected_items(&self) -> u64 {
        self.expected_items
    }

    /// The format, if one was asked for.
    pub fn format(&self) -> Option<Format> {
        self.format
    }
}

/// A purchase that went through.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bought {
    /// The bill, and the export that is being built.
    pub receipt: Receipt,
    /// The key and ceiling that were last sent.
    pub order: Order,
}

#[derive(Serialize)]
struct Body {
    expected_items: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format>,
}

impl Dataset {
    pub(super) fn buy(&self, purchase: &Purchase) -> Call<Bought> {
        let (dataset, follows_quote) = (self.clone(), purchase.expected_items.is_none());
        self.prepare(purchase).and_then(move |order| {
            dataset.place(order.clone()).then(move |bought| {
                match bought.as_ref().err().filter(|_| follows_quote).and_then(fresh_count) {
                    Some(expected_items) => dataset.place(Order { expected_items, ..order }),
                    None => Call::done(bought),
                }
            })
        })
    }

    pub(super) fn prepare(&self, purchase: &Purchase) -> Call<Order> {
        let Purchase { idempotency_key, expected_items, format } = purchase.clone();
        let slug = self.slug.to_string();
        self.api.session.call(|| {
            path(&[&slug])?;
            idempotency_key.as_deref().map(key_header).transpose()?;
            let ceiling = match expected_items {
                Some(ceiling) => Call::done(Ok(ceiling)),
                None => self.quote().try_map(|quote| {
                    quote.items.new.ok_or_else(|| undecodable("the quote has no count of new rows"))
                }),
            };
            Ok(ceiling.and_then(move |expected_items| {
                Call::with_tick(move |_, random| {
                    let idempotency_key = idempotency_key.unwrap_or(format!("{random:032x}"));
                    let version = ORDER_VERSION;
                    Call::done(Ok(Order { version, slug, idempotency_key, expected_items, format }))
                })
            }))
        })
    }

    pub(super) fn place(&self, order: Order) -> Call<Bought> {
        self.api.session.call(|| {
            // Keys are kept for each feed, so another feed would take this one for a new purchase.
            if *order.slug != *self.slug {
                let text =
                    format!("the order is for the feed {:?}, not {:?}", order.slug, self.slug);
                return Err(Error::invalid(text));
            }
            let route = self
                .route(Method::POST, &["download"])
                .header("idempotency-key", key_header(&order.idempotency_key)?)
                .json(&Body { expected_items: order.expected_items, format: order.format })
                .class(Class::Replayable);
            Ok(self.api.read(route, Receipt::read).then(|receipt| {
                Call::done(match receipt {
                    Ok(receipt) => Ok(Bought { receipt, order }),
                    Err(error) => Err(naming(error, order)),
                })
            }))
        })
    }
}

fn naming(error: Error, order: Order) -> Error {
    let Order { idempotency_key, expected_items, .. } = &order;
    let format = order.format.map(|format| format!(" and `format` {format}")).unwrap_or_default();
    let note = format!(
        "the order has `idempotency_key` {idempotency_key}, `expected_items` {expected_items}{format}"
    );
    error.with_note(note).with_detail(order)
}

/// The count in a `quote_stale` refusal.
fn fresh_count(error: &Error) -> Option<u64> {
    let is_stale =
        error.kind() == ErrorKind::Api(ApiKind::Conflict) && error.code() == Some("quote_stale");
    error.detail::<Reasons>().filter(|_| is_stale)?.quote.as_ref()?.items.new
}

/// An empty key is not taken for none: a new one in its place would buy again.
fn key_header(key: &str) -> Result<HeaderValue> {
    match key.trim() {
        "" => Err(Error::invalid("`idempotency_key` is empty")),
        _ => header_value("`idempotency_key`", key),
    }
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        ORDER_VERSION => Ok(ORDER_VERSION),
        other => Err(de::Error::custom(format!(
            "the order is of version {other}, and this library reads version {ORDER_VERSION}"
        ))),
    }
}
