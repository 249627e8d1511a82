//! Scrape.do's parameters as a [`Scrape`], whose options are named and typed after them.

use std::sync::LazyLock;

use sdo_proto::{Error, Result, Scrape};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::params::{boolean, number, unknown};
use super::vendor::Wanted;

/// Each option's default, which shows its type.
static DEFAULTS: LazyLock<Value> = LazyLock::new(|| json!(Scrape::default()));

pub(super) fn read(params: Vec<(String, String)>) -> Result<Wanted> {
    let mut options = std::collections::BTreeMap::new();
    for (name, text) in &params {
        let option = match name.to_ascii_lowercase().as_str() {
            "url" => "url",
            "postalcode" => "zip_code",
            _ => Scrape::option_for_param(name).ok_or_else(|| unknown(name))?,
        };
        let value = match &DEFAULTS[option] {
            Value::Bool(_) | Value::Null => to_raw_value(&boolean(option, text)?),
            Value::Number(_) => to_raw_value(&number(option, text)?),
            Value::Array(_) => RawValue::from_string(text.clone()),
            _ => to_raw_value(text),
        };
        let value =
            value.map_err(|why| Error::invalid(format!("`{option}` is not JSON: {why}")))?;
        options.insert(option, value);
    }
    let config = serde_json::to_string(&options).map_err(|why| Error::invalid(why.to_string()))?;
    let scrape = Scrape::from_json(&config)?;
    // ZenRows has an envelope too, but in another shape.
    let own_param = scrape.return_json.then(|| "returnJSON".to_owned());
    Ok(Wanted { scrape, auto: false, own_param })
}

/// The parameter that stands for one of [`Scrape`]'s options.
pub(super) fn param_for(option: &str) -> Option<String> {
    let mut words = option.trim_end_matches("_proxy").split('_');
    let mut name = words.next()?.to_owned();
    for word in words {
        let (initial, rest) = word.split_at_checked(1)?;
        name.extend([&initial.to_ascii_uppercase(), rest]);
    }
    Scrape::option_for_param(&name).map(|_| name)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use sdo_proto::scrapedo::{Action, Device, Output, WaitUntil};

    use super::super::params::Params;
    use super::*;

    fn read_query(query: &str) -> Result<Scrape> {
        Ok(read(Params::parse(query).into_pairs()?)?.scrape)
    }

    #[test]
    fn what_the_client_writes_is_read_back() {
        let page = || Scrape::new("https://shop.example/?a=1&b=%C3%A9+c#d");
        let browser = || page().render().return_json();
        let seconds = Duration::from_secs;
        for scrape in [
            page().super_proxy().geo_code("us").zip_code("10001").session_id("007").disable_retry(),
            page().super_proxy().regional_geo_code("europe").device(Device::Tablet).pure_cookies(),
            page().timeout(seconds(9)).retry_timeout(seconds(6)).output(Output::Markdown),
            page().set_cookies("a=1; b=2").disable_redirection().transparent_response(),
            page().custom_headers().block_resources(false),
            browser().extra_headers().custom_wait(seconds(2)).wait_selector("a > b").screenshot(),
            browser().forward_headers().wait_until(WaitUntil::Load).full_screenshot().show_frames(),
            browser().width(800).height(600).particular_screenshot("#a").show_websocket_requests(),
            browser().play_with_browser([Action::click("#go"), Action::scroll_y(9)]),
        ] {
            assert_eq!(read_query(&scrape.order().unwrap().target).unwrap(), scrape);
        }
    }

    #[test]
    fn names_and_booleans_come_in_any_case() {
        let scrape = read_query("URL=u&Render=True&SUPER=FALSE&geocode=de&postalCode=1").unwrap();
        assert_eq!(scrape, Scrape::new("u").render().geo_code("de").zip_code("1"));
    }

    #[test]
    fn a_bad_parameter_is_named() {
        for (query, named) in [
            ("render=yes", "`render`"),
            ("customWait=1s", "`custom_wait`"),
            ("device=fridge", "`device`"),
            ("playWithBrowser=[", "`play_with_browser`"),
            ("page=2", "\"page\""),
            ("method=POST", "\"method\""),
            ("url=caf%E9", "\"url\""),
        ] {
            let error = read_query(query).unwrap_err().to_string();
            assert!(error.contains(named), "{query}: {error}");
        }
    }
}
