//! Webhooks: managing them, and reading what they deliver. Only jobs have them.

mod receive;
mod replies;

pub use self::receive::{Notification, verify_signature};
pub use self::replies::{Delivery, Webhook};
pub use crate::event::Event;

use sdo_proto::http::Method;
use sdo_proto::{Driver, Error, setters};
use serde::Serialize;

use crate::api::{Api, Route, or_absent};
use crate::classify::{Class, warn_if_created};
use crate::event::native_names;
use crate::paging::{Kind, List, Listed, Paging};

/// The account's webhooks, from [`GoFetch::webhooks`](crate::GoFetch::webhooks).
#[derive(Debug, Clone)]
pub struct Webhooks<D> {
    api: Api,
    driver: D,
}

/// What to set on a webhook. An update leaves alone what is unset here.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[must_use]
pub struct WebhookOptions {
    /// Where deliveries go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<Vec<String>>,
    /// Whether it delivers. A new webhook does, unless this says otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_active: Option<bool>,
}

impl WebhookOptions {
    /// Nothing set.
    pub fn new() -> Self {
        WebhookOptions::default()
    }

    /// Sets the events to deliver: each an [`Event`], or its name on GoFetch or Apify.
    pub fn events(mut self, events: impl IntoIterator<Item: Into<Event>>) -> Self {
        self.events = Some(native_names(events));
        self
    }

    setters! {
        some_text: url;
        some: is_active(bool);
    }
}

impl<D: Driver> Webhooks<D> {
    pub(crate) fn new(api: Api, driver: D) -> Self {
        Webhooks { api, driver }
    }

    /// Creates a webhook, which needs a `url` and `events`. It is sent again only when none can
    /// have been made.
    pub fn create(&self, options: &WebhookOptions) -> D::Reply<Webhook> {
        self.driver.run(self.api.session.call(|| {
            if options.url.is_none() || options.events.is_none() {
                return Err(Error::invalid("a new webhook needs `url` and `events`"));
            }
            let body = options.clone().is_active(options.is_active.unwrap_or(true));
            let route = Route::new(Method::POST, &["webhooks"]).json(&body).class(Class::Once);
            Ok(self.api.read(route, Webhook::read).map_err(|error| {
                warn_if_created(
                    error,
                    "the webhook may exist, so list them before creating it again",
                )
            }))
        }))
    }

    /// A webhook, or `None` if there is no such webhook.
    pub fn get(&self, webhook_id: &str) -> D::Reply<Option<Webhook>> {
        let route = Route::new(Method::GET, &["webhooks", webhook_id]);
        self.driver.run(or_absent(self.api.read(route, Webhook::read)))
    }

    /// Changes what `options` sets.
    pub fn update(&self, webhook_id: &str, options: &WebhookOptions) -> D::Reply<Webhook> {
        let route = Route::new(Method::PATCH, &["webhooks", webhook_id]).json(options);
        self.driver.run(self.api.read(route, Webhook::read))
    }

    /// Deletes a webhook. One that is already gone counts as deleted.
    pub fn delete(&self, webhook_id: &str) -> D::Reply<()> {
        let route = Route::new(Method::DELETE, &["webhooks", webhook_id]);
        self.driver.run(or_absent(self.api.send(route)).map(drop))
    }

    /// One page of the webhooks.
    pub fn list(&self, paging: Paging) -> D::Reply<List<Webhook>> {
        self.driver.run(self.webhooks().page(paging))
    }

    /// All the webhooks, fetched as they are read.
    pub fn list_all(&self, paging: Paging) -> D::Items<Webhook> {
        self.driver.items(self.webhooks().all(paging))
    }

    /// One page of a webhook's deliveries.
    #[doc(alias = "dispatches")]
    pub fn list_deliveries(&self, webhook_id: &str, paging: Paging) -> D::Reply<List<Delivery>> {
        self.driver.run(self.deliveries(webhook_id).page(paging))
    }

    /// All of a webhook's deliveries, fetched as they are read.
    pub fn list_all_deliveries(&self, webhook_id: &str, paging: Paging) -> D::Items<Delivery> {
        self.driver.items(self.deliveries(webhook_id).all(paging))
    }

    fn webhooks(&self) -> Listed<Webhook> {
        Listed::records(&self.api, &["webhooks"], Webhook::read).kind(Kind::Webhooks)
    }

    fn deliveries(&self, webhook_id: &str) -> Listed<Delivery> {
        Listed::records(&self.api, &["webhooks", webhook_id, "deliveries"], Delivery::read)
            .kind(Kind::Webhooks)
    }
}
