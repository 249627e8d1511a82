//! The cookies that one chain of redirects sets.
//!
//! Each goes back only to the origin that set it, whatever its `Domain` and `Path` say, so that no
//! list of public suffixes is needed to keep it from a stranger.

use std::time::{Duration, SystemTime};

use http::header::{DATE, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use url::Origin;

use crate::wire::header_text;

/// Browsers keep no more than this, and servers refuse a much longer header.
const MOST_COOKIES: usize = 50;
const LONGEST_COOKIE: usize = 4096;

/// The start of 2020. Without a `Date` to go by, an expiry before this is surely past.
const LONG_AGO: Duration = Duration::from_secs(1_577_836_800);

/// It travels in the extensions of each hop, and so ends with the attempt.
#[derive(Clone)]
pub(super) struct Jar(Vec<Cookie>);

#[derive(Clone)]
struct Cookie {
    origin: Origin,
    /// `name=value`.
    pair: Vec<u8>,
    is_callers: bool,
}

impl Jar {
    /// A jar with the cookies of the caller's own header.
    pub(super) fn new(origin: &Origin, header: Option<&HeaderValue>) -> Self {
        let cookie =
            |pair: &[u8]| Cookie { origin: origin.clone(), pair: pair.to_vec(), is_callers: true };
        Jar(parts(header.map_or(&[], HeaderValue::as_bytes)).map(cookie).collect())
    }

    /// Takes in a reply's cookies. Each replaces or deletes the one of its name.
    pub(super) fn store(&mut self, origin: &Origin, headers: &HeaderMap) {
        let date = header_text(headers, DATE.as_str()).and_then(|date| parse_date(&date));
        let now = date.unwrap_or(SystemTime::UNIX_EPOCH + LONG_AGO);
        for line in headers.get_all(SET_COOKIE) {
            let mut parts = parts(line.as_bytes());
            let is_usable = |pair: &&[u8]| pair.contains(&b'=') && pair.len() <= LONGEST_COOKIE;
            let Some(pair) = parts.next().filter(is_usable) else { continue };
            self.0.retain(|known| known.origin != *origin || name(&known.pair) != name(pair));
            let stored = self.0.iter().filter(|cookie| !cookie.is_callers).count();
            if stored < MOST_COOKIES && !has_expired(parts, now) {
                self.0.push(Cookie {
                    origin: origin.clone(),
                    pair: pair.to_vec(),
                    is_callers: false,
                });
            }
        }
    }

    /// The caller's cookies are credentials, which do not come back once the chain has left.
    pub(super) fn drop_callers(&mut self) {
        self.0.retain(|cookie| !cookie.is_callers);
    }

    pub(super) fn header_for(&self, origin: &Origin) -> Option<HeaderValue> {
        let cookies = self.0.iter().filter(|cookie| cookie.origin == *origin);
        let line = Vec::from_iter(cookies.map(|cookie| &cookie.pair[..])).join(&b"; "[..]);
        let mut value = HeaderValue::from_bytes(&line).ok().filter(|value| !value.is_empty())?;
        value.set_sensitive(true);
        Some(value)
    }
}

fn parts(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| byte == b';').map(<[u8]>::trim_ascii).filter(|part| !part.is_empty())
}

fn name(pair: &[u8]) -> &[u8] {
    pair.split(|&byte| byte == b'=').next().unwrap_or_default().trim_ascii()
}

/// `Max-Age` counts before `Expires`.
fn has_expired<'a>(attributes: impl Iterator<Item = &'a [u8]>, now: SystemTime) -> bool {
    let (mut by_age, mut by_date) = (None, None);
    for (name, value) in attributes.filter_map(|text| str::from_utf8(text).ok()?.split_once('=')) {
        if name.trim().eq_ignore_ascii_case("max-age") {
            by_age = value.trim().parse().ok().map(|seconds: i64| seconds <= 0);
        } else if name.trim().eq_ignore_ascii_case("expires") {
            by_date = parse_date(value).map(|expiry| expiry <= now);
        }
    }
    by_age.or(by_date).unwrap_or(false)
}

/// Cookies often have dashes in a date that is otherwise of the usual form.
fn parse_date(text: &str) -> Option<SystemTime> {
    let parse = |text: &str| httpdate::parse_http_date(text).ok();
    parse(text).or_else(|| parse(&text.replace('-', " ")))
}
