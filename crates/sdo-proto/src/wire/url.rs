use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::Url;

use super::query::is_digits;
use crate::client::redact::{QuotedUrl, redact_url};
use crate::{ConfigKind, Error, ErrorKind, Result};

const NOT_HTTP: &str = "it does not start with http:// or https://";
const NO_HOST: &str = "it has no host";

struct Shape<'a> {
    is_https: bool,
    has_userinfo: bool,
    host: &'a str,
}

/// Checks the string as it is. A target goes to the service unchanged, so nothing is normalised.
fn shape(url: &str) -> Result<Shape<'_>, &'static str> {
    // With no early exit, the usual case is checked many bytes at a time.
    let is_plain =
        url.bytes().fold(true, |all, byte| all & byte.is_ascii_graphic() & (byte != b'\\'));
    if !is_plain && url.chars().any(|c| c == '\\' || c.is_whitespace() || c.is_control()) {
        return Err("it holds a space, a backslash or a control character");
    }
    let (is_https, authority) = authority(url).ok_or(NOT_HTTP)?;
    let address = authority.rsplit('@').next().unwrap_or(authority);
    let host_end = match address.starts_with('[') {
        true => address.find(']').ok_or("its IPv6 address has no closing bracket")? + 1,
        false => address.find(':').unwrap_or(address.len()),
    };
    let (host, port) = address.split_at(host_end);
    if host.is_empty() || host == "[]" {
        return Err(NO_HOST);
    }
    let is_port =
        |digits: &str| is_digits(digits) && digits.parse::<u16>().is_ok_and(|port| port > 0);
    if !(port.is_empty() || port == ":" || port.strip_prefix(':').is_some_and(is_port)) {
        return Err("its port is not a number from 1 to 65535");
    }
    Ok(Shape { is_https, has_userinfo: address.len() < authority.len(), host })
}

/// Whether the scheme is `https` and not `http`, and what stands between it and the path.
fn authority(url: &str) -> Option<(bool, &str)> {
    let after = |scheme: &str| {
        url.split_at_checked(scheme.len()).filter(|it| it.0.eq_ignore_ascii_case(scheme))
    };
    let (scheme, rest) = after("https://").or_else(|| after("http://"))?;
    let end = rest.bytes().position(|byte| matches!(byte, b'/' | b'?' | b'#'));
    Some((scheme.len() == "https://".len(), &rest[..end.unwrap_or(rest.len())]))
}

/// The host, if a browser would surely leave it as it is. Most are so, and need no parser.
pub(crate) fn plain_host(url: &str) -> Option<&str> {
    let (_, host) = authority(url)?;
    let is_plain = |byte: u8| {
        byte.is_ascii_lowercase() || byte.is_ascii_digit() || matches!(byte, b'.' | b'-')
    };
    // A last label that starts with a digit may make an IP address, and `xn--` must be checked.
    let last_label = host.rsplit('.').next()?;
    let is_name = last_label.starts_with(|c: char| c.is_ascii_lowercase()) && !host.contains("--");
    (is_name && host.bytes().all(is_plain)).then_some(host)
}

/// The error for a target that cannot be fetched. It shows the URL without its password.
pub(crate) fn invalid_target(url: &str, why: impl std::fmt::Display) -> Error {
    let text = match url {
        "" => "the target URL is empty".to_owned(),
        _ => format!("{:?} is not a usable URL: {why}", redact_url(url)),
    };
    Error::new(ErrorKind::Config(ConfigKind::InvalidTargetUrl), text)
        .with_detail(QuotedUrl(url.to_owned()))
}

/// Checks that `url` has the shape of an absolute `http` or `https` URL.
pub(crate) fn check_target(url: &str) -> Result<()> {
    shape(url).map(drop).map_err(|why| invalid_target(url, why))
}

/// Whether `host`, as a URL spells it, is this machine beyond doubt.
fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || host == "127.0.0.1" || host == "[::1]"
}

/// A service's base URL, checked, in the form that every HTTP stack sends alike, and without a
/// final slash. `option` names it in errors.
pub fn base_url(option: &str, url: &str, allow_insecure_http: bool) -> Result<String> {
    let refuse = |why: &str| {
        Error::invalid(format!("`{option}` {:?} is not usable: {why}", redact_url(url)))
            .with_detail(QuotedUrl(url.to_owned()))
    };
    let shape = shape(url).map_err(refuse)?;
    if shape.has_userinfo || url.contains(['?', '#']) {
        return Err(refuse("it may not have a user name, a query or a fragment"));
    }
    if !(shape.is_https || allow_insecure_http || is_loopback(shape.host)) {
        return Err(refuse("plain http would expose the token; `allow_insecure_http` permits it"));
    }
    let parsed = Url::parse(url).map_err(|why| refuse(&why.to_string()))?;
    Ok(parsed.as_str().trim_end_matches('/').to_owned())
}

/// Parses `url` as a browser does, and checks that it is absolute `http` or `https`.
pub fn parse_target(url: &str) -> Result<Url> {
    let parsed = Url::parse(url).map_err(|why| invalid_target(url, why).with_source(why))?;
    let is_http = |scheme: &str| {
        scheme.eq_ignore_ascii_case(parsed.scheme()) && matches!(parsed.scheme(), "http" | "https")
    };
    // A browser mends these, and would so fetch something other than what was written.
    let why = match url.split_once("://").filter(|(scheme, _)| is_http(scheme)) {
        None => NOT_HTTP,
        Some((_, rest)) if rest.starts_with(['/', '\\']) => NO_HOST,
        Some(_) if url.contains(char::is_control) => "it holds a control character",
        Some(_) => return Ok(parsed),
    };
    Err(invalid_target(url, why))
}

/// The `Authorization` value that a URL's user name and password stand for.
pub fn basic_authentication(url: &Url) -> Option<String> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    (pair != ":").then(|| {
        format!("Basic {}", BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&pair))))
    })
}
