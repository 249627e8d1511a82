//! One request, from its key to its reply.

use std::borrow::Cow;
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::Request;
use hyper::body::{Body, Incoming};
use sdo_batch::{Ask, Engine, Fetcher};
use sdo_proto::http::{HeaderValue, StatusCode};
use sdo_proto::service::header_text;
use sdo_proto::{Response, ScrapeDo, Secret};
use sdo_ureq::Blocking;
use tokio::sync::oneshot;

use super::call::Call;
use super::key::Key;
use super::page;
use super::params::Params;
use super::refusal::{Cause, Refusal, json_response};
use super::usage::{Account, subscription};
use super::vendor::Vendor;

const LARGEST_BODY: usize = 8 << 20;
const TIME_FOR_BODY: Duration = Duration::from_secs(30);

pub(super) struct Handler {
    pub(super) fetcher: Fetcher,
    key: Key,
    account: Account,
    services: Vec<&'static str>,
    credentials: Vec<Secret>,
}

impl Handler {
    pub(super) fn new(
        engine: &Engine,
        fetcher: Fetcher,
        key: Key,
        account: Option<ScrapeDo<Blocking>>,
    ) -> Self {
        Handler {
            fetcher,
            key,
            account: Account::new(account),
            services: engine.providers().map(|service| service.name()).collect(),
            credentials: engine
                .providers()
                .map(|service| service.session().secret().clone())
                .collect(),
        }
    }

    pub(super) async fn answer(&self, request: Request<Incoming>) -> Response {
        let is_zenrows =
            request.uri().path().split('/').find(|part| !part.is_empty()) == Some("v1");
        let vendor = if is_zenrows { Vendor::ZenRows } else { Vendor::ScrapeDo };
        let outcome = self.route(vendor, request).await;
        self.masked(outcome.unwrap_or_else(|refusal| refusal.response(vendor)))
    }

    async fn route(&self, vendor: Vendor, request: Request<Incoming>) -> Result<Response, Refusal> {
        let (head, body) = request.into_parts();
        let mut params = Params::parse(head.uri.query().unwrap_or_default());
        let name = vendor.key_param();
        let offered =
            params.take(name).map(Cow::Owned).or_else(|| header_text(&head.headers, "x-api-key"));
        match offered {
            Some(offered) if self.key.matches(&offered) => {}
            _ => {
                let cause = if offered.is_some() { Cause::WrongKey } else { Cause::NoKey };
                return Err(Refusal::new(
                    cause,
                    format!("`{name}` must be the local key of sdo serve"),
                ));
            }
        }
        let (key, services) = (&self.key, &self.services);
        let call = Call { vendor, head: &head, params, body: read(body).await?, key, services };
        let json = |body| Ok(json_response(StatusCode::OK, "application/json", &body));
        let ask = match head.uri.path().trim_matches('/') {
            "" | "v1" => call.page()?,
            "info" => return json(self.account.info(self.fetcher.status()).await?),
            "v1/subscriptions/self/details" => return json(subscription(self.fetcher.status())),
            path => call.plugin(path.strip_prefix("plugin/").ok_or_else(|| {
                Refusal::new(
                    Cause::NoSuchPath,
                    "sdo serve answers at /, /plugin/ROUTE, /info and /v1/",
                )
            })?)?,
        };
        self.fetch(vendor, ask).await
    }

    /// If the caller hangs up, this is dropped. The fetch goes on, and its page is stored.
    async fn fetch(&self, vendor: Vendor, ask: Ask) -> Result<Response, Refusal> {
        let (url, (sender, answer)) = (ask.scrape.url.clone(), oneshot::channel());
        self.fetcher.fetch_then(ask, move |outcome| drop(sender.send(outcome)));
        let fetched = answer
            .await
            .map_err(|_| Refusal::new(Cause::Lost, "the store's thread has ended"))??;
        page::response(vendor, &url, fetched)
            .map_err(|why| Refusal::new(Cause::Lost, why.to_string()))
    }

    /// A service may echo its credential anywhere in a reply.
    fn masked(&self, mut response: Response) -> Response {
        for credential in &self.credentials {
            if let Cow::Owned(masked) = credential.mask_bytes(response.body()) {
                *response.body_mut() = masked;
            }
            for value in response.headers_mut().values_mut() {
                if let Cow::Owned(masked) = credential.mask_bytes(value.as_bytes()) {
                    *value =
                        HeaderValue::try_from(masked).unwrap_or(HeaderValue::from_static("***"));
                }
            }
        }
        response
    }
}

async fn read(body: Incoming) -> Result<Vec<u8>, Refusal> {
    let too_large = || {
        Refusal::new(
            Cause::LargeRequest,
            format!("a request's body is at most {LARGEST_BODY} bytes"),
        )
    };
    if body.size_hint().lower() > LARGEST_BODY as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(TIME_FOR_BODY, Limited::new(body, LARGEST_BODY).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes().into()),
        Ok(Err(why)) if why.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(why)) => {
            Err(Refusal::new(Cause::BadRequest, format!("the request's body is broken: {why}")))
        }
        Err(_) => Err(Refusal::new(
            Cause::SlowRequest,
            format!("the request's body took over {TIME_FOR_BODY:?}"),
        )),
    }
}
