//! A feed's settings and stock.

use sdo_proto::http::Method;
use sdo_proto::machine::Call;
use sdo_proto::service::Lenient;
use sdo_proto::{Error, Result, Timestamp, setters};
use serde::Serialize;
use serde_json::Value;

use super::batch::Batch;
use super::dataset::Dataset;
use crate::money::Money;
use crate::quote::{Constraint, Quote};
use crate::reply::{nested, present, required, time};

/// A feed in the account's list.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// The name to give [`GoFetch::feed`](crate::GoFetch::feed).
    pub slug: String,
    /// Its title.
    pub name: String,
    /// What it holds.
    pub description: String,
    /// `pool` or `upload`.
    pub kind: String,
    /// The price of 1,000 rows.
    pub price_per_1000: Option<Money>,
    /// False while it is paused.
    pub is_active: bool,
    /// When it last changed.
    pub updated_at: Option<Timestamp>,
    /// Its rows.
    pub items: Stock,
    /// The batch that waits for an ack.
    pub open_batch_id: Option<String>,
    /// What is wrong with it.
    pub degraded: Vec<Constraint>,
}

/// The rows of a [`Listing`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stock {
    /// All of them.
    pub total: Option<u64>,
    /// Those that you have had.
    pub delivered: Option<u64>,
    /// The rest.
    pub undelivered: Option<u64>,
}

/// All that the service tells of a feed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// Its name in paths.
    pub slug: String,
    /// Its title.
    pub name: String,
    /// Its settings.
    pub config: Config,
    /// The price of 1,000 rows.
    pub price_per_1000: Option<Money>,
    /// The largest daily quota that can be set.
    pub max_daily_quota: Option<u64>,
    /// The largest batch size that can be set.
    pub max_batch_size: Option<u64>,
    /// The rows on offer.
    pub pool: Pool,
    /// The rows that you have had.
    pub delivered: Delivered,
    /// The batch that waits for an ack. It is found here even while the feed is paused.
    pub open_batch: Option<Batch>,
    /// The list of what you own already.
    pub owned_index: OwnedIndex,
    /// What a purchase would buy and cost.
    pub download: Option<Quote>,
    /// What is wrong with it.
    pub degraded: Vec<Constraint>,
}

/// A feed's settings.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Config {
    /// The segment that its rows come from.
    pub band: Option<String>,
    /// The most rows in a day.
    pub daily_quota: Option<u64>,
    /// The most rows in a batch.
    pub batch_size: Option<u64>,
    /// How long a batch waits for its ack.
    pub ack_ttl_hours: Option<u64>,
    /// False while it is paused.
    pub is_active: bool,
}

/// The rows that a feed has on offer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Pool {
    /// Whether the feed has a pool.
    pub supported: bool,
    /// How many rows are in it.
    pub available: Option<u64>,
    /// Such as `refused`.
    pub status: Option<String>,
    /// When it was last filled.
    pub refreshed_at: Option<Timestamp>,
    /// Whether that is too long ago.
    pub stale: bool,
    /// Why it was not filled.
    pub refusal_code: Option<String>,
}

/// The rows that a feed has handed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Delivered {
    /// Today.
    pub today: Option<u64>,
    /// Ever.
    pub total: Option<u64>,
    /// The part of today's quota that an open batch holds.
    pub quota_reserved: Option<u64>,
    /// What is left of today's quota.
    pub quota_remaining: Option<u64>,
}

/// The list of what the account owns already.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OwnedIndex {
    /// Its entries.
    pub row_count: Option<u64>,
    /// When it was loaded.
    pub loaded_at: Option<Timestamp>,
    /// Where its file is stored.
    pub source_file: Option<String>,
    /// That file's name.
    pub source_name: Option<String>,
    /// The lines that could not be used.
    pub skipped_count: Option<u64>,
    /// How the last upload went. The service rejects one with `index_missing`, `index_too_small`,
    /// `index_skip_rate` or `index_shrunk`.
    pub latest_load: Option<Value>,
}

/// The settings of a feed that can be changed. Set at least one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[must_use]
pub struct ConfigChange {
    /// The most rows in a day.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daily_quota: Option<u64>,
    /// The most rows in a batch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_size: Option<u64>,
}

impl ConfigChange {
    /// Nothing set.
    pub fn new() -> Self {
        ConfigChange::default()
    }

    setters! {
        some: daily_quota(u64), batch_size(u64);
    }
}

impl Listing {
    pub(crate) fn read(reply: Lenient<'_>) -> Result<Self> {
        let count = |key| reply.object("items").optional_integer(key);
        Ok(Listing {
            slug: required(reply, "slug")?,
            name: reply.text("name"),
            description: reply.text("description"),
            kind: reply.text("kind"),
            price_per_1000: Money::read(reply, "price_per_1000"),
            is_active: reply.flag("is_active"),
            updated_at: time(reply, "updated_at"),
            items: Stock {
                total: count("total"),
                delivered: count("delivered"),
                undelivered: count("undelivered"),
            },
            open_batch_id: reply.optional_text("open_batch_id"),
            degraded: Constraint::list(reply, "degraded"),
        })
    }
}

impl Overview {
    fn read(reply: Lenient<'_>) -> Result<Self> {
        let [config, pool, delivered, index] =
            ["config", "pool", "delivered", "owned_index"].map(|key| reply.object(key));
        Ok(Overview {
            slug: reply.text("slug"),
            name: reply.text("name"),
            config: Config {
                band: config.optional_text("band"),
                daily_quota: config.optional_integer("daily_quota"),
                batch_size: config.optional_integer("batch_size"),
                ack_ttl_hours: config.optional_integer("ack_ttl_hours"),
                is_active: config.flag("is_active"),
            },
            price_per_1000: Money::read(reply, "price_per_1000"),
            max_daily_quota: reply.optional_integer("max_daily_quota"),
            max_batch_size: reply.optional_integer("max_batch_size"),
            pool: Pool {
                supported: pool.flag("supported"),
                available: pool.optional_integer("available"),
                status: pool.optional_text("status"),
                refreshed_at: time(pool, "refreshed_at"),
                stale: pool.flag("stale"),
                refusal_code: pool.optional_text("refusal_code"),
            },
            delivered: Delivered {
                today: delivered.optional_integer("today"),
                total: delivered.optional_integer("total"),
                quota_reserved: delivered.optional_integer("quota_reserved"),
                quota_remaining: delivered.optional_integer("quota_remaining"),
            },
            open_batch: nested(reply, "open_batch").map(Batch::read).transpose()?,
            owned_index: OwnedIndex {
                row_count: index.optional_integer("row_count"),
                loaded_at: time(index, "loaded_at"),
                source_file: index.optional_text("source_file"),
                source_name: index.optional_text("source_name"),
                skipped_count: index.optional_integer("skipped_count"),
                latest_load: present(index, "latest_load"),
            },
            download: nested(reply, "download").map(Quote::read),
            degraded: Constraint::list(reply, "degraded"),
        })
    }
}

impl Dataset {
    pub(super) fn overview(&self) -> Call<Overview> {
        self.api.read(self.route(Method::GET, &[]), Overview::read)
    }

    pub(super) fn update_config(&self, change: ConfigChange) -> Call<Overview> {
        if change == ConfigChange::new() {
            return Call::done(Err(Error::invalid("give `daily_quota`, `batch_size` or both")));
        }
        self.api.read(self.route(Method::PATCH, &["config"]).json(&change), Overview::read)
    }
}
