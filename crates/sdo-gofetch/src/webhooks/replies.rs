use sdo_proto::service::Lenient;
use sdo_proto::{Result, Secret, Timestamp};
use serde::Serialize;

use crate::event::{Event, apify_name, apify_names};
use crate::reply::{exposed, id, required, time};

/// A webhook. In serde, it has Apify's keys and event names, and its secret is in the clear.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Webhook {
    /// Its id.
    pub id: String,
    /// Where deliveries go.
    #[serde(rename = "requestUrl")]
    pub url: String,
    /// What it delivers.
    #[serde(rename = "eventTypes", serialize_with = "apify_names")]
    pub events: Vec<Event>,
    /// Whether it delivers.
    pub is_active: bool,
    /// The secret that signs its deliveries. It prints as `***`.
    #[serde(serialize_with = "exposed")]
    pub signing_secret: Option<Secret>,
    /// How many deliveries have failed.
    pub failed_deliveries: u64,
    /// When it last delivered.
    pub last_delivery_at: Option<Timestamp>,
    /// When it was made.
    pub created_at: Option<Timestamp>,
}

/// The service's record of one event sent to a webhook. In serde, it has Apify's keys.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Delivery {
    /// Its id.
    pub id: String,
    /// The webhook.
    pub webhook_id: Option<String>,
    /// The job.
    pub job_id: Option<String>,
    /// What happened.
    #[serde(rename = "eventType", serialize_with = "apify_name")]
    pub event: Event,
    /// What set it off.
    pub trigger_source: Option<String>,
    /// Such as `delivered`.
    pub status: String,
    /// How often it was sent.
    pub attempts: u64,
    /// When it arrived.
    pub delivered_at: Option<Timestamp>,
    /// When it was made.
    pub created_at: Option<Timestamp>,
}

impl Webhook {
    pub(super) fn read(reply: Lenient<'_>) -> Result<Self> {
        Ok(Webhook {
            id: required(reply, "id")?,
            url: reply.text("url"),
            events: reply.texts("events").into_iter().map(Event::from).collect(),
            is_active: reply.flag("is_active"),
            signing_secret: reply.optional_text("signing_secret").map(Secret::new),
            failed_deliveries: reply.integer("failed_deliveries"),
            last_delivery_at: time(reply, "last_delivery_at"),
            created_at: time(reply, "created_at"),
        })
    }
}

impl Delivery {
    pub(super) fn read(reply: Lenient<'_>) -> Result<Self> {
        Ok(Delivery {
            id: required(reply, "id")?,
            webhook_id: id(reply, "webhook"),
            job_id: id(reply, "job"),
            event: reply.text("event_type").into(),
            trigger_source: reply.optional_text("trigger_source"),
            status: reply.text("status"),
            attempts: reply.integer("attempts"),
            delivered_at: time(reply, "delivered_at"),
            created_at: time(reply, "created_at"),
        })
    }
}
