//! The client.

use std::sync::Arc;
use std::time::Duration;

use sdo_proto::internal::given;
use sdo_proto::machine::{Batch, Call, Scrapes};
use sdo_proto::machine::{Charge, site};
use sdo_proto::service::{
    Defaults, ExchangeBuilder, Session, base_url, credential, encode, request,
};
use sdo_proto::{
    Billing, ConfigKind, Driver, Error, ErrorKind, Limiter, Page, PageOptions, Provider, Request,
    Response, Result, SansIo, Settings, http,
};

use crate::Scrape;
use crate::classify::Rules;
use crate::page::{DIALECT, refusal};

// A request that the client abandons holds its slot at the service for up to 180 s.
const DEFAULTS: Defaults = Defaults::new(Duration::from_secs(180), 0, Duration::from_secs(5));

/// A ZenRows client. The driver `D` makes it blocking, async or hand-stepped.
///
/// Every whole reply is a [`Page`], whatever its status: ask it [`is_error`](Page::is_error) and
/// [`problem`](crate::ZenRowsPage::problem). Clones share their connections and their limiter.
///
/// | Setting | Variable | Default |
/// | --- | --- | --- |
/// | `token` | `ZENROWS_API_KEY` | required |
/// | `base_url` | `ZENROWS_BASE_URL` | `https://api.zenrows.com/v1` |
/// | `timeout` | | 180 s |
/// | `retries`, `backoff`, `max_backoff` | | 0, 5 s, 30 s |
#[derive(Debug, Clone)]
pub struct ZenRows<D> {
    session: Session,
    base_url: Arc<str>,
    driver: D,
}

impl<D: Driver> ZenRows<D> {
    /// A client with these settings. The environment fills in what they leave unset.
    pub fn new(driver: D, settings: Settings) -> Result<Self> {
        let secret = credential(&settings, "ZENROWS_API_KEY", |name| driver.var(name))?;
        if settings.base_url.as_deref() == Some("") {
            let kind = ErrorKind::Config(ConfigKind::NotConfigured);
            return Err(Error::new(kind, "`base_url` is empty"));
        }
        let url = given(settings.base_url.as_deref(), || driver.var("ZENROWS_BASE_URL"));
        let url = url.as_deref().unwrap_or("https://api.zenrows.com/v1");
        let url = base_url("base_url", url, settings.allow_insecure_http)
            .map_err(|error| error.redacted(&secret))?;
        let session = Session::new(&settings, DEFAULTS, secret)?;
        Ok(ZenRows { session, base_url: url.into(), driver })
    }

    /// A client that is set up by the environment alone.
    pub fn from_env(driver: D) -> Result<Self> {
        ZenRows::new(driver, Settings::new())
    }

    /// Fetches one page. Pass a URL, or a [`Scrape`] with options.
    pub fn scrape(&self, scrape: impl Into<Scrape>) -> D::Reply<Page> {
        self.driver.run(self.page_call(&scrape.into()))
    }

    /// Fetches many pages, `concurrency` at a time. The input is read lazily, and each result
    /// comes with its index as soon as it is there.
    pub fn scrape_all<I>(
        &self,
        scrapes: I,
        concurrency: usize,
    ) -> D::Batch<Scrapes<ZenRows<SansIo>, I::IntoIter>, Page>
    where
        I: IntoIterator<Item: Into<Scrape>>,
    {
        let calls = Scrapes::new(self.with_driver(SansIo), scrapes.into_iter());
        self.driver.batch(Batch::new(calls, concurrency))
    }
}

impl<D> ZenRows<D> {
    /// The request for a page, to send with any HTTP stack. It holds the key.
    pub fn request(&self, scrape: &Scrape) -> Result<Request> {
        self.exchange(scrape).map(ExchangeBuilder::into_request)
    }

    /// The page that a reply to [`request`](ZenRows::request) stands for. Pass the body as it came
    /// off the wire.
    pub fn page(
        &self,
        scrape: &Scrape,
        response: http::Response<impl AsRef<[u8]>>,
    ) -> Result<Page> {
        self.exchange(scrape)?.read(response).map(page_reader(&self.session))
    }

    /// The same client, limiter included, on another driver.
    pub fn with_driver<E: Driver>(&self, driver: E) -> ZenRows<E> {
        ZenRows { session: self.session.clone(), base_url: self.base_url.clone(), driver }
    }

    /// The limiter, which tells what is in flight and what has been spent.
    pub fn limiter(&self) -> &Limiter {
        self.session.limiter()
    }

    /// Masks this client's key, and whatever else looks like one, in `text`.
    pub fn redact(&self, text: &str) -> String {
        self.session.secret().redact(text)
    }

    fn exchange(&self, scrape: &Scrape) -> Result<ExchangeBuilder> {
        let secret = self.session.secret();
        let order = scrape.order().map_err(|error| error.redacted(secret))?;
        let url = format!("{}/?apikey={}&{}", self.base_url, encode(secret.expose()), order.target);
        let request = request(order.method, url, order.headers, order.body)?;
        let rules = Rules { billed_statuses: scrape.billed_statuses() };
        Ok(self
            .session
            .exchange(request, rules)
            .costs(Charge::new(&site(&scrape.url), scrape.price())))
    }
}

impl<D> Provider for ZenRows<D> {
    type Options = Scrape;

    const NAME: &'static str = "zenrows";

    fn page_call(&self, scrape: &Scrape) -> Call<Page> {
        self.session.call(|| Ok(self.exchange(scrape)?.call().map(page_reader(&self.session))))
    }

    fn session(&self) -> &Session {
        &self.session
    }

    fn refusal(page: &Page) -> Option<Error> {
        (page.is_error() && page.billing() == Billing::No).then(|| refusal(page))
    }
}

fn page_reader(session: &Session) -> impl FnOnce(Response) -> Page + use<> {
    let secret = session.secret().clone();
    |response| Page::delivered(response, &DIALECT, secret)
}
