//! Plugins: the gateway's ready-made scrapers, each under a route.

use std::collections::BTreeMap;
use std::time::Duration;

use http::{HeaderMap, Method};
use serde::Serialize;
use serde_json::value::RawValue;

use super::api::{Api, outlasting};
use super::check::check_key;
use super::classify::Rules;
use super::scrape::{DEAREST, Scrape};
use crate::client::billing::Price;
use crate::client::order::Order;
use crate::limit::prices::Charge;
use crate::machine::call::Call;
use crate::wire::{Query, is_digits};
use crate::{Error, Json, Page, Result};

/// How the address of a plugin call starts. Its host is the route, so that each has its own price.
const SCHEME: &str = "plugin://";

impl Scrape {
    /// A call to a plugin as a page like any other, which Scrape.do's [`Provider`](crate::Provider)
    /// fetches. The arguments are those of [`ScrapeDo::plugin`](crate::ScrapeDo::plugin).
    ///
    /// ```
    /// let call = sdo_proto::Scrape::plugin("google/search", &[("q", "kettle"), ("gl", "de")])?;
    /// assert_eq!(call.url, "plugin://google.search?gl=de&q=kettle");
    /// # Ok::<(), sdo_proto::Error>(())
    /// ```
    pub fn plugin(route: &str, params: &(impl Serialize + ?Sized)) -> Result<Self> {
        path(route)?;
        let address = [SCHEME, &route.trim_end_matches('/').replace('/', ".")].concat();
        Ok(Scrape::new(query(&pairs(&Json::new(params))?).onto(address)))
    }

    /// Whether it was made by [`plugin`](Scrape::plugin).
    pub fn is_plugin(&self) -> bool {
        self.url.starts_with(SCHEME)
    }

    /// The route and the parameters of a scrape that [is a plugin call](Scrape::is_plugin).
    fn plugin_call(&self) -> Result<(String, Vec<(String, String)>)> {
        if let Some(option) = self.unsupported_option(&[]) {
            return Err(Error::invalid(format!(
                "a plugin takes its own parameters, and not `{option}`"
            )));
        }
        let address = self.url.strip_prefix(SCHEME).unwrap_or_default();
        let (host, query) = address.split_once('?').unwrap_or((address, ""));
        let params = url::form_urlencoded::parse(query.as_bytes()).into_owned();
        Ok((host.replace('.', "/"), params.collect()))
    }

    pub(super) fn plugin_order(&self) -> Result<Order> {
        let (route, params) = self.plugin_call()?;
        Ok(Order {
            method: Method::GET,
            target: query(&pairs(&Json::new(&params))?).onto(path(&route)?),
            headers: HeaderMap::new(),
            body: Vec::new(),
            price: Some(price(&route)),
        })
    }
}

impl Api {
    pub(super) fn plugin_page(&self, scrape: &Scrape) -> Call<Page> {
        self.session
            .call(|| scrape.plugin_call().map(|(route, params)| self.plugin(&route, &params)))
    }

    pub(super) fn plugin(&self, route: &str, params: &(impl Serialize + ?Sized)) -> Call<Page> {
        self.session.call(|| {
            let (path, pairs) = (path(route)?, pairs(&Json::new(params))?);
            let request = self.gateway_request(
                Method::GET,
                &path,
                &query(&pairs).into_string(),
                HeaderMap::new(),
                Vec::new(),
            )?;
            let exchange = self
                .session
                .exchange(request, Rules::Pages { transparent: false })
                .costs(Charge::new(route, price(route)));
            Ok(outlasting(exchange, gateway_timeout(&pairs)).call().map(self.page_reader()))
        })
    }
}

pub(super) fn price(route: &str) -> Price {
    let list = match route {
        "google/search/ai-overview" => 5,
        _ if route.starts_with("google/") => 10,
        _ => 1,
    };
    Price { list, most: DEAREST, on_new_site: DEAREST }
}

fn path(route: &str) -> Result<String> {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
    };
    match route {
        // Without its slash, this one route answers with a redirect.
        "amazon" | "amazon/" => Ok("/plugin/amazon/".to_owned()),
        _ if route.split(['/', '-']).all(is_word) => Ok(format!("/plugin/{route}")),
        _ => Err(Error::invalid(format!(
            "{route:?} is not a plugin route, which looks like google/search"
        ))),
    }
}

/// The parameters as text, sorted by key.
fn pairs(params: &Json) -> Result<Vec<(String, String)>> {
    let text = params.text()?;
    let unreadable =
        |_| Error::invalid("a plugin's parameters must be a struct, a map or a list of pairs");
    let mut fields: Vec<(String, &RawValue)> = match params.starts_with('{') {
        true => Vec::from_iter(serde_json::from_str::<BTreeMap<_, _>>(text).map_err(unreadable)?),
        false => serde_json::from_str::<Option<_>>(text).map_err(unreadable)?.unwrap_or_default(),
    };
    fields.sort_by(|(a, _), (b, _)| a.cmp(b));
    let mut pairs = Vec::new();
    for (key, value) in fields {
        check_key(&key, &["token"])?;
        for element in serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]) {
            match element.get() {
                "null" => {}
                list if list.starts_with('[') => {
                    return Err(Error::invalid(format!(
                        "the parameter {key:?} holds a list in a list"
                    )));
                }
                json => pairs.push((
                    key.clone(),
                    serde_json::from_str(json).unwrap_or_else(|_| json.to_owned()),
                )),
            }
        }
    }
    Ok(pairs)
}

fn query(pairs: &[(String, String)]) -> Query {
    let mut query = Query::new();
    for (key, value) in pairs {
        query.pair(key, value);
    }
    query
}

fn gateway_timeout(pairs: &[(String, String)]) -> Duration {
    let mut timeouts = pairs.iter().filter(|(key, _)| key == "timeout");
    match (timeouts.next(), timeouts.next()) {
        (Some((_, millis)), None) if is_digits(millis) => {
            Duration::from_millis(millis.parse().unwrap_or(u64::MAX))
        }
        _ => Duration::ZERO,
    }
}
