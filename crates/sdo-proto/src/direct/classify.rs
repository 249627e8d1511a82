//! What a target's own replies mean.

use std::time::{Duration, SystemTime};

use http::header::{COOKIE, DATE, LOCATION, RETRY_AFTER};
use http::response::Parts;
use http::{HeaderMap, HeaderName, Method, StatusCode, Uri};
use percent_encoding::{CONTROLS, percent_encode};
use url::Url;

use super::cookies::Jar;
use crate::client::error::Refusal;
use crate::machine::classifier::{Classifier, Retry, Ruling};
use crate::machine::fault::FaultKind;
use crate::machine::time::Time;
use crate::wire::{header_text, retry_after_seconds};
use crate::{ApiKind, Error, Request, Response};

/// A target that asks for a longer rest than this is not tried again.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

pub(super) struct Rules {
    /// Whether a 404 or 410 is a page, as it is on the paid services.
    pub(super) delivers_missing: bool,
}

impl Classifier for Rules {
    fn head(&self, request: &Request, head: &Parts) -> Ruling {
        let is_missing = matches!(head.status, StatusCode::NOT_FOUND | StatusCode::GONE);
        if head.status.is_success() || (is_missing && self.delivers_missing) {
            return Ruling::deliver();
        }
        match location(head.status, &head.headers)
            .and_then(|location| hop(request, &head.headers, &location))
        {
            Some(hop) => Ruling::follow(hop),
            None => Ruling::refuse().retry_if(is_passing(head.status)),
        }
    }

    fn retries(&self, _method: &Method, _fault: FaultKind) -> bool {
        true
    }

    fn error(&self, response: &Response, now: Time) -> Error {
        let (status, headers) = (response.status(), response.headers());
        let refusal = Refusal {
            status: Some(status),
            body: Some(String::from_utf8_lossy(response.body()).into_owned()),
            retry_after: retry_after(headers, now),
            ..Refusal::default()
        };
        if location(status, headers).is_some() {
            return Error::refused(
                ApiKind::BadRedirect,
                "redirected to something that is not an http(s) URL",
                refusal,
            );
        }
        Error::refused(ApiKind::Status, format!("the target answered {status}"), refusal)
            .with_retryable(is_passing(status))
    }

    fn pause(&self, retry: &Retry<'_>) -> Option<Duration> {
        let asked = retry.error.and_then(Error::retry_after).unwrap_or_default();
        (asked <= LONGEST_RETRY_AFTER).then(|| asked.max(retry.backoff))
    }

    fn max_redirects(&self) -> u32 {
        10
    }
}

/// The URL as it goes out: without user name, password or fragment.
pub(super) fn sendable(mut url: Url) -> Result<Uri, http::uri::InvalidUri> {
    let _ = (url.set_username(""), url.set_password(None));
    url.set_fragment(None);
    String::from(url).try_into()
}

fn is_passing(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()
}

fn location(status: StatusCode, headers: &HeaderMap) -> Option<String> {
    let value = headers.get(LOCATION)?.as_bytes().trim_ascii();
    // Bytes that are not ASCII go back as they came, whatever their encoding.
    (matches!(status.as_u16(), 301..=303 | 307 | 308) && !value.is_empty())
        .then(|| percent_encode(value, CONTROLS).to_string())
}

fn hop(request: &Request, reply: &HeaderMap, location: &str) -> Option<Request> {
    let from = Url::parse(&request.uri().to_string()).ok()?;
    let to = from.join(location).ok().filter(|to| matches!(to.scheme(), "http" | "https"))?;
    let mut hop = request.clone();
    let mut jar = (hop.extensions_mut().remove())
        .unwrap_or_else(|| Jar::new(&from.origin(), request.headers().get(COOKIE)));
    jar.store(&from.origin(), reply);
    // Each hop is made from the one before, so what is dropped once stays dropped.
    if to.origin() != from.origin() {
        jar.drop_callers();
        for credential in request.headers().keys().filter(|name| is_credential(name)) {
            hop.headers_mut().remove(credential);
        }
    }
    hop.headers_mut().remove(COOKIE);
    hop.headers_mut().extend(jar.header_for(&to.origin()).map(|cookies| (COOKIE, cookies)));
    hop.extensions_mut().insert(jar);
    *hop.uri_mut() = sendable(to).ok()?;
    Some(hop)
}

/// `Authorization`, `Cookie`, `X-Api-Key` and their like.
fn is_credential(name: &HeaderName) -> bool {
    ["auth", "cookie", "key", "secret", "token"].iter().any(|word| name.as_str().contains(word))
}

fn retry_after(headers: &HeaderMap, now: Time) -> Option<Duration> {
    let date = |name: HeaderName| {
        let time = httpdate::parse_http_date(&header_text(headers, name.as_str())?).ok()?;
        Some(Time::EPOCH + time.duration_since(SystemTime::UNIX_EPOCH).ok()?)
    };
    // The server's own clock is the one that its date was meant on.
    let until_date = || Some(date(RETRY_AFTER)?.since(date(DATE).unwrap_or(now)));
    retry_after_seconds(headers).map(Duration::from_secs).or_else(until_date)
}
