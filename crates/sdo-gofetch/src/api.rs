//! Requests to the API, with no driver.

use std::sync::Arc;
use std::time::Duration;

use sdo_proto::http::header::{ACCEPT, CONTENT_TYPE};
use sdo_proto::http::{HeaderMap, HeaderValue, Method, StatusCode};
use sdo_proto::internal::given;
use sdo_proto::machine::Call;
use sdo_proto::machine::Charge;
use sdo_proto::service::{
    Defaults, Lenient, Price, Schedule, Session, base_url, credential, header_value,
    read_json_object, request,
};
use sdo_proto::{Error, Response, Result, Secret, Settings, Wait};
use serde::Serialize;

use crate::classify::{Class, Rules};

const DEFAULTS: Defaults = Defaults::new(Duration::from_secs(30), 3, Duration::from_secs(1));

const JSON: HeaderValue = HeaderValue::from_static("application/json");

#[derive(Debug, Clone)]
pub(crate) struct Api {
    pub(crate) session: Session,
    pub(crate) allow_insecure_http: bool,
    base_url: Arc<str>,
}

impl Api {
    pub(crate) fn new(settings: &Settings, var: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let secret = credential(settings, "GOFETCH_API_KEY", var)?;
        if settings.max_credits.is_some() {
            return Err(Error::invalid(
                "`max_credits` cannot hold on GoFetch, which bills in money: \
                 limit a job in its input, and a purchase with `expected_items`",
            ));
        }
        let allow_insecure_http = settings.allow_insecure_http;
        let url = given(settings.base_url.as_deref(), || None);
        let url = url.as_deref().unwrap_or("https://go-fetch.io");
        let url = base_url("base_url", url, allow_insecure_http)
            .map_err(|error| error.redacted(&secret))?;
        let session = Session::new(settings, DEFAULTS, secret)?;
        Ok(Api { session, allow_insecure_http, base_url: url.into() })
    }

    pub(crate) fn send(&self, route: Route) -> Call<Response> {
        self.session.call(|| {
            let Route { method, target, body, class, mut headers } = route;
            let (url, body) = (format!("{}/api/v1{}", self.base_url, target?), body?);
            let mut key = header_value("the token", self.session.secret().expose())?;
            key.set_sensitive(true);
            headers.insert("x-api-key", key);
            headers.insert(ACCEPT, JSON);
            if !body.is_empty() {
                headers.insert(CONTENT_TYPE, JSON);
            }
            let rules = Rules { class, secrets: vec![self.session.secret().clone()] };
            let exchange = self.session.exchange(request(method, url, headers, body)?, rules);
            let exchange =
                if class == Class::Replayable { exchange.idempotent() } else { exchange };
            Ok(if class.is_paid() {
                exchange.costs(Charge::new("", Price::fixed(0)))
            } else {
                exchange
            }
            .call())
        })
    }

    /// Sends a request whose reply is one object.
    pub(crate) fn read<T: Send + 'static>(&self, route: Route, reader: Reader<T>) -> Call<T> {
        let secret = self.session.secret().clone();
        self.send(route).try_map(move |response| record(response.body(), &secret, reader))
    }
}

pub(crate) type Reader<T> = fn(Lenient<'_>) -> Result<T>;

/// Reads an object with any echo of the key masked, so that no value made of it can show the key.
pub(crate) fn record<T>(json: &[u8], secret: &Secret, reader: Reader<T>) -> Result<T> {
    reader(Lenient(&read_json_object(&secret.mask_bytes(json))?))
}

/// One request. What is wrong with it comes out when it is sent.
pub(crate) struct Route {
    method: Method,
    target: Result<String>,
    body: Result<Vec<u8>>,
    class: Class,
    headers: HeaderMap,
}

impl Route {
    pub(crate) fn new(method: Method, segments: &[&str]) -> Self {
        Route::to(method, path(segments))
    }

    pub(crate) fn to(method: Method, target: Result<String>) -> Self {
        Route {
            method,
            target,
            body: Ok(Vec::new()),
            class: Class::Free,
            headers: HeaderMap::new(),
        }
    }

    pub(crate) fn json(mut self, body: &impl Serialize) -> Self {
        self.body = serde_json::to_vec(body).map_err(|why| Error::invalid(why.to_string()));
        self
    }

    pub(crate) fn class(mut self, class: Class) -> Self {
        self.class = class;
        self
    }

    pub(crate) fn header(mut self, name: &'static str, value: HeaderValue) -> Self {
        self.headers.insert(name, value);
        self
    }
}

/// Every path is made here, so that no id can lead to another route.
pub(crate) fn path(segments: &[&str]) -> Result<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._~-".contains(&byte);
    match segments.iter().find(|id| matches!(**id, "" | "." | "..") || !id.bytes().all(is_plain)) {
        Some(id) => Err(Error::invalid(format!(
            "{id:?} is not an id or a slug, which is made of letters, digits and . _ ~ -"
        ))),
        None => Ok(format!("/{}/", segments.join("/"))),
    }
}

pub(crate) fn is_not_found(error: &Error) -> bool {
    error.status() == Some(StatusCode::NOT_FOUND)
}

/// For the routes on which a 404 is an answer.
pub(crate) fn or_absent<T: Send + 'static>(call: Call<T>) -> Call<Option<T>> {
    call.then(|result| match result {
        Err(error) if is_not_found(&error) => Call::done(Ok(None)),
        result => Call::done(result.map(Some)),
    })
}

/// How jobs and exports are polled.
pub(crate) fn schedule(wait: Wait) -> Schedule {
    let (first, longest) = (Duration::from_secs(2), Duration::from_secs(30));
    Schedule { first, longest, within: wait.limit(), exact: false }
}
