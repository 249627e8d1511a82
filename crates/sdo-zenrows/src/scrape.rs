//! The options of one scrape, and the request that they stand for.

use std::collections::BTreeMap;
use std::time::Duration;

use sdo_proto::http::Method;
use sdo_proto::internal::method_among;
use sdo_proto::service::{
    Order, Price, Query, body_field, millis_field, parse_target, read_config, word_field,
};
use sdo_proto::{Error, Headers, Result};
use serde::{Deserialize, Serialize};

use crate::words::{Extract, Mode, Output, Resource, ResponseType, ScreenshotFormat};

/// The price of a browser with premium proxies.
const DEAREST: u64 = 25;

/// What to scrape through ZenRows, and how. "A browser" is `js_render` or `mode`.
///
/// `false`, zero and empty mean unset. The options are checked when the call is made, and a bad
/// one fails it before anything is sent. In serde, `wait` is milliseconds, and an unknown field is
/// refused by name.
///
/// ```
/// let scrape = sdo_zenrows::Scrape::new("https://example.com").premium_proxy().proxy_country("de");
/// assert_eq!(scrape.list_price(), 10);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Scrape {
    /// The target. It is sent as given.
    pub url: String,
    /// Tries the cheapest setup first, and goes up to 25 credits. Not with the next two.
    #[serde(with = "word_field")]
    pub mode: Option<Mode>,
    /// Loads the page in a headless browser.
    pub js_render: bool,
    /// Uses residential proxies.
    pub premium_proxy: bool,
    /// The exit country's two-letter code. Needs `premium_proxy` or `mode`.
    pub proxy_country: String,
    /// At most 99999. Requests with one id share an exit address for ten minutes.
    pub session_id: u32,
    /// Steps for the browser, as JSON: `[{"click":".more"}]`.
    pub js_instructions: String,
    /// A pause after loading, of at most 30 s. Needs a browser.
    #[serde(with = "millis_field")]
    pub wait: Duration,
    /// Waits for an element, and fails without it. Needs a browser.
    pub wait_for: String,
    /// What not to load. Needs a browser.
    pub block_resources: Vec<Resource>,
    /// Makes the body an image. Needs a browser.
    pub screenshot: bool,
    /// Captures the whole page. Needs `screenshot`.
    pub screenshot_fullpage: bool,
    /// Captures one element. Needs `screenshot`.
    pub screenshot_selector: String,
    /// The image's format. Needs `screenshot`.
    #[serde(with = "word_field")]
    pub screenshot_format: Option<ScreenshotFormat>,
    /// From 1 to 100. Needs `screenshot` in JPEG.
    pub screenshot_quality: Option<u32>,
    /// Makes the body JSON that includes the page's background requests. Needs a browser.
    pub json_response: bool,
    /// Converts the page. Not with `outputs`; a PDF needs `js_render`.
    #[serde(with = "word_field")]
    pub response_type: Option<ResponseType>,
    /// Fields for the service to extract, as JSON: `{"links":"a @href"}`.
    pub css_extractor: String,
    /// Lets the service pick out data as JSON.
    pub autoparse: bool,
    /// Structured extraction.
    #[serde(with = "word_field")]
    pub extract: Option<Extract>,
    /// Makes the body JSON with these items.
    pub outputs: Vec<Output>,
    /// Gives a failed scrape the target's status in place of 422.
    pub original_status: bool,
    /// Statuses for which the target's body is delivered, and billed.
    pub allowed_status_codes: Vec<i64>,
    /// Parameters that have no field here, or that replace one. They are sent unchecked.
    pub custom_params: BTreeMap<String, String>,
    /// `GET` (the default), `POST` or `PUT`, in any case.
    pub method: String,
    /// Headers for the target. They replace those that the service would pick.
    pub headers: Headers,
    /// A body for `POST` or `PUT`, sent as it is and with no `Content-Type` of its own.
    #[serde(with = "body_field")]
    pub data: Option<Vec<u8>>,
    /// Why the core's `Scrape` that this was made from cannot be sent to ZenRows.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub(crate) refusal: Option<String>,
}

sdo_proto::options_from_url!(Scrape);

impl Scrape {
    /// A plain fetch of `url`.
    pub fn new(url: impl Into<String>) -> Self {
        Scrape { url: url.into(), ..Scrape::default() }
    }

    /// Reads the options from a JSON object. A field that is `null` counts as not given, and an
    /// error names the field at fault.
    pub fn from_json(text: &str) -> Result<Self> {
        read_config(text)
    }

    sdo_proto::setters! {
        flags: js_render, premium_proxy, screenshot, screenshot_fullpage, json_response, autoparse,
            original_status;
        text: proxy_country, js_instructions, wait_for, screenshot_selector, css_extractor;
        some: mode(Mode), screenshot_format(ScreenshotFormat), screenshot_quality(u32),
            response_type(ResponseType), extract(Extract);
        plain: session_id(u32), wait(Duration);
    }

    /// Adds kinds of request for the browser to skip.
    pub fn block_resources(mut self, resources: impl IntoIterator<Item = Resource>) -> Self {
        self.block_resources.extend(resources);
        self
    }

    /// Adds items for the service to pick out.
    pub fn outputs(mut self, outputs: impl IntoIterator<Item = Output>) -> Self {
        self.outputs.extend(outputs);
        self
    }

    /// Adds statuses for which the target's body is delivered, and billed.
    pub fn allowed_status_codes(mut self, statuses: impl IntoIterator<Item = u16>) -> Self {
        self.allowed_status_codes.extend(statuses.into_iter().map(i64::from));
        self
    }

    /// Adds a parameter that has no field here.
    pub fn param(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.custom_params.insert(key.into(), value.into());
        self
    }

    /// Sets the method, from an `http::Method` or its name.
    pub fn method(mut self, method: impl AsRef<str>) -> Self {
        method.as_ref().clone_into(&mut self.method);
        self
    }

    /// Sets a header for the target, in place of any of that name.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.set(name, value);
        self
    }

    /// Sends `body` as it is.
    pub fn data(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.data = Some(body.into());
        self
    }

    /// The credits that the price list asks for this scrape. With `mode` it is the least.
    pub fn list_price(&self) -> u64 {
        let is_on = |name: &str, field: bool| {
            self.custom_params.get(name).map_or(field, |value| value.eq_ignore_ascii_case("true"))
        };
        match (is_on("js_render", self.js_render), is_on("premium_proxy", self.premium_proxy)) {
            (false, false) => 1,
            (true, false) => 5,
            (false, true) => 10,
            (true, true) => DEAREST,
        }
    }

    /// Checks the options, and gives the request that they stand for.
    pub fn order(&self) -> Result<Order> {
        if let Some(refusal) = &self.refusal {
            return Err(Error::invalid(refusal));
        }
        let method = match self.method.as_str() {
            "" => Method::GET,
            name => method_among(name, &[Method::GET, Method::POST, Method::PUT])?,
        };
        parse_target(&self.url)?;
        self.check()?;
        let body = self.data.clone().unwrap_or_default();
        if method == Method::GET && !body.is_empty() {
            return Err(Error::invalid("a body in `data` needs the `method` POST or PUT"));
        }
        let (target, headers) = (self.query().into_string(), self.headers.checked()?);
        Ok(Order { method, target, headers, body, price: Some(self.price()) })
    }

    /// The statuses that go on the wire, where a custom parameter may have replaced the field.
    pub(crate) fn billed_statuses(&self) -> Vec<i64> {
        match self.custom_params.get("allowed_status_codes") {
            Some(list) => list.split(',').filter_map(|status| status.trim().parse().ok()).collect(),
            None => self.allowed_status_codes.clone(),
        }
    }

    /// With `mode` the service picks the price, and a reply need not state it. So the budget must
    /// take it for the dearest.
    pub(crate) fn price(&self) -> Price {
        let may_rise = self.mode.is_some() || self.custom_params.contains_key("mode");
        let list = if may_rise { DEAREST } else { self.list_price() };
        Price { list, most: list, on_new_site: DEAREST }
    }

    fn query(&self) -> Query {
        fn list(items: impl IntoIterator<Item: ToString>) -> String {
            items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
        }
        let flag = |on: bool| list(on.then_some(true));
        let number = |number: u128| list(Some(number).filter(|&number| number > 0));
        let listed = [
            ("mode", list(self.mode)),
            ("js_render", flag(self.js_render)),
            ("premium_proxy", flag(self.premium_proxy)),
            ("proxy_country", self.proxy_country.clone()),
            ("session_id", number(self.session_id.into())),
            ("js_instructions", self.js_instructions.clone()),
            ("wait", number(self.wait.as_millis())),
            ("wait_for", self.wait_for.clone()),
            ("block_resources", list(&self.block_resources)),
            ("screenshot", flag(self.screenshot)),
            ("screenshot_fullpage", flag(self.screenshot_fullpage)),
            ("screenshot_selector", self.screenshot_selector.clone()),
            ("screenshot_format", list(self.screenshot_format)),
            ("screenshot_quality", list(self.screenshot_quality)),
            ("json_response", flag(self.json_response)),
            ("response_type", list(self.response_type)),
            ("css_extractor", self.css_extractor.clone()),
            ("autoparse", flag(self.autoparse)),
            ("extract", list(self.extract)),
            ("outputs", list(&self.outputs)),
            ("original_status", flag(self.original_status)),
            ("allowed_status_codes", list(&self.allowed_status_codes)),
            ("custom_headers", flag(!self.headers.is_empty())),
        ];
        let mut query = Query::new();
        query.pair("url", &self.url);
        for (name, value) in
            listed.iter().filter(|(name, _)| !self.custom_params.contains_key(*name))
        {
            query.text(name, value);
        }
        for (name, value) in &self.custom_params {
            query.pair(name, value);
        }
        query
    }
}
