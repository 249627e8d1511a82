//! The client without its driver: checked settings, and the call for a page.

use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, Method};

use super::classify::{DIALECT, Rules};
use super::jobs::spending::Unsettled;
use super::scrape::Scrape;
use crate::client::session::{Defaults, ExchangeBuilder, Session, credential};
use crate::client::settings::given;
use crate::limit::prices::{Charge, site};
use crate::machine::call::Call;
use crate::wire::{self, base_url, encode, is_digits};
use crate::{Error, Page, Request, Response, Result, Settings};

const DEFAULTS: Defaults = Defaults {
    timeout: Duration::from_secs(70),
    retries: 2,
    backoff: Duration::from_millis(500),
    user_agent: concat!("sdo-sdk-rust/", env!("CARGO_PKG_VERSION")),
};

/// How much longer than the gateway's own timeout the client waits, so as not to hang up on a page
/// that is about to be billed.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone)]
pub(super) struct Api {
    pub(super) session: Session,
    pub(super) origins: Arc<Origins>,
    /// Set on the clone that waits for jobs.
    pub(super) following: bool,
    pub(super) unsettled: Unsettled,
}

#[derive(Debug)]
pub(super) struct Origins {
    gateway: String,
    pub(super) jobs: String,
}

impl Api {
    pub(super) fn new(settings: &Settings, var: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let secret = credential(settings, "SDO_TOKEN", &var)?;
        let origin = |option, explicit: &Option<String>, variable, default| {
            let url = given(explicit.as_deref(), || var(variable));
            base_url(option, url.as_deref().unwrap_or(default), settings.allow_insecure_http)
        };
        let checked = || {
            let origins = Origins {
                gateway: origin(
                    "base_url",
                    &settings.base_url,
                    "SDO_BASE_URL",
                    "https://api.scrape.do",
                )?,
                jobs: origin(
                    "async_base_url",
                    &settings.async_base_url,
                    "SDO_ASYNC_BASE_URL",
                    "https://q.scrape.do",
                )?,
            };
            let timeout =
                match given(None, || var("SDO_TIMEOUT")).filter(|_| settings.timeout.is_none()) {
                    Some(text) => parse_timeout(&text).ok_or_else(|| {
                        Error::invalid(format!(
                            "SDO_TIMEOUT is plain seconds, at least 0.001, not {text:?}"
                        ))
                    })?,
                    None => DEFAULTS.timeout,
                };
            check_user_agent(settings.user_agent.as_deref().unwrap_or_default())?;
            let session = Session::new(settings, Defaults { timeout, ..DEFAULTS }, secret.clone())?;
            Ok(Api {
                session,
                origins: Arc::new(origins),
                following: false,
                unsettled: Unsettled::default(),
            })
        };
        checked().map_err(|error: Error| error.redacted(&secret))
    }

    pub(super) fn scrape(&self, scrape: &Scrape) -> Call<Page> {
        let (read, url) = (self.page_reader(), scrape.url.clone());
        let page = |response| read(response).asked_for(url);
        self.session.call(|| Ok(self.scrape_exchange(scrape)?.call().map(page)))
    }

    pub(super) fn scrape_exchange(&self, scrape: &Scrape) -> Result<ExchangeBuilder> {
        let order = scrape.order()?;
        let request =
            self.gateway_request(order.method, "/", &order.target, order.headers, order.body)?;
        let exchange = self
            .session
            .exchange(request, Rules::Pages { transparent: scrape.transparent_response });
        let charge = Charge::new(&site(&scrape.url), scrape.price());
        Ok(outlasting(exchange.costs(charge), scrape.timeout))
    }

    pub(super) fn gateway_request(
        &self,
        method: Method,
        path: &str,
        query: &str,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Request> {
        let token = std::borrow::Cow::from(encode(self.session.secret().expose()));
        let separator = if query.is_empty() { "" } else { "&" };
        let url = [&self.origins.gateway, path, "?token=", &token, separator, query].concat();
        wire::request(method, url, headers, body)
    }

    pub(super) fn page_reader(&self) -> impl FnOnce(Response) -> Page + use<> {
        let secret = self.session.secret().clone();
        |response| Page::delivered(response, &DIALECT, secret)
    }

    pub(super) fn hide(&self, error: Error) -> Error {
        error.redacted(self.session.secret())
    }
}

/// Makes the deadline outlast the gateway's own timeout, if one is set.
pub(super) fn outlasting(exchange: ExchangeBuilder, gateway_timeout: Duration) -> ExchangeBuilder {
    match gateway_timeout.as_millis() {
        0 => exchange,
        _ => exchange.timeout_at_least(gateway_timeout.saturating_add(GRACE)),
    }
}

/// Reads seconds as `SDO_TIMEOUT` spells them: a plain decimal of at least 0.001.
pub fn parse_timeout(text: &str) -> Option<Duration> {
    let seconds: f64 = text.splitn(2, '.').all(is_digits).then(|| text.parse().ok())??;
    (seconds >= 0.001).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

/// The service tells its clients apart by this header, so it takes only their shapes.
fn check_user_agent(agent: &str) -> Result<()> {
    const SHAPE: &str =
        r"^sdo-(cli|sdk-(rust|go|python|js))/\d+\.\d+\.\d+([-+][A-Za-z0-9.-]+|(a|b|rc)\d+)?$";
    if agent.is_empty() || regex_lite::Regex::new(SHAPE).is_ok_and(|shape| shape.is_match(agent)) {
        return Ok(());
    }
    Err(Error::invalid(
        "`user_agent` must look like sdo-sdk-rust/1.2.3; to show the target another, set a header on the scrape",
    ))
}
