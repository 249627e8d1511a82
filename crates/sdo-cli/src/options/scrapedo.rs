//! The flags as Scrape.do's options, which the other services' are translated from.

use std::str::FromStr;
use std::time::Duration;

use sdo_ureq::{Error, Json, Scrape};

use super::PageFlags;
use crate::failure::{Failure, Outcome, flag_for};

impl PageFlags {
    pub(super) fn scrape(&self) -> Outcome<Scrape> {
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
        Ok(scrape)
    }

    /// Such a parameter would skip its flag's checks, or be sent twice.
    pub(super) fn refuse_params_with_flags(&self) -> Outcome {
        if self.param.is_empty() {
            return Ok(());
        }
        // A wire name is its option's name in camel case, but for `super`.
        const NOT_PARAMETERS: [&str; 7] =
            ["url", "render_mode", "extra_params", "method", "headers", "json", "data"];
        let options = super::translate::fields(&Scrape::default());
        for option in options.keys().filter(|option| !NOT_PARAMETERS.contains(&option.as_str())) {
            let wire = option.trim_end_matches("_proxy").replace('_', "");
            if let Some((key, _)) =
                self.param.iter().find(|(key, _)| key.eq_ignore_ascii_case(&wire))
            {
                let flag = flag_for(option).unwrap_or_default();
                return Err(Failure::mistake(format!("--param {key} has a flag: use {flag}")));
            }
        }
        Ok(())
    }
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
