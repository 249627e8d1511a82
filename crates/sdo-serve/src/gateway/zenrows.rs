//! ZenRows' parameters as a [`Scrape`].

use std::time::Duration;

use sdo_proto::scrapedo::Output;
use sdo_proto::{Result, Scrape};

use super::params::{boolean, number, unknown};
use super::vendor::Wanted;

/// [`Scrape`]'s options that ZenRows calls something else.
const RENAMED: [(&str, &str); 7] = [
    ("render", "js_render"),
    ("super_proxy", "premium_proxy"),
    ("geo_code", "proxy_country"),
    ("custom_wait", "wait"),
    ("wait_selector", "wait_for"),
    ("transparent_response", "original_status"),
    ("output", "response_type"),
];

/// These and [`OWN_VALUES`] have no counterpart, or one whose reply has another shape. They reach
/// ZenRows as they are.
const OWN_FLAGS: [&str; 4] = ["autoparse", "json_response", "screenshot", "screenshot_fullpage"];

const OWN_VALUES: [&str; 13] = [
    "allowed_status_codes",
    "block_resources",
    "css_extractor",
    "device",
    "extract",
    "js_instructions",
    "outputs",
    "response_type",
    "screenshot_format",
    "screenshot_quality",
    "screenshot_selector",
    "window_height",
    "window_width",
];

/// `is_preferred` says whether ZenRows is the engine's first service.
pub(super) fn read(params: Vec<(String, String)>, is_preferred: bool) -> Result<Wanted> {
    let (mut scrape, mut auto) = (Scrape::default(), false);
    for (spelt, text) in params {
        let name = spelt.to_ascii_lowercase();
        match name.as_str() {
            "url" => scrape.url = text,
            "js_render" => scrape.render = boolean(&name, &text)?,
            "premium_proxy" => scrape.super_proxy = boolean(&name, &text)?,
            "custom_headers" => scrape.custom_headers = boolean(&name, &text)?,
            "original_status" => scrape.transparent_response = boolean(&name, &text)?,
            "proxy_country" => scrape.geo_code = text,
            "wait_for" => scrape.wait_selector = text,
            "wait" => scrape.custom_wait = Duration::from_millis(number(&name, &text)?.into()),
            "session_id" if number(&name, &text)? == 0 => {}
            "session_id" => scrape.session_id = text,
            "mode" if text.eq_ignore_ascii_case("auto") => auto = true,
            "mode" => {
                return Err(sdo_proto::Error::invalid(format!("`mode` is auto, not {text:?}")));
            }
            "response_type" if text.eq_ignore_ascii_case("markdown") => {
                scrape.output = Some(Output::Markdown);
            }
            flag if OWN_FLAGS.contains(&flag) => {
                scrape.extra_params.extend(boolean(flag, &text)?.then(|| (name, "true".into())));
            }
            own if OWN_VALUES.contains(&own) => scrape = scrape.param(name, text),
            _ => return Err(unknown(&spelt)),
        }
    }
    let mut own_param = scrape.extra_params.keys().next().cloned();
    if auto && (is_preferred || own_param.is_some()) {
        // ZenRows bills only the setup that worked, so its own climb is the cheaper one.
        (scrape, auto) = (scrape.param("mode", "auto"), false);
        own_param.get_or_insert_with(|| "mode".into());
    }
    // In that mode, waiting for something implies a browser.
    scrape.render |= auto && !(scrape.wait_selector.is_empty() && scrape.custom_wait.is_zero());
    Ok(Wanted { scrape, auto, own_param })
}

/// The parameter that stands for one of [`Scrape`]'s options.
pub(super) fn param_for(option: &str) -> Option<String> {
    RENAMED.iter().find(|(known, _)| *known == option).map(|&(_, param)| param.to_owned())
}

#[cfg(test)]
mod tests {
    use super::super::params::Params;
    use super::*;

    fn pairs(query: &str) -> Vec<(String, String)> {
        let mut pairs = Params::parse(query).into_pairs().unwrap();
        pairs.sort();
        pairs
    }

    #[test]
    fn zenrows_gets_the_query_that_the_caller_sent() {
        for options in [
            "js_render=true&premium_proxy=true&proxy_country=de&session_id=7&wait=900&wait_for=a+b",
            "response_type=markdown&original_status=true",
            "response_type=plaintext&allowed_status_codes=403,500",
            "js_render=true&screenshot=true&screenshot_format=jpeg&block_resources=font,image",
            "mode=auto&proxy_country=us&js_instructions=[{\"click\":\"a\"}]&autoparse=true",
        ] {
            let sent = pairs(&format!("url=https://shop.example/&{options}"));
            let scrape = read(sent.clone(), true).unwrap().scrape;
            assert_eq!(pairs(&sdo_zenrows::Scrape::from(scrape).order().unwrap().target), sent);
        }
    }

    #[test]
    fn only_what_is_switched_on_ties_a_call_to_zenrows() {
        let own = |query| read(pairs(query), false).unwrap().own_param;
        assert_eq!(own("js_render=True&autoparse=False&session_id=0&mode=auto"), None);
        assert_eq!(own("Autoparse=TRUE&mode=auto").as_deref(), Some("autoparse"));
    }
}
