//! The Scrape.do client: pages, plugins, usage and jobs.

mod action;
mod api;
mod check;
mod classify;
pub mod jobs;
mod options;
mod plugin;
mod report;
mod scrape;
mod usage;

pub use self::action::Action;
#[doc(hidden)] // For the command line, whose `--timeout` reads as `SDO_TIMEOUT` does.
pub use self::api::parse_timeout;
pub use self::report::{
    ActionResult, BrowserReport, Frame, NetworkRequest, Screenshot, WebSocketMessage,
};
pub use self::scrape::{Device, Output, RenderMode, Scrape, WaitUntil};
pub use self::usage::Usage;

use serde::Serialize;

use self::api::Api;
use self::classify::telling_spent_credits;
use self::jobs::Jobs;
use crate::client::order::Order;
use crate::client::session::Session;
use crate::limit::queue::Limiter;
use crate::machine::batch::Batch;
use crate::machine::call::Call;
use crate::machine::scrapes::Scrapes;
use crate::page::dialect::Dialect;
use crate::route::provider::{Client, Provider};
use crate::{Driver, Page, Request, Result, SansIo, Settings};

/// A Scrape.do client. The driver `D` makes it blocking, async or hand-stepped.
///
/// Clones are cheap, and share their connections and their limiter.
///
/// | Setting | Variable | Default |
/// | --- | --- | --- |
/// | `token` | `SDO_TOKEN` | required |
/// | `base_url` | `SDO_BASE_URL` | `https://api.scrape.do` |
/// | `async_base_url` | `SDO_ASYNC_BASE_URL` | `https://q.scrape.do` |
/// | `timeout` | `SDO_TIMEOUT`, in seconds | 70 s |
/// | `retries`, `backoff`, `max_backoff` | | 2, 500 ms, 30 s |
#[derive(Debug, Clone)]
pub struct ScrapeDo<D> {
    api: Api,
    driver: D,
}

impl<D: Driver> ScrapeDo<D> {
    /// A client with these settings. The environment fills in what they leave unset.
    pub fn new(driver: D, settings: Settings) -> Result<Self> {
        Ok(ScrapeDo { api: Api::new(&settings, |name| driver.var(name))?, driver })
    }

    /// A client that is set up by the environment alone.
    pub fn from_env(driver: D) -> Result<Self> {
        ScrapeDo::new(driver, Settings::new())
    }

    /// Fetches one page. Pass a URL, or a [`Scrape`] with options.
    pub fn scrape(&self, scrape: impl Into<Scrape>) -> D::Reply<Page> {
        self.driver.run(self.api.scrape(&scrape.into()))
    }

    /// Fetches many pages, `concurrency` at a time. The input is read lazily, and each result
    /// comes with its index as soon as it is there.
    pub fn scrape_all<I>(
        &self,
        scrapes: I,
        concurrency: usize,
    ) -> D::Batch<Scrapes<ScrapeDo<SansIo>, Scrape, I::IntoIter>, Page>
    where
        I: IntoIterator<Item: Into<Scrape>>,
    {
        let calls = Scrapes::new(self.with_driver(SansIo), ScrapeDo::scrape, scrapes.into_iter());
        self.driver.batch(Batch::new(calls, concurrency))
    }

    /// Calls a plugin, such as `google/search`. `params` is a struct, a map or a list of pairs.
    pub fn plugin(&self, route: &str, params: &(impl Serialize + ?Sized)) -> D::Reply<Page> {
        self.driver.run(self.api.plugin(route, params))
    }

    /// The plan's limits and what is left of them. It is free, and allowed ten times a minute.
    pub fn usage(&self) -> D::Reply<Usage> {
        self.driver.run(self.api.usage())
    }

    /// The job API, which scrapes in the background.
    pub fn jobs(&self) -> Jobs<D> {
        Jobs::new(self.api.clone(), self.driver.clone())
    }
}

impl<D> ScrapeDo<D> {
    /// The request for a page, to send with any HTTP stack. It holds the token.
    pub fn request(&self, scrape: &Scrape) -> Result<Request> {
        self.api
            .scrape_exchange(scrape)
            .map(|exchange| exchange.into_request())
            .map_err(|error| self.api.hide(error))
    }

    /// The page or error that a reply to [`request`](ScrapeDo::request) stands for. Pass the body as
    /// it came off the wire.
    pub fn page(
        &self,
        scrape: &Scrape,
        response: http::Response<impl AsRef<[u8]>>,
    ) -> Result<Page> {
        let exchange = self.api.scrape_exchange(scrape).map_err(|error| self.api.hide(error))?;
        exchange
            .read(response)
            .map(self.api.page_reader())
            .map(|page| page.asked_for(scrape.url.clone()))
    }

    /// The same client, limiter included, on another driver.
    pub fn with_driver<E: Driver>(&self, driver: E) -> ScrapeDo<E> {
        ScrapeDo { api: self.api.clone(), driver }
    }

    /// The driver through which the client sends.
    pub fn driver(&self) -> &D {
        &self.driver
    }

    /// The limiter, which tells what is in flight and what has been spent.
    pub fn limiter(&self) -> &Limiter {
        self.api.session.limiter()
    }

    /// Masks this client's token, and whatever else looks like one, in `text`.
    pub fn redact(&self, text: &str) -> String {
        self.api.session.secret().redact(text)
    }
}

impl<D: Driver + Send + Sync + 'static> Client<D> for ScrapeDo<D> {
    fn driver(&self) -> &D {
        &self.driver
    }
}

impl<D: Send + Sync> Provider for ScrapeDo<D> {
    fn name(&self) -> &'static str {
        Dialect::SCRAPEDO.service
    }

    fn order(&self, scrape: &Scrape) -> Result<Order> {
        let order = if scrape.is_plugin() { scrape.plugin_order() } else { scrape.order() };
        order.map_err(|error| self.api.hide(error))
    }

    fn page_call(&self, scrape: &Scrape) -> Call<Page> {
        let call =
            if scrape.is_plugin() { self.api.plugin_page(scrape) } else { self.api.scrape(scrape) };
        call.map_err(telling_spent_credits)
    }

    fn session(&self) -> &Session {
        &self.api.session
    }

    fn credits_left(&self) -> Call<Option<u64>> {
        self.api.usage().map(|usage| Some(usage.remaining_monthly_credits.try_into().unwrap_or(0)))
    }

    fn plan_concurrency(&self) -> Call<Option<usize>> {
        self.api
            .usage()
            .map(|usage| usize::try_from(usage.concurrent_requests).ok().filter(|&slots| slots > 0))
    }
}
