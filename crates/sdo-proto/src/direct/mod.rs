//! A polite `GET` straight to the target, with no service and no cost.

mod classify;
mod cookies;
#[cfg(test)]
mod tests;

use std::time::Duration;

use http::Method;
use http::header::AUTHORIZATION;
use serde::{Deserialize, Serialize};

use self::classify::{Rules, sendable};
use crate::client::order::Order;
use crate::client::redact::Secret;
use crate::client::session::{Defaults, Session};
use crate::limit::queue::Limiter;
use crate::machine::batch::Batch;
use crate::machine::call::Call;
use crate::machine::receive::Delivery;
use crate::machine::scrapes::Scrapes;
use crate::page::dialect::Dialect;
use crate::route::provider::{Client, Provider};
use crate::scrapedo::Output;
use crate::wire::{self, Headers, basic_authentication, header_value, invalid_target};
use crate::{Driver, Error, Page, Result, SansIo, Scrape, Settings};

const DEFAULTS: Defaults = Defaults::new(Duration::from_secs(30), 2, Duration::from_millis(500));

/// A client that fetches pages itself. It keeps `min_interval` between any two requests, obeys
/// `Retry-After` and follows redirects. It does not read `robots.txt`, and keeps a cookie only
/// along the redirects of one fetch.
///
/// Only a 2xx is a page; any other status is an [`ApiKind::Status`](crate::ApiKind::Status) error.
/// As a [`Provider`], it also gives a 404 or 410 as a page, since no other route can better it.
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
    /// Why the [`Scrape`] that this was made from cannot be fetched directly.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    refusal: Option<String>,
}

crate::options_from_url!(Fetch);

impl Fetch {
    /// A plain fetch of `url`.
    pub fn new(url: impl Into<String>) -> Self {
        Fetch { url: url.into(), ..Fetch::default() }
    }

    /// Sets a header, in place of any of that name.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.set(name, value);
        self
    }

    /// Reads the options from a JSON object. A field that is `null` counts as not given, and an
    /// error names the field at fault.
    pub fn from_json(text: &str) -> Result<Self> {
        crate::page::json::config(text)
    }

    fn order(&self) -> Result<Order> {
        if let Some(refusal) = &self.refusal {
            return Err(Error::invalid(refusal));
        }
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

/// The URL, headers and cookies. If any other option is set, the fetch fails and names it.
impl From<&Scrape> for Fetch {
    fn from(scrape: &Scrape) -> Self {
        let mut supported = vec!["headers", "custom_headers", "set_cookies"];
        // These values only spell out what a direct fetch does anyway.
        supported.extend(scrape.method.eq_ignore_ascii_case("GET").then_some("method"));
        supported.extend((!scrape.renders()).then_some("render_mode"));
        supported.extend((scrape.output == Some(Output::Raw)).then_some("output"));
        let refusal = (scrape.unsupported_option(&supported))
            .map(|option| format!("`{option}` has no counterpart in a direct fetch"));
        Fetch { url: scrape.url.clone(), headers: scrape.headers_with_cookies(), refusal }
    }
}

impl From<Scrape> for Fetch {
    fn from(scrape: Scrape) -> Self {
        Fetch::from(&scrape)
    }
}

impl<D: Driver> Direct<D> {
    /// A client with these settings.
    pub fn new(driver: D, settings: Settings) -> Result<Self> {
        Ok(Direct { session: Session::new(&settings, DEFAULTS, Secret::default())?, driver })
    }

    /// Fetches one page. Pass a URL, or a [`Fetch`] with headers.
    pub fn scrape(&self, fetch: impl Into<Fetch>) -> D::Reply<Page> {
        self.driver.run(self.call(&fetch.into(), Rules { delivers_missing: false }))
    }

    /// Fetches many pages, `concurrency` at a time. The input is read lazily, and each result
    /// comes with its index as soon as it is there.
    pub fn scrape_all<I>(
        &self,
        fetches: I,
        concurrency: usize,
    ) -> D::Batch<Scrapes<Direct<SansIo>, Fetch, I::IntoIter>, Page>
    where
        I: IntoIterator<Item: Into<Fetch>>,
    {
        let calls = Scrapes::new(self.with_driver(SansIo), Direct::scrape, fetches.into_iter());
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

    /// The driver through which the client sends.
    pub fn driver(&self) -> &D {
        &self.driver
    }

    fn call(&self, fetch: &Fetch, rules: Rules) -> Call<Page> {
        let session = &self.session;
        session.call(|| {
            let Order { method, target, headers, body, .. } = fetch.order()?;
            let request = wire::request(method, target.clone(), headers, body)?;
            Ok(session.exchange(request, rules).call().map(|response| {
                let last_hop = response
                    .extensions()
                    .get::<Delivery>()
                    .and_then(|delivery| delivery.last_hop.as_ref());
                let url = last_hop.map_or(target, ToString::to_string);
                Page::delivered(response, &Dialect::DIRECT, Secret::default()).fetched_from(url)
            }))
        })
    }
}

impl<D: Driver + Send + Sync + 'static> Client<D> for Direct<D> {
    fn driver(&self) -> &D {
        &self.driver
    }
}

impl<D: Send + Sync> Provider for Direct<D> {
    fn name(&self) -> &'static str {
        Dialect::DIRECT.service
    }

    fn order(&self, scrape: &Scrape) -> Result<Order> {
        Fetch::from(scrape).order().map_err(|error| error.redacted(self.session.secret()))
    }

    fn page_call(&self, scrape: &Scrape) -> Call<Page> {
        self.call(&scrape.into(), Rules { delivers_missing: true })
    }

    fn session(&self) -> &Session {
        &self.session
    }
}
