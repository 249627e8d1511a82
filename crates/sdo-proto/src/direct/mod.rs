//! A polite `GET` straight to the target, with no service and no cost.

mod classify;
#[cfg(test)]
mod tests;

use std::time::Duration;

use http::Method;
use http::header::AUTHORIZATION;
use serde::{Deserialize, Serialize};

use self::classify::{Rules, sendable};
use crate::client::redact::Secret;
use crate::client::session::{Defaults, Session};
use crate::limit::queue::Limiter;
use crate::machine::batch::Batch;
use crate::machine::call::Call;
use crate::machine::exchange::Delivery;
use crate::machine::scrapes::Scrapes;
use crate::page::Dialect;
use crate::route::provider::{Order, PageOptions, Provider};
use crate::wire::{self, Headers, basic_authentication, header_value, invalid_target};
use crate::{Driver, Page, Result, SansIo, Settings};

const DEFAULTS: Defaults = Defaults::new(Duration::from_secs(30), 2, Duration::from_millis(500));

/// A client that fetches pages itself. It keeps `min_interval` between any two requests, obeys
/// `Retry-After` and follows redirects. It does not read `robots.txt` or keep cookies.
///
/// Only a 2xx is a page; any other status is an [`ApiKind::Status`](crate::ApiKind::Status) error.
/// The defaults are a timeout of 30 s and 2 retries, from 500 ms to 30 s apart. Set a `user_agent`
/// that names your project. A token or base URL in the settings is ignored.
#[derive(Debug, Clone)]
pub struct Direct<D> {
    session: Session,
    driver: D,
}

/// What to fetch directly.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Fetch {
    /// The target. A user name and password in it are sent as basic authentication.
    pub url: String,
    /// Headers, which replace the client's own. Credentials do not follow a redirect to another origin.
    pub headers: Headers,
}

crate::options_from_url!(Fetch);

impl Fetch {
    /// A plain fetch of `url`.
    pub fn new(url: impl Into<String>) -> Self {
        Fetch { url: url.into(), headers: Headers::default() }
    }

    /// Sets a header, in place of any of that name.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.set(name, value);
        self
    }
}

impl PageOptions for Fetch {
    fn url(&self) -> &str {
        &self.url
    }

    fn set_url(&mut self, url: &str) {
        url.clone_into(&mut self.url);
    }

    fn order(&self) -> Result<Order> {
        let url = wire::parse_target(&self.url)?;
        let mut headers = self.headers.checked()?;
        if let Some(basic) = basic_authentication(&url) {
            let mut value = header_value("the URL's user name", &basic)?;
            value.set_sensitive(true);
            headers.entry(AUTHORIZATION).or_insert(value);
        }
        let target = sendable(url).map_err(|why| invalid_target(&self.url, why))?.to_string();
        Ok(Order { method: Method::GET, target, headers, body: Vec::new(), price: None })
    }
}

impl<D: Driver> Direct<D> {
    /// A client with these settings.
    pub fn new(driver: D, settings: Settings) -> Result<Self> {
        Ok(Direct { session: Session::new(&settings, DEFAULTS, Secret::default())?, driver })
    }

    /// Fetches one page. Pass a URL, or a [`Fetch`] with headers.
    pub fn scrape(&self, fetch: impl Into<Fetch>) -> D::Reply<Page> {
        self.driver.run(self.page_call(&fetch.into()))
    }

    /// Fetches many pages, `concurrency` at a time. The input is read lazily, and each result
    /// comes with its index as soon as it is there.
    pub fn scrape_all<I>(
        &self,
        fetches: I,
        concurrency: usize,
    ) -> D::Batch<Scrapes<Direct<SansIo>, I::IntoIter>, Page>
    where
        I: IntoIterator<Item: Into<Fetch>>,
    {
        let calls = Scrapes::new(self.with_driver(SansIo), fetches.into_iter());
        self.driver.batch(Batch::new(calls, concurrency))
    }
}

impl<D> Direct<D> {
    /// The same client, limiter included, on another driver.
    pub fn with_driver<E: Driver>(&self, driver: E) -> Direct<E> {
        Direct { session: self.session.clone(), driver }
    }

    /// The limiter, which tells what is in flight.
    pub fn limiter(&self) -> &Limiter {
        self.session.limiter()
    }
}

impl<D> Provider for Direct<D> {
    type Options = Fetch;

    const NAME: &'static str = "direct";

    fn page_call(&self, fetch: &Fetch) -> Call<Page> {
        let session = &self.session;
        session.call(|| {
            let Order { method, target, headers, body, .. } = fetch.order()?;
            let request = wire::request(method, target.clone(), headers, body)?;
            Ok(session.exchange(request, Rules).call().map(|response| {
                let last_hop = response
                    .extensions()
                    .get::<Delivery>()
                    .and_then(|delivery| delivery.last_hop.as_ref());
                let url = last_hop.map_or(target, ToString::to_string);
                Page::delivered(response, &Dialect::NONE, Secret::default()).fetched_from(url)
            }))
        })
    }

    fn session(&self) -> &Session {
        &self.session
    }
}
