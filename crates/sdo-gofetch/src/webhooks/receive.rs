//! The receiving end of a webhook.

use hmac::{Hmac, KeyInit, Mac};
use sdo_proto::http::HeaderMap;
use sdo_proto::service::{Lenient, header_text, read_json_object};
use sdo_proto::{ApiKind, Error, ErrorKind, Raw, Result, Timestamp};
use serde::{Serialize, Serializer};
use serde_json::json;
use sha2::Sha256;
use subtle::ConstantTimeEq;

use crate::event::Event;
use crate::jobs::{Scraper, State};
use crate::reply::{float, nested, time};

/// Whether `signature`, the `X-Webhook-Signature` header, is that of `body` under `secret`.
///
/// Pass the body as it arrived. The comparison takes constant time, and an empty secret, with
/// which anyone could sign, verifies nothing.
#[must_use]
pub fn verify_signature(body: &[u8], signature: impl AsRef<[u8]>, secret: &str) -> bool {
    let Ok(mac) = Hmac::<Sha256>::new_from_slice(secret.as_bytes()) else { return false };
    let digest = mac.chain_update(body).finalize().into_bytes();
    let expected = format!("sha256={}", base16ct::lower::encode_string(&digest));
    !secret.is_empty() && bool::from(expected.as_bytes().ct_eq(signature.as_ref()))
}

/// What a webhook delivered, in either of the service's two forms. In serde, it is the payload
/// that Apify would send.
///
/// Only the body is signed, and it has no time in it: go by [`state`](Notification::state)
/// rather than the event, and expect repeats.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Notification {
    /// What happened. The header that tells it is not signed.
    pub event: Option<Event>,
    /// The `X-Delivery-ID` header, which is not signed.
    pub delivery_id: Option<String>,
    /// The job.
    pub job_id: Option<String>,
    /// Where the job stands.
    pub state: Option<State>,
    /// The id under which its results are found.
    pub dataset_id: Option<String>,
    /// What it cost. Only the newer form tells.
    pub usage_total_usd: Option<f64>,
    /// Its scraper. Only the older form tells.
    pub scraper: Option<Scraper>,
    /// When it began. Only the older form tells.
    pub started_at: Option<Timestamp>,
    /// When it ended. Only the older form tells.
    pub finished_at: Option<Timestamp>,
    /// The whole body.
    pub raw: Raw,
}

impl Notification {
    /// Reads a request whose signature holds. Any other is an [`ApiKind::Auth`] error.
    pub fn verified(headers: &HeaderMap, body: &[u8], secret: &str) -> Result<Self> {
        let signature = headers.get("x-webhook-signature");
        if !signature.is_some_and(|signature| verify_signature(body, signature, secret)) {
            let text = "X-Webhook-Signature is missing, or is not that of this body and secret";
            return Err(Error::new(ErrorKind::Api(ApiKind::Auth), text));
        }
        let delivery_id = header_text(headers, "x-delivery-id").map(Into::into);
        let event = header_text(headers, "x-event-type");
        Ok(Notification { delivery_id, ..Notification::unverified(body, event.as_deref())? })
    }

    /// Reads a body without asking who sent it. `event` is the `X-Event-Type` header.
    #[doc(alias = "transform_payload")]
    pub fn unverified(body: &[u8], event: Option<&str>) -> Result<Self> {
        let json = read_json_object(body)?;
        let body = Lenient(&json);
        let mut read = match nested(body, "resource") {
            Some(resource) => Notification::newer(body, resource),
            None => Notification::older(body, body.object("data")),
        };
        read.event = event.filter(|name| !name.is_empty()).map(Event::from).or(read.event);
        Ok(read)
    }

    fn newer(body: Lenient<'_>, resource: Lenient<'_>) -> Self {
        let state = resource.filled_text("status").map_or(State::Running, State::from);
        Notification {
            event: Some(format!("ACTOR.RUN.{}", state.as_str().replace('-', "_")).into()),
            delivery_id: None,
            job_id: resource.optional_text("id"),
            state: Some(state),
            dataset_id: resource.filled_text("defaultDatasetId").or(resource.optional_text("id")),
            usage_total_usd: float(resource, "usageTotalUsd"),
            scraper: None,
            started_at: None,
            finished_at: None,
            raw: body.0.clone().into(),
        }
    }

    fn older(body: Lenient<'_>, data: Lenient<'_>) -> Self {
        let state = |word: String| State::from_native(&word).unwrap_or(word.into());
        Notification {
            event: body.optional_text("event").map(Event::from),
            delivery_id: None,
            job_id: data.optional_text("job_id"),
            state: data.optional_text("status").map(state),
            dataset_id: data.optional_text("job_id"),
            usage_total_usd: None,
            scraper: data.optional_text("scraper_type").map(Scraper::from),
            started_at: time(data, "started_at"),
            finished_at: time(data, "completed_at"),
            raw: body.0.clone().into(),
        }
    }
}

impl Serialize for Notification {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({
            "userId": "gofetch",
            "eventType": self.event.as_ref().map(Event::apify_name),
            "eventData": {"actorId": self.scraper, "actorRunId": self.job_id},
            "defaultDatasetId": self.dataset_id,
            "resource": {
                "id": self.job_id,
                "actId": self.scraper,
                "userId": "gofetch",
                "status": self.state,
                "defaultDatasetId": self.dataset_id,
                "usageTotalUsd": self.usage_total_usd,
                "startedAt": self.started_at,
                "finishedAt": self.finished_at,
            },
            "_gofetch_payload": self.raw,
        })
        .serialize(serializer)
    }
}
