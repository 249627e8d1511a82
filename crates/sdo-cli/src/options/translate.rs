//! The flags for the other services. Each takes the options that it has a counterpart of, and
//! whatever is then left is refused by name.

use std::mem::take;

use sdo_ureq::scrapedo::{Output, RenderMode};
use sdo_ureq::{Fetch, Headers, Scrape};
use sdo_zenrows::ResponseType;
use serde_json::{Map, Value};

use crate::failure::{Failure, Outcome, flag_for};

pub(super) fn zenrows(mut flags: Scrape) -> Outcome<sdo_zenrows::Scrape> {
    let mut scrape = sdo_zenrows::Scrape::default()
        .proxy_country(take(&mut flags.geo_code))
        .wait(take(&mut flags.custom_wait))
        .wait_for(take(&mut flags.wait_selector))
        .screenshot_selector(take(&mut flags.particular_screenshot))
        .method(take(&mut flags.method));
    scrape.js_render = take(&mut flags.render) | (flags.render_mode.take() == Some(RenderMode::On));
    scrape.premium_proxy = take(&mut flags.super_proxy);
    scrape.screenshot_fullpage = take(&mut flags.full_screenshot);
    scrape.screenshot = take(&mut flags.screenshot)
        || scrape.screenshot_fullpage
        || !scrape.screenshot_selector.is_empty();
    scrape.json_response = take(&mut flags.return_json);
    scrape.original_status = take(&mut flags.transparent_response);
    scrape.response_type =
        (flags.output.take() == Some(Output::Markdown)).then_some(ResponseType::Markdown);
    scrape.custom_params = take(&mut flags.extra_params);
    // As a field, it lets the checks know that the service may add a browser.
    scrape.mode = scrape.custom_params.remove("mode").map(|mode| mode.parse()).transpose()?;
    if !flags.session_id.is_empty() {
        // ZenRows reads 0 as no session.
        let id = take(&mut flags.session_id).parse().ok().filter(|&id| id > 0);
        scrape.session_id =
            id.ok_or_else(|| Failure::mistake("on ZenRows, --session-id is from 1 to 99999"))?;
    }
    scrape.headers = headers(&mut flags);
    scrape.data = flags.data.take();
    if let Some(json) = flags.json.take() {
        scrape.data = Some(json.text()?.into());
        if !scrape.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
            scrape.headers.set("Content-Type", "application/json");
        }
    }
    if scrape.method.is_empty() && scrape.data.is_some() {
        scrape = scrape.method("POST");
    }
    refuse_rest(&flags, "zenrows; --param passes ZenRows' own parameters")?;
    Ok(scrape)
}

pub(super) fn direct(mut flags: Scrape) -> Outcome<Fetch> {
    let mut fetch = Fetch::default();
    fetch.headers = headers(&mut flags);
    if flags.method.eq_ignore_ascii_case("GET") {
        flags.method.clear();
    }
    flags.render_mode.take_if(|mode| *mode == RenderMode::Off);
    flags.output.take_if(|output| *output == Output::Raw);
    refuse_rest(&flags, "direct")?;
    Ok(fetch)
}

/// Both services treat headers as `--custom-headers` asks, and take cookies as one.
fn headers(flags: &mut Scrape) -> Headers {
    flags.custom_headers = false;
    if !flags.set_cookies.is_empty() {
        flags.headers.set("Cookie", take(&mut flags.set_cookies));
    }
    take(&mut flags.headers)
}

fn refuse_rest(rest: &Scrape, service: &str) -> Outcome {
    let unset = fields(&Scrape::default());
    match fields(rest).into_iter().find(|(option, value)| unset.get(option) != Some(value)) {
        Some((option, _)) => {
            let flag = flag_for(&option).unwrap_or(option);
            Err(Failure::mistake(format!("{flag} has no counterpart with --via {service}")))
        }
        None => Ok(()),
    }
}

pub(super) fn fields(scrape: &Scrape) -> Map<String, Value> {
    match serde_json::to_value(scrape) {
        Ok(Value::Object(fields)) => fields,
        // JSON too deep or too large for a `Value`, which only these two options can hold.
        _ => {
            let option = if scrape.json.is_some() { "json" } else { "play_with_browser" };
            Map::from_iter([(option.to_owned(), Value::Bool(true))])
        }
    }
}
