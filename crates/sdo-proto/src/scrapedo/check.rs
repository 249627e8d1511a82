//! The rules that a scrape's options must keep, so that no request is wasted on a certain refusal.

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method};

use super::action::Action;
use super::scrape::{RenderMode, Scrape};
use crate::client::rules::{at_most_one, in_range, method_among, need};
use crate::wire::is_digits;
use crate::{Error, Result};

impl Scrape {
    pub(super) fn check(&self) -> Result<()> {
        let render = ("render", self.renders());
        let super_proxy = ("super_proxy", self.super_proxy);
        let geo_code = ("geo_code", !self.geo_code.is_empty());
        let region = ("regional_geo_code", !self.regional_geo_code.is_empty());
        let zip_code = ("zip_code", !self.zip_code.is_empty());
        let actions = ("play_with_browser", !self.play_with_browser.is_empty());
        let element_shot = ("particular_screenshot", !self.particular_screenshot.is_empty());
        let shots = [
            ("screenshot", self.screenshot),
            ("full_screenshot", self.full_screenshot),
            element_shot,
        ];
        let reports = [
            ("show_websocket_requests", self.show_websocket_requests),
            ("show_frames", self.show_frames),
        ];
        let browser_options = [
            ("custom_wait", self.custom_wait.as_millis() > 0),
            ("wait_selector", !self.wait_selector.is_empty()),
            ("wait_until", self.wait_until.is_some()),
            ("block_resources", self.block_resources == Some(true)),
            actions,
            ("height", self.height != 0),
            ("width", self.width != 0),
        ];

        if self.render && self.render_mode == Some(RenderMode::Off) {
            return Err(Error::invalid("`render` is on, but `render_mode` is false"));
        }
        in_range("timeout", self.timeout, 5_000, 120_000)?;
        in_range("retry_timeout", self.retry_timeout, 5_000, 55_000)?;
        in_range("custom_wait", self.custom_wait, 0, 35_000)?;
        need(&browser_options, render)?;
        for options in [&reports[..], &shots] {
            need(options, render)?;
            need(options, ("return_json", self.return_json))?;
        }
        need(&[region, zip_code], super_proxy)?;
        need(&[zip_code], geo_code)?;
        at_most_one(&[("retry_timeout", self.retry_timeout.as_millis() > 0), render])?;
        at_most_one(&[geo_code, region])?;
        at_most_one(&shots)?;
        at_most_one(&[element_shot, actions])?;
        at_most_one(&[
            ("custom_headers", self.custom_headers),
            ("extra_headers", self.extra_headers),
            ("forward_headers", self.forward_headers),
        ])?;
        let id = &self.session_id;
        if !(id.is_empty()
            || (is_digits(id) && id.len() <= 7 && id.parse().is_ok_and(|id: u32| id <= 1_000_000)))
        {
            return Err(Error::invalid(
                "`session_id` is one to seven digits, worth at most 1000000",
            ));
        }
        self.play_with_browser.iter().try_for_each(Action::check)?;
        self.extra_params.keys().try_for_each(|key| check_key(key, &["token", "url"]))
    }

    /// The method, the caller's headers and the body.
    pub(super) fn message(&self) -> Result<(Method, HeaderMap, Vec<u8>)> {
        let (body, is_json) = self.body()?.unzip();
        let method = match self.method.as_str() {
            "" if body.is_some() => Method::POST,
            "" => Method::GET,
            name => {
                use Method as M;
                method_among(
                    name,
                    &[M::GET, M::POST, M::PUT, M::PATCH, M::DELETE, M::HEAD, M::OPTIONS],
                )?
            }
        };
        if body.is_some() && matches!(method, Method::GET | Method::HEAD) {
            return Err(Error::invalid(format!("`method` {method} cannot have a body")));
        }
        if self.renders() && method != Method::GET {
            return Err(Error::invalid(format!("`render` works only with GET, not with {method}")));
        }
        let mut headers = self.headers.checked()?;
        if is_json == Some(true) && headers.get(CONTENT_TYPE).is_none_or(HeaderValue::is_empty) {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        Ok((method, headers, body.unwrap_or_default().to_vec()))
    }
}

/// Checks the name of a parameter that the caller chose.
pub(super) fn check_key(key: &str, reserved: &[&str]) -> Result<()> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    if !key.starts_with(|c: char| c.is_ascii_alphabetic()) || !key.chars().all(is_plain) {
        return Err(Error::invalid(format!(
            "the parameter {key:?} must be a letter, then letters, digits, _, . or -"
        )));
    }
    if reserved.iter().any(|name| name.eq_ignore_ascii_case(key)) {
        return Err(Error::invalid(format!("the parameter {key:?} is the client's to set")));
    }
    Ok(())
}
