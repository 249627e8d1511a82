//! The core's `Scrape`, which is the request for every provider, as ZenRows' own options.

use sdo_proto::scrapedo::Output;
use sdo_proto::{ConfigKind, Error, ErrorKind, Result};

use crate::scrape::Scrape;
use crate::words::ResponseType;

/// Each of the core's options that has a counterpart, and the name of that.
const COUNTERPARTS: [(&str, &str); 20] = [
    ("render", "js_render"),
    ("render_mode", "js_render"),
    ("super_proxy", "premium_proxy"),
    ("geo_code", "proxy_country"),
    ("session_id", "session_id"),
    ("custom_wait", "wait"),
    ("wait_selector", "wait_for"),
    ("screenshot", "screenshot"),
    ("full_screenshot", "screenshot_fullpage"),
    ("particular_screenshot", "screenshot_selector"),
    ("return_json", "json_response"),
    ("transparent_response", "original_status"),
    ("output", "response_type"),
    ("extra_params", "custom_params"),
    ("method", "method"),
    ("headers", "headers"),
    ("custom_headers", "headers"),
    ("set_cookies", "headers"),
    ("data", "data"),
    ("json", "data"),
];

/// Each option as its counterpart. If one has none, the scrape fails and names it.
impl From<&sdo_proto::Scrape> for Scrape {
    fn from(common: &sdo_proto::Scrape) -> Self {
        translate(common).unwrap_or_else(|error| Scrape {
            refusal: Some(error.to_string()),
            ..Scrape::new(&common.url)
        })
    }
}

impl From<sdo_proto::Scrape> for Scrape {
    fn from(common: sdo_proto::Scrape) -> Self {
        Scrape::from(&common)
    }
}

/// The options, translated and checked. An error names options as the caller knows them.
pub(crate) fn translate(common: &sdo_proto::Scrape) -> Result<Scrape> {
    if let Some(option) = common.unsupported_option(&COUNTERPARTS.map(|(name, _)| name)) {
        return Err(Error::invalid(format!(
            "`{option}` has no counterpart on ZenRows; `extra_params` passes its own parameters"
        )));
    }
    let mut scrape = Scrape {
        url: common.url.clone(),
        js_render: common.renders(),
        premium_proxy: common.super_proxy,
        proxy_country: common.geo_code.clone(),
        session_id: session_id(&common.session_id)?,
        wait: common.custom_wait,
        wait_for: common.wait_selector.clone(),
        screenshot: common.screenshot
            || common.full_screenshot
            || !common.particular_screenshot.is_empty(),
        screenshot_fullpage: common.full_screenshot,
        screenshot_selector: common.particular_screenshot.clone(),
        json_response: common.return_json,
        original_status: common.transparent_response,
        response_type: (common.output == Some(Output::Markdown)).then_some(ResponseType::Markdown),
        custom_params: common.extra_params.clone(),
        method: common.method.clone(),
        headers: common.headers_with_cookies(),
        ..Scrape::default()
    };
    if let Some((body, is_json)) = common.body()? {
        scrape.data = Some(body.to_vec());
        if is_json && scrape.headers.get("Content-Type").is_none() {
            scrape.headers.set("Content-Type", "application/json");
        }
        if scrape.method.is_empty() {
            scrape = scrape.method("POST");
        }
    }
    // As a field, it lets the checks know that the service may add a browser.
    let mode = scrape.custom_params.remove("mode").map(|mode| mode.parse());
    scrape.mode = mode.transpose().map_err(with_common_names)?;
    scrape.check().map_err(with_common_names)?;
    Ok(scrape)
}

fn session_id(digits: &str) -> Result<u32> {
    if digits.is_empty() {
        return Ok(0);
    }
    // ZenRows reads 0 as no session.
    let id = digits.parse().ok().filter(|id| (1..=99_999).contains(id));
    id.ok_or_else(|| Error::invalid("on ZenRows, `session_id` is from 1 to 99999"))
}

fn with_common_names(error: Error) -> Error {
    if error.kind() != ErrorKind::Config(ConfigKind::InvalidParameter) {
        return error;
    }
    let text = error.to_string().replace("`mode`", "`extra_params` mode");
    let renamed = COUNTERPARTS.iter().filter(|(_, own)| !matches!(*own, "headers" | "data"));
    Error::invalid(renamed.fold(text, |text, (common, own)| {
        text.replace(&format!("`{own}`"), &format!("`{common}`"))
    }))
}
