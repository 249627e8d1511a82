//! A page as the caller's vendor would have sent it.

use std::borrow::Cow;

use sdo_batch::Fetched;
use sdo_proto::http::header::{AGE, CONTENT_ENCODING, CONTENT_TYPE, SET_COOKIE};
use sdo_proto::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use sdo_proto::{Page, Response};

use super::call::is_about_wire;
use super::vendor::Vendor;

/// Headers that were true only of the reply as it first came, or only of the site's own origin.
const OUTDATED: [&str; 5] =
    ["age", "alt-svc", "content-encoding", "date", "strict-transport-security"];

/// How the headers start in which a service, or this gateway, speaks. A site must not use them.
const RESERVED: [&str; 7] =
    ["scrape.do-", "zr-", "z-", "x-request-c", "x-request-id", "concurrency-", "sdo-"];

/// ZenRows' charge in US dollars.
const DOLLARS: &str = "x-request-cost";

pub(super) fn response(vendor: Vendor, url: &str, fetched: Fetched) -> sdo_batch::Result<Response> {
    let Fetched { age, route, credits, credits_left, .. } = fetched;
    let (rejection, dialect) = (fetched.rejection.clone(), vendor.dialect());
    let page = fetched.into_page()?;
    let mut headers = match page.dialect().service == dialect.service {
        true => Headers(
            kept(page.headers()).map(|(name, value)| (name.clone(), value.clone())).collect(),
        ),
        false => translated(&page, vendor, url),
    };
    headers.set(CONTENT_ENCODING.as_str(), page.unknown_codings());
    headers.set(dialect.cost, Some(credits));
    headers.set(AGE.as_str(), age.map(|age| age.as_secs()));
    headers.set("sdo-route", route);
    headers.set("sdo-rejected", rejection);
    headers.set("sdo-credits-left", credits_left);
    // A stored page's balance is out of date.
    let balance = page.remaining_credits().filter(|_| age.is_none());
    let under_cap = credits_left.and_then(|left| i64::try_from(left).ok());
    headers.set(dialect.remaining_credits, balance.into_iter().chain(under_cap).min());
    if vendor == Vendor::ZenRows && page.cost() != Some(credits) && page.cost().is_some() {
        // That price was for one step of several, or another caller paid it.
        headers.0.remove(DOLLARS);
    }
    if vendor == Vendor::ZenRows && credits == 0 {
        headers.set(DOLLARS, Some(0));
    }
    if age.is_some() {
        headers.drop_masked_cookies();
    }
    // An interim status cannot end an exchange.
    let status = Some(page.status()).filter(|status| !status.is_informational());
    // With no cost, Scrape.do's clients take the site's 401 or 429 for a word on their account.
    let is_misleading = |status: &StatusCode| {
        vendor != Vendor::ZenRows && credits == 0 && matches!(status.as_u16(), 401 | 429)
    };
    if let Some(status) = status.filter(is_misleading) {
        headers.set(dialect.initial_status, Some(status.as_u16()));
    }
    let status = status.filter(|status| !is_misleading(status));
    let mut response = Response::new(page.into_bytes());
    *response.status_mut() = status.unwrap_or(StatusCode::BAD_GATEWAY);
    *response.headers_mut() = headers.0;
    Ok(response)
}

/// The headers that still hold for the decoded body, on another connection.
fn kept(headers: &HeaderMap) -> impl Iterator<Item = (&HeaderName, &HeaderValue)> {
    let holds =
        |name: &HeaderName| !is_about_wire(name, headers) && !OUTDATED.contains(&name.as_str());
    headers.iter().filter(move |(name, _)| holds(name))
}

/// The headers of a page that another service fetched.
fn translated(page: &Page, vendor: Vendor, url: &str) -> Headers {
    let (from, to) = (page.dialect().target_header_prefixes, vendor.dialect());
    let (mut headers, mut cookies) = (Headers(HeaderMap::new()), Vec::from_iter(page.cookies()));
    let is_services =
        |name: &str| [page.dialect().resolved_url, page.dialect().cookies].contains(&Some(name));
    let of_target = page.headers().iter().filter_map(|(name, value)| {
        let name = Some(name.as_str()).filter(|name| !is_services(name))?;
        let bare = from.iter().find_map(|prefix| name.strip_prefix(prefix));
        Some((HeaderName::try_from(bare.or(from.is_empty().then_some(name))?).ok()?, value.clone()))
    });
    for (name, value) in kept(&of_target.collect()) {
        if name == SET_COOKIE {
            // A caller's cookie jar would take it for this gateway's, and send it to every site.
            let cookie = String::from_utf8_lossy(value.as_bytes());
            cookies.extend(cookie.split(';').next().map(|pair| Cow::Owned(pair.to_owned())));
        } else if !RESERVED.iter().any(|start| name.as_str().starts_with(start)) {
            let prefix = to.target_header_prefixes.first().copied().unwrap_or_default();
            if let Ok(name) = HeaderName::try_from([prefix, name.as_str()].concat()) {
                headers.0.append(name, value.clone());
            }
        }
    }
    headers.set(CONTENT_TYPE.as_str(), page.content_type());
    headers.set(to.cookies, (!cookies.is_empty()).then(|| cookies.join("; ")));
    headers.set(to.initial_status, Some(page.target_status().as_u16()));
    headers.set(to.target_url, Some(url));
    headers.set(to.resolved_url, page.final_url());
    headers.set(to.request_id, page.request_id());
    headers
}

struct Headers(HeaderMap);

impl Headers {
    /// A header that the dialect lacks is left out, and one without a value is removed.
    fn set(&mut self, name: impl Into<Option<&'static str>>, value: Option<impl ToString>) {
        let Some(name) = name.into() else { return };
        match value.and_then(|value| HeaderValue::try_from(value.to_string()).ok()) {
            Some(value) => self.0.insert(name, value),
            None => self.0.remove(name),
        };
    }

    /// The store masks the caller's own cookies. Told to set one to `***`, it would lose its session.
    fn drop_masked_cookies(&mut self) {
        let is_masked = |cookie: &str| cookie.trim_end().ends_with("=***");
        let names: Vec<_> =
            self.0.keys().filter(|name| name.as_str().contains("cookie")).cloned().collect();
        for name in names {
            let lines: Vec<_> = self.0.get_all(&name).into_iter().cloned().collect();
            self.0.remove(&name);
            for line in lines {
                let text = String::from_utf8_lossy(line.as_bytes());
                let rest: Vec<_> = text.split(';').filter(|cookie| !is_masked(cookie)).collect();
                let line = match text.split(';').any(is_masked) {
                    false => Some(line.clone()),
                    true if rest.is_empty() || name.as_str().ends_with(SET_COOKIE.as_str()) => None,
                    true => HeaderValue::try_from(rest.join(";").trim()).ok(),
                };
                if let Some(line) = line {
                    self.0.append(&name, line);
                }
            }
        }
    }
}
