//! A scrape's options by name, for the services and front ends that take only some of them.

use super::scrape::Scrape;
use crate::{Error, Headers, Result};

/// The options that are no parameter of the gateway's query.
const NOT_PARAMETERS: [&str; 6] =
    ["render_mode", "extra_params", "method", "headers", "json", "data"];

/// For services and front ends.
impl Scrape {
    /// The first option that is set and is not among `supported`.
    pub fn unsupported_option(&self, supported: &[&str]) -> Option<&'static str> {
        let is_unsupported = |&(name, is_set): &(&str, bool)| is_set && !supported.contains(&name);
        self.options().into_iter().find(is_unsupported).map(|(name, _)| name)
    }

    /// The option that is sent to Scrape.do as the parameter `key`, named in any case.
    pub fn option_for_param(key: &str) -> Option<&'static str> {
        // A parameter's name is its option's in camel case, but for `super`.
        let is_key = |name: &&str| {
            name.trim_end_matches("_proxy").replace('_', "").eq_ignore_ascii_case(key)
        };
        let names = Scrape::default().options().map(|(name, _)| name);
        names.into_iter().filter(|name| !NOT_PARAMETERS.contains(name)).find(is_key)
    }

    /// The headers, with `set_cookies` as one of them, for a service that has no header modes.
    pub fn headers_with_cookies(&self) -> Headers {
        let mut headers = self.headers.clone();
        if !self.set_cookies.is_empty() {
            headers.set("Cookie", &self.set_cookies);
        }
        headers
    }

    /// The body, from `json` or from `data`, and whether it is from `json`.
    pub fn body(&self) -> Result<Option<(&[u8], bool)>> {
        let json = self.json.as_ref().map(|json| json.text()).transpose()?;
        match (json.filter(|&text| text != "null"), self.data.as_deref()) {
            (Some(_), Some(_)) => Err(Error::invalid("`json` and `data` cannot be used together")),
            (Some(json), None) => Ok(Some((json.as_bytes(), true))),
            (None, data) => Ok(data.map(|data| (data, false))),
        }
    }

    /// Each option's name, and whether it is set.
    fn options(&self) -> [(&'static str, bool); 37] {
        fn is_set<T: Default + PartialEq>(value: &T) -> bool {
            *value != T::default()
        }
        // The pattern has no `..`, so a new field does not compile until it is listed.
        macro_rules! by_name {
            ($($field:ident)+) => {{
                let Scrape { url: _, $($field),+ } = self;
                [$((stringify!($field), is_set($field))),+]
            }};
        }
        by_name! {
            render render_mode super_proxy device timeout retry_timeout disable_retry geo_code
            regional_geo_code zip_code session_id set_cookies custom_headers extra_headers
            forward_headers custom_wait wait_selector wait_until block_resources play_with_browser
            show_websocket_requests show_frames screenshot full_screenshot particular_screenshot
            height width output return_json pure_cookies disable_redirection transparent_response
            extra_params method headers json data
        }
    }
}
