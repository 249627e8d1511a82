//! The flags that say how pages are fetched.

use std::ffi::OsString;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use sdo_proto::{Error, Json, Scrape};

use crate::console;
use crate::context::Via;
use crate::failure::{Failure, Outcome};
use crate::flags::{flag_for, key_and_value};

const PROXY: &str = "Proxy";
const REQUEST: &str = "Request";
const BROWSER: &str = "Browser (these need --render)";
const REPLY: &str = "Reply";

/// Zero and the empty string mean unset. Words stay text here, since a missing token is reported
/// before a wrong one.
#[derive(Debug, clap::Args)]
pub(crate) struct PageFlags {
    /// Load the page in a headless browser (5 credits)
    #[arg(long)]
    pub(crate) render: bool,

    /// Use residential and mobile proxies (10 credits, 25 with --render)
    #[arg(long = "super", help_heading = PROXY)]
    super_proxy: bool,
    /// The exit country, such as us
    #[arg(long, value_name = "CODE", help_heading = PROXY)]
    geo_code: Option<String>,
    /// The exit continent, such as europe; needs --super
    #[arg(long, value_name = "REGION", help_heading = PROXY)]
    regional_geo_code: Option<String>,
    /// The exit postal code; needs --super and --geo-code
    #[arg(long, value_name = "CODE", help_heading = PROXY)]
    zip_code: Option<String>,
    /// Requests with the same digits share an exit address
    #[arg(long, value_name = "DIGITS", help_heading = PROXY)]
    session_id: Option<String>,
    /// The gateway's own time limit, from 5000 to 120000
    #[arg(long, value_name = "MS", help_heading = PROXY)]
    timeout: Option<u64>,
    /// How long the gateway tries one proxy, from 5000 to 55000
    #[arg(long, value_name = "MS", help_heading = PROXY)]
    retry_timeout: Option<u64>,
    /// Turn off the gateway's own retries
    #[arg(long, help_heading = PROXY)]
    disable_retry: bool,

    /// The method [default: GET, or POST with a body]
    #[arg(long, help_heading = REQUEST)]
    method: Option<String>,
    /// The body, exactly as given
    #[arg(long, value_name = "TEXT", conflicts_with = "data_json", help_heading = REQUEST)]
    data: Option<OsString>,
    /// A JSON body
    #[arg(long, value_name = "JSON", help_heading = REQUEST)]
    data_json: Option<String>,
    /// A header; repeat for more. Scrape.do passes it on only with one of the next three flags
    #[arg(short = 'H', long, value_name = "NAME: VALUE", help_heading = REQUEST)]
    header: Vec<String>,
    /// Your headers replace the generated ones of the same names
    #[arg(long, help_heading = REQUEST)]
    custom_headers: bool,
    /// Each of your headers named Sd-NAME is added as NAME
    #[arg(long, help_heading = REQUEST)]
    extra_headers: bool,
    /// The target gets your headers and no others
    #[arg(long, help_heading = REQUEST)]
    forward_headers: bool,
    /// Cookies for the target: "a=1; b=2"
    #[arg(long, value_name = "COOKIES", help_heading = REQUEST)]
    set_cookies: Option<String>,
    /// desktop, mobile or tablet
    #[arg(long, value_name = "WORD", help_heading = REQUEST)]
    device: Option<String>,
    /// true or false: another way to say --render
    #[arg(long, value_name = "WORD", help_heading = REQUEST)]
    render_mode: Option<String>,
    /// A parameter that has no flag; repeat for more
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value, help_heading = REQUEST)]
    param: Vec<(String, String)>,

    /// Pause after loading, for at most 35000
    #[arg(long, value_name = "MS", help_heading = BROWSER)]
    custom_wait: Option<u64>,
    /// Wait for this element
    #[arg(long, value_name = "CSS", help_heading = BROWSER)]
    wait_selector: Option<String>,
    /// domcontentloaded, load, networkidle0 or networkidle2
    #[arg(long, value_name = "EVENT", help_heading = BROWSER)]
    wait_until: Option<String>,
    /// Skip images, styles and fonts, as the gateway does unless this is false
    #[arg(long, value_name = "BOOL", help_heading = BROWSER, value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    block_resources: Option<bool>,
    /// Steps to run, such as [{"Action":"Click","Selector":"#more"}]
    #[arg(long, value_name = "JSON", help_heading = BROWSER)]
    play_with_browser: Option<String>,
    /// The viewport's width
    #[arg(long, value_name = "PIXELS", help_heading = BROWSER)]
    width: Option<i64>,
    /// The viewport's height
    #[arg(long, value_name = "PIXELS", help_heading = BROWSER)]
    height: Option<i64>,
    /// Capture the viewport; needs --return-json
    #[arg(long, help_heading = BROWSER)]
    pub(crate) screenshot: bool,
    /// Capture the whole page; needs --return-json
    #[arg(long, help_heading = BROWSER)]
    full_screenshot: bool,
    /// Capture one element; needs --return-json
    #[arg(long, value_name = "CSS", help_heading = BROWSER)]
    particular_screenshot: Option<String>,
    /// Report WebSocket traffic; needs --return-json
    #[arg(long, help_heading = BROWSER)]
    show_websocket_requests: bool,
    /// Report each frame's content; needs --return-json
    #[arg(long, help_heading = BROWSER)]
    show_frames: bool,

    /// The body's format: raw or markdown
    #[arg(long, value_name = "WORD", help_heading = REPLY)]
    output: Option<String>,
    /// Wrap the page in JSON, with what the browser saw
    #[arg(long, help_heading = REPLY)]
    pub(crate) return_json: bool,
    /// Pass the target's Set-Cookie headers on as they are
    #[arg(long, help_heading = REPLY)]
    pure_cookies: bool,
    /// Deliver a redirect in place of following it
    #[arg(long, help_heading = REPLY)]
    disable_redirection: bool,
    /// Give the reply the target's own status
    #[arg(long, help_heading = REPLY)]
    transparent_response: bool,
}

impl PageFlags {
    /// The options that the flags stand for, on any service. Their URL is still empty.
    pub(crate) fn scrape(&self, via: &[Via]) -> Outcome<Scrape> {
        let text = |flag: &Option<String>| flag.clone().unwrap_or_default();
        let millis = |flag: Option<u64>| Duration::from_millis(flag.unwrap_or(0));
        let mut scrape = Scrape::default()
            .geo_code(text(&self.geo_code))
            .regional_geo_code(text(&self.regional_geo_code))
            .zip_code(text(&self.zip_code))
            .session_id(text(&self.session_id))
            .set_cookies(text(&self.set_cookies))
            .wait_selector(text(&self.wait_selector))
            .particular_screenshot(text(&self.particular_screenshot))
            .method(text(&self.method))
            .timeout(millis(self.timeout))
            .retry_timeout(millis(self.retry_timeout))
            .custom_wait(millis(self.custom_wait))
            .width(self.width.unwrap_or(0))
            .height(self.height.unwrap_or(0));
        scrape.render = self.render;
        scrape.super_proxy = self.super_proxy;
        scrape.disable_retry = self.disable_retry;
        scrape.custom_headers = self.custom_headers;
        scrape.extra_headers = self.extra_headers;
        scrape.forward_headers = self.forward_headers;
        scrape.block_resources = self.block_resources;
        scrape.screenshot = self.screenshot;
        scrape.full_screenshot = self.full_screenshot;
        scrape.show_websocket_requests = self.show_websocket_requests;
        scrape.show_frames = self.show_frames;
        scrape.return_json = self.return_json;
        scrape.pure_cookies = self.pure_cookies;
        scrape.disable_redirection = self.disable_redirection;
        scrape.transparent_response = self.transparent_response;
        scrape.render_mode = word(&self.render_mode)?;
        scrape.device = word(&self.device)?;
        scrape.wait_until = word(&self.wait_until)?;
        scrape.output = word(&self.output)?;
        scrape.data = self.data.clone().map(|data| data.into_encoded_bytes());
        scrape.json = self.data_json.as_deref().map(json_body).transpose()?;
        if let Some(steps) = self.play_with_browser.as_deref().filter(|steps| !steps.is_empty()) {
            scrape.play_with_browser = serde_json::from_str(steps).map_err(|why| {
                Failure::mistake(format!("--play-with-browser is not a JSON array: {why}"))
            })?;
        }
        for header in &self.header {
            // The error does not quote it, since it may hold a password.
            let no_colon = || Failure::mistake(r#"write --header as "Name: value""#);
            let (name, value) = header.split_once(':').ok_or_else(no_colon)?;
            scrape.headers.set(name.trim(), value.trim());
        }
        for (key, value) in &self.param {
            if scrape.extra_params.insert(key.clone(), value.clone()).is_some() {
                return Err(Failure::mistake(format!("--param {key} is given twice")));
            }
        }
        if via.contains(&Via::Scrapedo) {
            check_for_scrapedo(&scrape)?;
        }
        Ok(scrape)
    }

    pub(crate) fn takes_screenshot(&self) -> bool {
        let has_element = self.particular_screenshot.as_ref().is_some_and(|css| !css.is_empty());
        self.screenshot || self.full_screenshot || has_element
    }
}

fn check_for_scrapedo(scrape: &Scrape) -> Outcome {
    // Such a parameter would skip its flag's checks, or be sent twice.
    for key in scrape.extra_params.keys() {
        if let Some(flag) = Scrape::option_for_param(key).and_then(flag_for) {
            return Err(Failure::mistake(format!("--param {key} has a flag: use {flag}")));
        }
    }
    if scrape.has_unsent_headers() {
        console::say(
            "notice: the target will not see your headers without --custom-headers, \
             --extra-headers or --forward-headers",
        );
    }
    Ok(())
}

fn word<T: FromStr<Err = Error>>(flag: &Option<String>) -> Result<Option<T>, Error> {
    flag.as_deref().filter(|word| !word.is_empty()).map(str::parse).transpose()
}

fn json_body(text: &str) -> Outcome<Json> {
    let json: Json =
        text.parse().map_err(|why| Failure::mistake(format!("--data-json is {why}")))?;
    if json.text()? == "null" {
        return Err(Failure::mistake("--data-json may not be null"));
    }
    Ok(json)
}
