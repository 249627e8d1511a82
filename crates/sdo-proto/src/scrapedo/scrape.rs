//! The options of one scrape, and the request that they stand for.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::action::Action;
use crate::client::billing::Price;
use crate::client::order::Order;
use crate::wire::fields::{body, millis, word};
use crate::wire::{Headers, Query, check_target};
use crate::{Json, Result};

crate::string_enum! {
    /// The device that the target sees.
    Device, "device" { Desktop = "desktop", Mobile = "mobile", Tablet = "tablet", }
}

crate::string_enum! {
    /// The browser event after which the page is taken.
    WaitUntil, "wait_until" {
        DomContentLoaded = "domcontentloaded",
        Load = "load",
        NetworkIdle0 = "networkidle0",
        NetworkIdle2 = "networkidle2",
    }
}

crate::string_enum! {
    /// The form in which an HTML page is delivered.
    Output, "output" { Raw = "raw", Markdown = "markdown", }
}

crate::string_enum! {
    /// Rendering as a word, for configs that spell it so.
    RenderMode, "render_mode" { On = "true", Off = "false", }
}

/// The price of the dearest options, which the gateway turns on by itself for some domains.
pub(super) const DEAREST: u64 = 25;

/// What a page costs on the dearest of the domains that have a price of their own.
const DEAREST_SITE: u64 = 200;

/// What to scrape, and how. The options are Scrape.do's. Any other [`Provider`](crate::Provider)
/// takes those that it has a counterpart of, and refuses the rest by name.
///
/// `false`, zero and empty mean unset. The options are checked when the call is made, and a bad
/// one fails it before anything is sent. In serde, durations are milliseconds, and an unknown
/// field is refused by name.
///
/// ```
/// use sdo_proto::{Scrape, scrapedo::Device};
/// let scrape = Scrape::new("https://example.com").render().geo_code("us").device(Device::Mobile);
/// assert_eq!(scrape.list_price(), 5);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Scrape {
    /// The target. It is sent as given.
    pub url: String,
    /// Loads the page in a headless browser. Only for `GET`.
    pub render: bool,
    /// Another way to say `render`.
    #[serde(with = "word")]
    pub render_mode: Option<RenderMode>,
    /// Uses residential and mobile proxies.
    pub super_proxy: bool,
    /// The device that the target sees.
    #[serde(with = "word")]
    pub device: Option<Device>,
    /// The gateway's own time limit, from 5 to 120 s. The client waits 10 s longer.
    #[serde(with = "millis")]
    pub timeout: Duration,
    /// How long the gateway tries one proxy, from 5 to 55 s. Not with `render`.
    #[serde(with = "millis")]
    pub retry_timeout: Duration,
    /// Turns off the gateway's retries. The client's are a setting.
    pub disable_retry: bool,
    /// The exit country, as an ISO 3166-1 alpha-2 code.
    pub geo_code: String,
    /// The exit continent, such as `europe`. Needs `super_proxy`; not with `geo_code`.
    pub regional_geo_code: String,
    /// The exit postal code. Needs `super_proxy` and `geo_code`.
    pub zip_code: String,
    /// Digits worth at most 1000000. Requests with one id share an exit address.
    pub session_id: String,
    /// Cookies for the target: `a=1; b=2`.
    pub set_cookies: String,
    /// The target gets `headers` in place of the generated ones of those names.
    pub custom_headers: bool,
    /// The target also gets each header named `Sd-Name`, as `Name`.
    pub extra_headers: bool,
    /// The target gets `headers` and no others.
    pub forward_headers: bool,
    /// A pause after loading, of at most 35 s. Needs `render`.
    #[serde(with = "millis")]
    pub custom_wait: Duration,
    /// Waits for an element to appear. Needs `render`.
    pub wait_selector: String,
    /// Waits for a browser event. Needs `render`.
    #[serde(with = "word")]
    pub wait_until: Option<WaitUntil>,
    /// Whether to skip images, styles and fonts, as the gateway does by default. `true` needs `render`.
    pub block_resources: Option<bool>,
    /// Steps for the browser. Needs `render`.
    pub play_with_browser: Vec<Action>,
    /// Reports WebSocket traffic. Needs `render` and `return_json`.
    pub show_websocket_requests: bool,
    /// Reports each frame's content. Needs `render` and `return_json`.
    pub show_frames: bool,
    /// Captures the viewport. Needs `render` and `return_json`.
    pub screenshot: bool,
    /// Captures the whole page. Needs `render` and `return_json`.
    pub full_screenshot: bool,
    /// Captures one element. Needs `render` and `return_json`; not with `play_with_browser`.
    pub particular_screenshot: String,
    /// The viewport's height in pixels. Needs `render`.
    pub height: i64,
    /// The viewport's width in pixels. Needs `render`.
    pub width: i64,
    /// The form of the body.
    #[serde(with = "word")]
    pub output: Option<Output>,
    /// Wraps the page in JSON, which [`Page::browser_report`](crate::Page::browser_report) reads.
    pub return_json: bool,
    /// Passes the target's `Set-Cookie` headers on as they are.
    pub pure_cookies: bool,
    /// Delivers the target's redirect in place of following it.
    pub disable_redirection: bool,
    /// Gives the reply the target's own status.
    pub transparent_response: bool,
    /// Parameters that have no field here. They are sent unchecked.
    pub extra_params: BTreeMap<String, String>,
    /// The method, in any case. The default is `GET`, or `POST` with a body.
    pub method: String,
    /// Headers for the gateway. The target sees them only in one of the three header modes.
    pub headers: Headers,
    /// A JSON body.
    pub json: Option<Json>,
    /// A body, sent as it is.
    #[serde(with = "body")]
    pub data: Option<Vec<u8>>,
}

crate::options_from_url!(Scrape);

impl Scrape {
    /// A plain fetch of `url`.
    pub fn new(url: impl Into<String>) -> Self {
        Scrape { url: url.into(), ..Scrape::default() }
    }

    /// Reads the options from a JSON object. A field that is `null` counts as not given, and an
    /// error names the field at fault.
    pub fn from_json(text: &str) -> Result<Self> {
        crate::page::json::config(text)
    }

    crate::setters! {
        flags: render, super_proxy, disable_retry, custom_headers, extra_headers, forward_headers,
            show_websocket_requests, show_frames, screenshot, full_screenshot, return_json, pure_cookies,
            disable_redirection, transparent_response;
        text: geo_code, regional_geo_code, zip_code, set_cookies, wait_selector, particular_screenshot;
        some: device(Device), wait_until(WaitUntil), block_resources(bool), output(Output);
        plain: timeout(Duration), retry_timeout(Duration), custom_wait(Duration), height(i64), width(i64);
    }

    /// Sets the session's id, from a number or from digits.
    pub fn session_id(mut self, id: impl ToString) -> Self {
        self.session_id = id.to_string();
        self
    }

    /// Adds steps for the browser.
    pub fn play_with_browser(mut self, actions: impl IntoIterator<Item = Action>) -> Self {
        self.play_with_browser.extend(actions);
        self
    }

    /// Adds a parameter that has no field here.
    pub fn param(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.extra_params.insert(key.into(), value.into());
        self
    }

    /// Sets the method, from an [`http::Method`] or its name.
    pub fn method(mut self, method: impl AsRef<str>) -> Self {
        method.as_ref().clone_into(&mut self.method);
        self
    }

    /// Sets a header, in place of any of that name. **The target sees it only with**
    /// [`custom_headers`](Scrape::custom_headers), [`extra_headers`](Scrape::extra_headers) or
    /// [`forward_headers`](Scrape::forward_headers).
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.set(name, value);
        self
    }

    /// Sends `value` as a JSON body.
    pub fn json(mut self, value: &(impl Serialize + ?Sized)) -> Self {
        self.json = Some(Json::new(value));
        self
    }

    /// Sends `body` as it is.
    pub fn data(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.data = Some(body.into());
        self
    }

    /// The credits that the price list asks for this scrape. Some domains cost more.
    pub fn list_price(&self) -> u64 {
        match (self.renders(), self.super_proxy) {
            (false, false) => 1,
            (true, false) => 5,
            (false, true) => 10,
            (true, true) => DEAREST,
        }
    }

    /// Whether there are headers that the target will not see, for want of a header mode.
    pub fn has_unsent_headers(&self) -> bool {
        !(self.headers.is_empty()
            || self.custom_headers
            || self.extra_headers
            || self.forward_headers)
    }

    /// Checks the options, and gives the request that they stand for on Scrape.do.
    pub fn order(&self) -> Result<Order> {
        check_target(&self.url)?;
        self.check()?;
        let (method, headers, body) = self.message()?;
        Ok(Order {
            method,
            target: self.query()?.into_string(),
            headers,
            body,
            price: Some(self.price()),
        })
    }

    pub(super) fn price(&self) -> Price {
        Price { list: self.list_price(), most: DEAREST, on_new_site: DEAREST_SITE }
    }

    /// Whether a browser is asked for, in either way.
    pub fn renders(&self) -> bool {
        self.render || self.render_mode == Some(RenderMode::On)
    }

    fn query(&self) -> Result<Query> {
        let actions =
            (!self.play_with_browser.is_empty()).then(|| Json::new(&self.play_with_browser));
        let mut query = Query::new();
        query
            .pair("url", &self.url)
            .flag("render", self.renders())
            .flag("super", self.super_proxy)
            .optional("device", self.device)
            .number("timeout", self.timeout.as_millis())
            .number("retryTimeout", self.retry_timeout.as_millis())
            .flag("disableRetry", self.disable_retry)
            .text("geoCode", &self.geo_code)
            .text("regionalGeoCode", &self.regional_geo_code)
            .text("zipcode", &self.zip_code)
            .text("sessionId", &self.session_id)
            .text("setCookies", &self.set_cookies)
            .flag("customHeaders", self.custom_headers)
            .flag("extraHeaders", self.extra_headers)
            .flag("forwardHeaders", self.forward_headers)
            .number("customWait", self.custom_wait.as_millis())
            .text("waitSelector", &self.wait_selector)
            .optional("waitUntil", self.wait_until)
            .optional("blockResources", self.block_resources)
            .optional("playWithBrowser", actions.as_ref().map(Json::text).transpose()?)
            .flag("showWebsocketRequests", self.show_websocket_requests)
            .flag("showFrames", self.show_frames)
            .flag("screenShot", self.screenshot)
            .flag("fullScreenShot", self.full_screenshot)
            .text("particularScreenShot", &self.particular_screenshot)
            .number("height", self.height)
            .number("width", self.width)
            .optional("output", self.output)
            .flag("returnJSON", self.return_json)
            .flag("pureCookies", self.pure_cookies)
            .flag("disableRedirection", self.disable_redirection)
            .flag("transparentResponse", self.transparent_response);
        for (key, value) in &self.extra_params {
            query.pair(key, value);
        }
        Ok(query)
    }
}
