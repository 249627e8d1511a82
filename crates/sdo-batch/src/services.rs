//! The services of a run, each with the driver of its own client.

use std::sync::Arc;

use sdo_proto::route::Climb;
use sdo_proto::{Provider, Scrape, Secret};
use sdo_ureq::{Blocking, Driver};

/// For a service that cannot tell its plan's slots. The smallest plans have five.
const DEFAULT_SLOTS: usize = 5;

/// Each slot takes a thread or two.
const MOST_SLOTS: usize = 1000;

#[derive(Clone)]
pub(crate) struct Service {
    pub(crate) provider: Arc<dyn Provider>,
    pub(crate) driver: Blocking,
}

/// In order of preference.
#[derive(Clone)]
pub(crate) struct Services(pub(crate) Vec<Service>);

impl Service {
    /// The client's limit, or else the plan's, which then becomes the client's.
    pub(crate) fn settle_slots(&self) -> usize {
        let limiter = self.provider.session().limiter();
        let slots = (limiter.max_concurrency())
            .or_else(|| self.driver.run(self.provider.plan_concurrency()).ok().flatten())
            .unwrap_or(DEFAULT_SLOTS)
            .clamp(1, MOST_SLOTS);
        limiter.set_max_concurrency(slots);
        slots
    }
}

impl Services {
    pub(crate) fn providers(&self) -> impl Iterator<Item = &dyn Provider> {
        self.0.iter().map(|service| &*service.provider)
    }

    pub(crate) fn names(&self) -> Vec<&'static str> {
        self.providers().map(Provider::name).collect()
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Service> {
        self.0.iter().find(|service| service.provider.name() == name)
    }

    pub(crate) fn climb(&self, scrape: &Scrape, auto: bool) -> sdo_proto::Result<Climb> {
        Climb::new(self.providers(), scrape, auto)
    }

    pub(crate) fn secrets(&self) -> impl Iterator<Item = &Secret> {
        self.providers().map(|provider| provider.session().secret())
    }

    /// `text` with every service's credential masked.
    pub(crate) fn mask(&self, text: &str) -> String {
        self.secrets().fold(text.to_owned(), |text, secret| secret.mask(&text))
    }

    pub(crate) fn redact(&self, error: sdo_proto::Error) -> sdo_proto::Error {
        self.secrets().fold(error, sdo_proto::Error::redacted)
    }

    pub(crate) fn size_cap(&self) -> u64 {
        let caps = self.providers().map(|provider| provider.session().max_response_bytes());
        caps.min().unwrap_or(0) as u64
    }
}
