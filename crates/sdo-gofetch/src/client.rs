//! The client.

use sdo_proto::{Driver, Limiter, Result, Settings};

use crate::api::Api;
use crate::feeds::{Feed, Listing};
use crate::jobs::Jobs;
use crate::paging::{List, Listed, Paging};
use crate::webhooks::Webhooks;

/// A GoFetch client. The driver `D` makes it blocking, async or hand-stepped.
///
/// Clones are cheap, and share their connections and their limiter.
///
/// | Setting | Variable | Default |
/// | --- | --- | --- |
/// | `token` | `GOFETCH_API_KEY` | required |
/// | `base_url` | | `https://go-fetch.io` |
/// | `timeout` | | 30 s |
/// | `retries`, `backoff`, `max_backoff` | | 3, 1 s, 30 s |
///
/// `max_credits` is refused, since GoFetch bills in money and often after the reply.
#[derive(Debug, Clone)]
pub struct GoFetch<D> {
    api: Api,
    driver: D,
}

impl<D: Driver> GoFetch<D> {
    /// A client with these settings. The environment fills in what they leave unset.
    pub fn new(driver: D, settings: Settings) -> Result<Self> {
        Ok(GoFetch { api: Api::new(&settings, |name| driver.var(name))?, driver })
    }

    /// A client that is set up by the environment alone.
    pub fn from_env(driver: D) -> Result<Self> {
        GoFetch::new(driver, Settings::new())
    }

    /// The scrapers, which run as jobs.
    pub fn jobs(&self) -> Jobs<D> {
        Jobs::new(self.api.clone(), self.driver.clone())
    }

    /// The account's webhooks.
    pub fn webhooks(&self) -> Webhooks<D> {
        Webhooks::new(self.api.clone(), self.driver.clone())
    }

    /// One dataset feed. Nothing is sent yet.
    pub fn feed(&self, slug: &str) -> Feed<D> {
        Feed::new(self.api.clone(), slug, self.driver.clone())
    }

    /// One page of the account's feeds, paused ones included.
    pub fn list_feeds(&self, paging: Paging) -> D::Reply<List<Listing>> {
        self.driver.run(self.feeds().page(paging))
    }

    /// All the account's feeds, fetched as they are read.
    pub fn list_all_feeds(&self, paging: Paging) -> D::Items<Listing> {
        self.driver.items(self.feeds().all(paging))
    }

    fn feeds(&self) -> Listed<Listing> {
        Listed::records(&self.api, &["datasets"], Listing::read)
    }
}

impl<D> GoFetch<D> {
    /// The same client, limiter included, on another driver.
    pub fn with_driver<E: Driver>(&self, driver: E) -> GoFetch<E> {
        GoFetch { api: self.api.clone(), driver }
    }

    /// The limiter, which tells what is in flight.
    pub fn limiter(&self) -> &Limiter {
        self.api.session.limiter()
    }

    /// Masks this client's key, and whatever else looks like one, in `text`.
    pub fn redact(&self, text: &str) -> String {
        self.api.session.secret().redact(text)
    }
}
