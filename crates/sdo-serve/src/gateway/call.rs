//! A caller's request as what the engine is asked for.

use sdo_batch::{Ask, Reuse};
use sdo_proto::http::header::{CACHE_CONTROL, CONNECTION, CONTENT_TYPE, COOKIE, USER_AGENT};
use sdo_proto::http::request::Parts;
use sdo_proto::http::{HeaderMap, HeaderName, Method};
use sdo_proto::{Error, Result, Scrape};

use super::key::Key;
use super::params::{Params, distinct};
use super::vendor::{Vendor, Wanted};
use super::{scrapedo, zenrows};

/// Headers about one connection, or about how a body travels on it, in either direction.
const WIRE: [&str; 14] = [
    "accept-encoding",
    "connection",
    "content-length",
    "expect",
    "host",
    "http2-settings",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// How the vendors' own libraries introduce themselves. It is meant for the service, not the site.
const SDK_AGENTS: [&str; 3] = ["zenrows", "sdo-sdk-", "sdo-cli/"];

/// A request that came with the right key.
pub(super) struct Call<'a> {
    pub(super) vendor: Vendor,
    pub(super) head: &'a Parts,
    /// Without the key.
    pub(super) params: Params,
    pub(super) body: Vec<u8>,
    pub(super) key: &'a Key,
    /// The engine's, in order of preference.
    pub(super) services: &'a [&'static str],
}

impl Call<'_> {
    pub(super) fn page(self) -> Result<Ask> {
        let Call { vendor, head, params, body, key, services } = self;
        let (params, service) = (distinct(keyless(params, key)?)?, vendor.dialect().service);
        let Wanted { mut scrape, auto, own_param } = match vendor {
            Vendor::ScrapeDo => scrapedo::read(params)?,
            Vendor::ZenRows => zenrows::read(params, services.first() == Some(&service))?,
        };
        if let Some(name) = own_param.as_ref().filter(|_| !services.contains(&service)) {
            return Err(Error::invalid(format!(
                "the parameter {name:?} cannot be translated: it needs --via {service}"
            )));
        }
        if key.is_in(&body) {
            return Err(Error::invalid(
                "the body holds the local key, which must not reach a site",
            ));
        }
        if head.method != Method::GET || !body.is_empty() {
            scrape.method = head.method.to_string();
        }
        scrape.data = (!body.is_empty()).then_some(body);
        forward_headers(&head.headers, key, &mut scrape);
        let mut ask = Ask::from(scrape);
        (ask.reuse, ask.auto, ask.service) = (reuse(head), auto, own_param.map(|_| service));
        Ok(ask)
    }

    pub(super) fn plugin(self, route: &str) -> Result<Ask> {
        if self.head.method != Method::GET {
            return Err(Error::invalid("a plugin takes only GET"));
        }
        let mut ask = Ask::from(Scrape::plugin(route, &keyless(self.params, self.key)?)?);
        ask.reuse = reuse(self.head);
        Ok(ask)
    }
}

/// Whether a header ends with the connection that it came on.
pub(super) fn is_about_wire(name: &HeaderName, headers: &HeaderMap) -> bool {
    WIRE.contains(&name.as_str()) || lists(headers, CONNECTION, name.as_str())
}

fn keyless(params: Params, key: &Key) -> Result<Vec<(String, String)>> {
    let pairs = params.into_pairs()?;
    if pairs.iter().any(|(name, value)| key.is_in(name) || key.is_in(value)) {
        return Err(Error::invalid("a parameter holds the local key, which must not reach a site"));
    }
    Ok(pairs)
}

fn reuse(head: &Parts) -> Reuse {
    match head.method {
        Method::GET if wants_fresh(&head.headers) => Reuse::Fresh,
        Method::GET => Reuse::Stored,
        _ => Reuse::Never,
    }
}

fn wants_fresh(headers: &HeaderMap) -> bool {
    lists(headers, CACHE_CONTROL, "no-cache")
}

fn lists(headers: &HeaderMap, name: HeaderName, word: &str) -> bool {
    let lines = headers.get_all(name).into_iter();
    let mut words = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
    words.any(|listed| listed.trim_ascii().eq_ignore_ascii_case(word.as_bytes()))
}

/// Gives `scrape` the headers that its mode sends on to the site. Only those tell pages apart.
fn forward_headers(headers: &HeaderMap, key: &Key, scrape: &mut Scrape) {
    for name in headers.keys() {
        let is_forwarded = scrape.custom_headers
            || scrape.forward_headers
            || (scrape.extra_headers && name.as_str().starts_with("sd-"))
            || (name == CONTENT_TYPE && scrape.data.is_some());
        if !is_forwarded || is_about_wire(name, headers) {
            continue;
        }
        let lines = headers.get_all(name).into_iter();
        let lines: Vec<_> = lines.map(|line| String::from_utf8_lossy(line.as_bytes())).collect();
        let value = lines.join(if name == COOKIE { "; " } else { ", " });
        // A crawler's `Referer` is the last URL that it asked this gateway for, key and all.
        let is_for_gateway = key.is_in(&value)
            || (name == CACHE_CONTROL && wants_fresh(headers))
            || (name == USER_AGENT && SDK_AGENTS.iter().any(|sdk| value.starts_with(sdk)));
        if !is_for_gateway {
            scrape.headers.set(name.as_str(), value);
        }
    }
    if scrape.headers.is_empty() {
        (scrape.custom_headers, scrape.extra_headers) = (false, false);
    }
}
