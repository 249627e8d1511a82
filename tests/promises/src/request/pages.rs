//! The options of the three services that deliver pages.

use std::collections::BTreeMap;

use sdo_proto::service::read_config;
use sdo_proto::{Direct, Fetch, SansIo, Scrape, ScrapeDo};
use sdo_zenrows::ZenRows;
use serde_json::{Map, Value, json};
use url::Url;

use super::{Case, Seen};

#[derive(Clone, Copy)]
enum Kind {
    Flag,
    Text,
    Number(&'static [i64]),
    Word(&'static [&'static str]),
    Words(&'static [&'static str]),
}

use Kind::{Flag, Number, Text, Word, Words};

/// An option's name in a config and on the wire, its values, and the flags that it needs.
type Field = (&'static str, &'static str, Kind, &'static [&'static str]);

const IN_REPORT: &[&str] = &["render", "return_json"];

const SCRAPE_DO: &[Field] = &[
    ("render", "render", Flag, &[]),
    ("super_proxy", "super", Flag, &[]),
    ("device", "device", Word(&["mobile", "Tablet"]), &[]),
    ("timeout", "timeout", Number(&[5000, 120_000, 4999]), &[]),
    ("retry_timeout", "retryTimeout", Number(&[5000, 55_000]), &[]),
    ("disable_retry", "disableRetry", Flag, &[]),
    ("geo_code", "geoCode", Text, &[]),
    ("regional_geo_code", "regionalGeoCode", Text, &["super_proxy"]),
    ("zip_code", "zipcode", Text, &["super_proxy"]),
    ("session_id", "sessionId", Word(&["0", "007", "1&a=b"]), &[]),
    ("set_cookies", "setCookies", Text, &[]),
    ("custom_headers", "customHeaders", Flag, &[]),
    ("extra_headers", "extraHeaders", Flag, &[]),
    ("forward_headers", "forwardHeaders", Flag, &[]),
    ("custom_wait", "customWait", Number(&[1, 35_000]), &["render"]),
    ("wait_selector", "waitSelector", Text, &["render"]),
    ("wait_until", "waitUntil", Word(&["load", "NetworkIdle0"]), &["render"]),
    ("block_resources", "blockResources", Flag, &["render"]),
    ("show_websocket_requests", "showWebsocketRequests", Flag, IN_REPORT),
    ("show_frames", "showFrames", Flag, IN_REPORT),
    ("screenshot", "screenShot", Flag, IN_REPORT),
    ("full_screenshot", "fullScreenShot", Flag, IN_REPORT),
    ("particular_screenshot", "particularScreenShot", Text, IN_REPORT),
    ("height", "height", Number(&[1080, -1]), &["render"]),
    ("width", "width", Number(&[1920, i64::MAX]), &["render"]),
    ("output", "output", Word(&["raw", "markdown"]), &[]),
    ("return_json", "returnJSON", Flag, &[]),
    ("pure_cookies", "pureCookies", Flag, &[]),
    ("disable_redirection", "disableRedirection", Flag, &[]),
    ("transparent_response", "transparentResponse", Flag, &[]),
];

/// ZenRows' names on the wire are those of the config.
const ZENROWS: &[Field] = &[
    ("mode", "", Word(&["auto"]), &[]),
    ("js_render", "", Flag, &[]),
    ("premium_proxy", "", Flag, &[]),
    ("proxy_country", "", Text, &["premium_proxy"]),
    ("session_id", "", Number(&[1, 99_999]), &[]),
    ("js_instructions", "", Text, &["js_render"]),
    ("wait", "", Number(&[1, 30_000]), &["js_render"]),
    ("wait_for", "", Text, &["js_render"]),
    ("block_resources", "", Words(&["font", "xhr", "image"]), &["js_render"]),
    ("screenshot", "", Flag, &["js_render"]),
    ("screenshot_fullpage", "", Flag, &["js_render", "screenshot"]),
    ("screenshot_selector", "", Text, &["js_render", "screenshot"]),
    ("screenshot_format", "", Word(&["png", "JPEG"]), &["js_render", "screenshot"]),
    ("json_response", "", Flag, &[]),
    ("response_type", "", Word(&["markdown", "pdf"]), &[]),
    ("css_extractor", "", Text, &[]),
    ("autoparse", "", Flag, &[]),
    ("extract", "", Word(&["auto", "native"]), &[]),
    ("outputs", "", Words(&["emails", "*"]), &[]),
    ("original_status", "", Flag, &[]),
];

pub(super) fn scrape_do(case: &mut Case<'_, '_>) {
    let (mut scrape, query) = options::<Scrape>(case, SCRAPE_DO);
    scrape.extra_params = extras(case);
    let mut expected =
        Seen::at("https://api.scrape.do/").pair("token", &case.token.0).pair("url", &scrape.url);
    expected.query.extend(query.into_iter().chain(scrape.extra_params.clone()));
    expected.headers = case.headers();
    expected.headers.iter().for_each(|(name, value)| scrape.headers.set(name, value));
    if case.input.one_in(4) {
        expected.body = case.text().into_bytes();
        scrape = scrape.data(expected.body.clone());
    }
    let client = ScrapeDo::new(SansIo, case.settings()).expect("sound settings");
    assert_single(case, client.scrape(&scrape), &["token", "url"]);
    case.check("Scrape.do", client.scrape(scrape), expected);
}

pub(super) fn zenrows(case: &mut Case<'_, '_>) {
    let (mut scrape, mut query) = options::<sdo_zenrows::Scrape>(case, ZENROWS);
    scrape.custom_params = extras(case);
    let mut expected = Seen::at("https://api.zenrows.com/v1/")
        .pair("apikey", &case.token.0)
        .pair("url", &scrape.url);
    expected.headers = case.headers();
    for (name, value) in &expected.headers {
        scrape.headers.set(name, value);
        query.insert("custom_headers".to_owned(), "true".to_owned());
    }
    query.extend(scrape.custom_params.clone());
    expected.query.extend(query);
    let client = ZenRows::new(SansIo, case.settings()).expect("sound settings");
    assert_single(case, client.scrape(&scrape), &["apikey", "url"]);
    case.check("ZenRows", client.scrape(scrape), expected);
}

pub(super) fn direct(case: &mut Case<'_, '_>) {
    // A direct fetch has no token to hide.
    case.token.0.clear();
    let mut fetch = Fetch::new(target(case));
    let mut expected = Seen { headers: case.headers(), ..Seen::default() };
    expected.headers.iter().for_each(|(name, value)| fetch.headers.set(name, value));
    if let Ok(url) = Url::parse(&fetch.url) {
        expected.address = url.origin().ascii_serialization() + url.path();
        expected.query = url.query_pairs().into_owned().collect();
        if !url.username().is_empty() || url.password().is_some() {
            // Otherwise they would become this header.
            fetch.headers.set("authorization", "mine");
            expected = expected.header("authorization", "mine");
        }
    }
    let client = Direct::new(SansIo, case.settings()).expect("sound settings");
    case.check("direct", client.scrape(fetch), expected);
}

/// Some of `fields` with a target, and the pairs that those fields stand for.
fn options<T: serde::de::DeserializeOwned>(
    case: &mut Case<'_, '_>,
    fields: &[Field],
) -> (T, BTreeMap<String, String>) {
    let mut config = Map::new();
    for (name, _, kind, needs) in case.input.several(4, |input| input.pick(fields)) {
        config.extend(needs.iter().map(|&flag| (flag.to_owned(), json!(true))));
        let value = match kind {
            Flag => json!(true),
            Text => json!(case.text()),
            Number(numbers) => json!(case.input.pick(numbers)),
            Word(words) => json!(case.input.pick(words)),
            Words(words) => json!(case.input.several(3, |input| input.pick(words))),
        };
        config.insert(name.to_owned(), value);
    }
    let pair = |&(name, wire, kind, _): &Field| {
        let text = match (config.get(name)?, kind) {
            (Value::String(word), Word(_)) => word.to_lowercase(),
            (Value::String(text), _) => text.clone(),
            (Value::Array(words), _) => {
                Vec::from_iter(words.iter().filter_map(Value::as_str)).join(",")
            }
            (other, _) => other.to_string(),
        };
        (!text.is_empty()).then(|| (if wire.is_empty() { name } else { wire }.to_owned(), text))
    };
    let query = fields.iter().filter_map(pair).collect();
    config.insert("url".to_owned(), json!(target(case)));
    let options = read_config(&Value::Object(config).to_string()).expect("known options");
    (options, query)
}

fn target(case: &mut Case<'_, '_>) -> String {
    let starts =
        ["https://a.example/", "https://a.example/?q=", "HTTP://ann:pw@a.example:81", "https://"];
    case.or_text(&starts) + &case.or_text(&["", "a+b%20c&d=é#e"])
}

fn extras(case: &mut Case<'_, '_>) -> BTreeMap<String, String> {
    let keys = ["new", "a.b-c", "render", "js_render", "other", "URL", "Token", "ApiKey"];
    (0..case.input.pick(&[0, 0, 1, 2])).map(|_| (case.or_text(&keys), case.text())).collect()
}

/// Of two such parameters, in any case, a service might take the user's.
fn assert_single<T>(case: &mut Case<'_, '_>, call: sdo_proto::machine::Call<T>, keys: &[&str]) {
    let Some(request) = case.first(call) else { return };
    let query = Seen::of(&request).query;
    for key in keys {
        assert_eq!(query.iter().filter(|(name, _)| name.eq_ignore_ascii_case(key)).count(), 1);
    }
}
