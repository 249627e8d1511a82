//! The client.

use std::sync::Arc;
use std::time::Duration;

use sdo_proto::http::{HeaderMap, HeaderName, Method};
use sdo_proto::internal::given;
use sdo_proto::machine::{Batch, Call, Scrapes};
use sdo_proto::machine::{Charge, site};
use sdo_proto::service::{
    Defaults, ExchangeBuilder, Lenient, Order, Session, base_url, credential, encode, header_value,
    read_json_object, request,
};
use sdo_proto::{
    Billing, Client, ConfigKind, Driver, Error, ErrorKind, Limiter, Page, Provider, Request,
    Response, Result, SansIo, Settings, http,
};

use crate::classify::{AccountRules, Rules};
use crate::page::{DIALECT, refusal};
use crate::scrape::Scrape;
use crate::translate::translate;

// A request that the client abandons holds its slot at the service for up to 180 s.
const DEFAULTS: Defaults = Defaults::new(Duration::from_secs(180), 0, Duration::from_secs(5));

/// A ZenRows client. The driver `D` makes it blocking, async or hand-stepped.
///
/// From [`scrape`](ZenRows::scrape), every whole reply is a [`Page`], whatever its status: ask it
/// [`is_error`](Page::is_error) and [`problem`](crate::ZenRowsPage::problem). From
/// [`fetch`](Client::fetch), the service's own refusal is an error. Clones share their connections and their limiter.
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
        self.driver.run(self.call(&scrape.into()))
    }

    /// Fetches many pages, `concurrency` at a time. The input is read lazily, and each result
    /// comes with its index as soon as it is there.
    pub fn scrape_all<I>(
        &self,
        scrapes: I,
        concurrency: usize,
    ) -> D::Batch<Scrapes<ZenRows<SansIo>, Scrape, I::IntoIter>, Page>
    where
        I: IntoIterator<Item: Into<Scrape>>,
    {
        let calls = Scrapes::new(self.with_driver(SansIo), ZenRows::scrape, scrapes.into_iter());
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
        self.exchange(scrape)?.read(response).map(page_reader(&self.session, scrape))
    }

    /// The same client, limiter included, on another driver.
    pub fn with_driver<E: Driver>(&self, driver: E) -> ZenRows<E> {
        ZenRows { session: self.session.clone(), base_url: self.base_url.clone(), driver }
    }

    /// The driver through which the client sends.
    pub fn driver(&self) -> &D {
        &self.driver
    }

    /// The limiter, which tells what is in flight and what has been spent.
    pub fn limiter(&self) -> &Limiter {
        self.session.limiter()
    }

    /// Masks this client's key, and whatever else looks like one, in `text`.
    pub fn redact(&self, text: &str) -> String {
        self.session.secret().redact(text)
    }

    fn call(&self, scrape: &Scrape) -> Call<Page> {
        self.session
            .call(|| Ok(self.exchange(scrape)?.call().map(page_reader(&self.session, scrape))))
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

impl<D: Driver + Send + Sync + 'static> Client<D> for ZenRows<D> {
    fn driver(&self) -> &D {
        &self.driver
    }
}

impl<D: Send + Sync> Provider for ZenRows<D> {
    fn name(&self) -> &'static str {
        DIALECT.service
    }

    fn session(&self) -> &Session {
        &self.session
    }

    fn order(&self, scrape: &sdo_proto::Scrape) -> Result<Order> {
        let order = translate(scrape).and_then(|scrape| scrape.order());
        order.map_err(|error| error.redacted(self.session.secret()))
    }

    fn page_call(&self, scrape: &sdo_proto::Scrape) -> Call<Page> {
        self.call(&scrape.into()).try_map(|page| {
            let is_refusal = page.is_error() && !was_charged(&page);
            if is_refusal { Err(refusal(&page)) } else { Ok(page) }
        })
    }

    fn plan_concurrency(&self) -> Call<Option<usize>> {
        self.session.call(|| {
            let mut key = header_value("the key", self.session.secret().expose())?;
            key.set_sensitive(true);
            let headers = HeaderMap::from_iter([(HeaderName::from_static("x-api-key"), key)]);
            let url = format!("{}/subscriptions/self/details", self.base_url);
            let request = request(Method::GET, url, headers, Vec::new())?;
            let exchange = self.session.exchange(request, AccountRules).without_slot();
            Ok(exchange.call().try_map(|response| {
                let details = read_json_object(response.body())?;
                let api = Lenient(&details).object("plan").object("products").object("api");
                Ok(api.object("concurrency").optional_integer("limit").filter(|&slots| slots > 0))
            }))
        })
    }
}

/// After an earlier attempt that got no answer, a free refusal has the billing `Maybe`.
fn was_charged(page: &Page) -> bool {
    matches!(page.billing(), Billing::Yes(_))
}

fn page_reader(session: &Session, scrape: &Scrape) -> impl FnOnce(Response) -> Page + use<> {
    let (secret, url) = (session.secret().clone(), scrape.url.clone());
    |response| Page::delivered(response, &DIALECT, secret).asked_for(url)
}
