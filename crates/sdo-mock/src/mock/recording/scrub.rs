//! Keeping credentials and cookies out of a file that will be committed. It masks more than the
//! core does in an error, and leaves JSON valid.

use std::borrow::Cow;
use std::sync::LazyLock;

use http::HeaderMap;
use regex_lite::Regex;
use sdo_proto::{Request, Secret};
use url::Url;

use crate::params::Params;

pub(super) const MASK: &str = "***";

/// A shorter cookie is more likely a word such as `standard`, which the page needs, than a session.
const SHORTEST_COOKIE: usize = 12;

/// Names under which a credential travels. A plain `next_page_token` is not one.
const NAME: &str = concat!(
    r"(?:(?:sd-)?(?:x-)?(?:(?:access|auth|refresh|csrf|xsrf|amz-security)[_-]?)?token|scrape\.do-auth",
    r"|[\w.-]*(?:api[_-]?key|cookies?2?|authorization|secret|password|signature|credential))",
);

static SENSITIVE: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{NAME}$")));

/// Each pattern, with what replaces it.
static LABELLED: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    let string = r#""(?:[^"\\]|\\.)*""#;
    let strings = format!(r"{string}|\[\s*{string}(?:\s*,\s*{string})*\s*\]");
    [
        (regex(&format!(r#"((?:\b|\\u0026){NAME}=)[^&"'<\s\\]+"#)), "${1}***"),
        (regex(&format!(r#"("{NAME}"\s*:\s*)(?:{strings})"#)), "${1}\"***\""),
        (regex(r#"(://)[^/?#"\s\\]+@"#), "${1}***@"),
    ]
});

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("a fixed pattern")
}

pub(super) fn is_sensitive(name: &str) -> bool {
    SENSITIVE.is_match(name)
}

/// Masks `secrets`, and whatever is labelled as one.
pub(super) fn text(text: &str, secrets: &[Secret]) -> String {
    let text = secrets.iter().fold(text.to_owned(), |text, secret| secret.mask(&text));
    LABELLED.iter().fold(text, |text, (label, masked)| label.replace_all(&text, *masked).into())
}

/// As [`text`], but labels count only if asked for: in a page, they are the page's own business.
pub(super) fn bytes(body: &[u8], secrets: &[Secret], by_label: bool) -> Vec<u8> {
    match str::from_utf8(body) {
        Ok(body) if by_label => text(body, secrets).into_bytes(),
        _ => secrets.iter().fold(body.to_vec(), |body, secret| match secret.mask_bytes(&body) {
            Cow::Owned(masked) => masked,
            Cow::Borrowed(_) => body,
        }),
    }
}

/// The credentials and cookies that a reply to `request` might echo.
pub(super) fn secrets_of_request(request: &Request) -> Vec<Secret> {
    let mut secrets = secrets_of_headers(request.headers());
    for (name, value) in Params::of(request).0 {
        secrets.extend(Url::parse(&value).ok().and_then(|url| url.password().map(Secret::new)));
        secrets.extend(secrets_under(&name, &value));
    }
    secrets
}

pub(super) fn secrets_of_headers(headers: &HeaderMap) -> Vec<Secret> {
    let lines =
        headers.iter().map(|(name, value)| (name, String::from_utf8_lossy(value.as_bytes())));
    lines.flat_map(|(name, value)| secrets_under(name.as_str(), &value)).collect()
}

fn secrets_under(name: &str, value: &str) -> Vec<Secret> {
    if !is_sensitive(name) {
        return Vec::new();
    }
    if !name.to_ascii_lowercase().contains("cookie") {
        // After a scheme such as `Bearer`.
        return Vec::from_iter(value.split_whitespace().last().map(Secret::new));
    }
    let is_attribute = |name: &str| {
        ["domain", "path", "expires"].iter().any(|known| known.eq_ignore_ascii_case(name.trim()))
    };
    let pairs = value.split(';').filter_map(|pair| pair.split_once('='));
    let values = pairs.filter(|(name, _)| !is_attribute(name)).map(|(_, value)| value.trim());
    values.filter(|value| value.len() >= SHORTEST_COOKIE).map(Secret::new).collect()
}
