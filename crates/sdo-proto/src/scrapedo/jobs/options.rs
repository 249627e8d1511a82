use std::collections::BTreeMap;
use std::fmt;

use http::Method;
use http::header::CONTENT_TYPE;
use serde::Serialize;
use serde_json::{Value, json};

use crate::client::billing::Price;
use crate::wire::header_text;
use crate::{Error, Json, Result, Scrape};

/// How a job's targets are fetched.
///
/// ```
/// use sdo_proto::{Scrape, scrapedo::jobs::JobOptions};
/// let options = JobOptions::from_scrape(&Scrape::default().render().geo_code("de"))?
///     .webhook("https://example.com/hook");
/// # Ok::<(), sdo_proto::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct JobOptions {
    fields: BTreeMap<String, Json>,
    webhook_headers: BTreeMap<String, String>,
}

impl JobOptions {
    /// Plain fetches.
    pub fn new() -> Self {
        JobOptions::default()
    }

    /// The options of `scrape`, whose URL is ignored. One that jobs do not have is an error.
    pub fn from_scrape(scrape: &Scrape) -> Result<Self> {
        scrape.check()?;
        refuse_unsupported(scrape)?;
        let (method, checked_headers, body) = scrape.message()?;
        let body = String::from_utf8(body)
            .map_err(|_| Error::invalid("`data` must be UTF-8 text in a job"))?;
        let mut headers = scrape.headers.clone();
        if let Some(content_type) = header_text(&checked_headers, CONTENT_TYPE.as_str()) {
            headers.set("Content-Type", content_type);
        }
        let fields = without_unset(json!({
            "Method": (method != Method::GET).then(|| method.as_str()),
            "Body": body,
            "Headers": (!headers.is_empty()).then_some(headers),
            "GeoCode": scrape.geo_code,
            "RegionalGeoCode": scrape.regional_geo_code,
            "SessionID": scrape.session_id,
            "Device": scrape.device,
            "SetCookies": scrape.set_cookies,
            "Output": scrape.output,
            "Super": scrape.super_proxy,
            "ForwardHeaders": scrape.forward_headers,
            "DisableRetry": scrape.disable_retry,
            "DisableRedirection": scrape.disable_redirection,
            "TransparentResponse": scrape.transparent_response,
            "Timeout": scrape.timeout.as_millis() as u64,
            "RetryTimeout": scrape.retry_timeout.as_millis() as u64,
        }));
        let options = JobOptions { fields, ..JobOptions::default() };
        Ok(if scrape.renders() { options.raw("Render", &render(scrape)) } else { options })
    }

    /// Has the service post each result to `url` as its task ends.
    pub fn webhook(self, url: &str) -> Self {
        self.raw("WebhookURL", url)
    }

    /// Adds a header to those posts, for instance a secret by which to know them.
    pub fn webhook_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.webhook_headers.insert(name.into(), value.into());
        let headers = self.webhook_headers.clone();
        self.raw("WebhookHeaders", &headers)
    }

    /// Sets any key of the job's body, unchecked, under the service's own name.
    pub fn raw(mut self, key: impl Into<String>, value: &(impl Serialize + ?Sized)) -> Self {
        self.fields.insert(key.into(), Json::new(value));
        self
    }

    /// The body of a job with this source.
    pub(super) fn body(&self, source: &str, value: Json) -> Result<Vec<u8>> {
        let is_source =
            |key: &&String| ["Targets", "Plugin"].iter().any(|name| name.eq_ignore_ascii_case(key));
        if let Some(key) = self.fields.keys().find(is_source) {
            return Err(Error::invalid(format!("{key:?} is not an option: the client sets it")));
        }
        let mut fields = self.fields.clone();
        fields.insert(source.to_owned(), value);
        Ok(Json::new(&fields).text()?.into())
    }

    /// The price of one target.
    pub(super) fn price(&self) -> Price {
        // A key in another letter case may be heeded too.
        let is_on = |name: &str| {
            self.fields.iter().any(|(key, json)| {
                key.eq_ignore_ascii_case(name) && !matches!(json.text(), Ok("false" | "null"))
            })
        };
        Scrape { render: is_on("Render"), super_proxy: is_on("Super"), ..Scrape::default() }.price()
    }
}

/// Shows only the keys, since headers and cookies are often credentials.
impl fmt::Debug for JobOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.fields.keys()).finish()
    }
}

fn refuse_unsupported(scrape: &Scrape) -> Result<()> {
    let unsupported = [
        ("zip_code", !scrape.zip_code.is_empty()),
        ("custom_headers", scrape.custom_headers),
        ("extra_headers", scrape.extra_headers),
        ("height", scrape.height != 0),
        ("width", scrape.width != 0),
        ("pure_cookies", scrape.pure_cookies),
        ("extra_params", !scrape.extra_params.is_empty()),
    ];
    if let Some((option, _)) = unsupported.iter().find(|(_, set)| *set) {
        return Err(Error::invalid(format!("the job API has no counterpart of `{option}`")));
    }
    if scrape.return_json && !scrape.renders() {
        return Err(Error::invalid("in a job, `return_json` needs `render`"));
    }
    Ok(())
}

fn render(scrape: &Scrape) -> BTreeMap<String, Json> {
    let mut fields = without_unset(json!({
        "ReturnJSON": scrape.return_json,
        "ShowWebsocketRequests": scrape.show_websocket_requests,
        "ShowFrames": scrape.show_frames,
        "Screenshot": scrape.screenshot,
        "FullScreenshot": scrape.full_screenshot,
        "ParticularScreenshot": scrape.particular_screenshot,
        "WaitUntil": scrape.wait_until,
        "WaitSelector": scrape.wait_selector,
        "CustomWait": scrape.custom_wait.as_millis() as u64,
    }));
    if let Some(block) = scrape.block_resources {
        fields.insert("BlockResources".to_owned(), Json::new(&block));
    }
    if !scrape.play_with_browser.is_empty() {
        fields.insert("PlayWithBrowser".to_owned(), Json::new(&scrape.play_with_browser));
    }
    fields
}

fn without_unset(object: Value) -> BTreeMap<String, Json> {
    let is_set = |value: &Value| !(value.is_null() || value == false || value == 0 || value == "");
    let fields = object.as_object().into_iter().flatten().filter(|(_, value)| is_set(value));
    fields.map(|(key, value)| (key.clone(), Json::new(value))).collect()
}
