//! From what a cell says to the URL that is fetched.

use percent_encoding::{CONTROLS, percent_decode_str, utf8_percent_encode};
use sdo_ureq::service::{parse_target, redact_url};

const IMAGE_ENDINGS: [&str; 7] = ["jpg", "jpeg", "png", "gif", "webp", "avif", "svg"];
/// None of these is a top-level domain.
const FILE_ENDINGS: [&str; 15] = [
    "htm", "html", "php", "asp", "aspx", "jsp", "pdf", "txt", "csv", "xml", "json", "doc", "docx",
    "xls", "xlsx",
];

pub(super) fn has_scheme(text: &str) -> bool {
    after_scheme(text).is_some()
}

fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once(':')?;
    let is_http = scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
    rest.strip_prefix(['/', '\\'])?.strip_prefix(['/', '\\']).filter(|_| is_http)
}

fn authority(rest: &str) -> &str {
    rest.split(['/', '\\', '?', '#']).next().unwrap_or_default()
}

/// A domain with no scheme, and perhaps with a path: `shop.example`, `www.shop.example/kettle`.
pub(super) fn is_bare(text: &str) -> bool {
    let authority = authority(text);
    let (host, port) = authority.split_once(':').unwrap_or((authority, "1"));
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_')
    };
    host.rsplit_once('.').is_some_and(|(name, top)| {
        let is_top =
            top.len() > 1 && top.chars().all(char::is_alphabetic) || top.starts_with("xn--");
        // `product.url` is a heading.
        let is_heading = has_ending(host, &["url", "uri", "href"]);
        is_top && name.split('.').all(is_label) && !is_file_name(host) && !is_heading
    }) && port.parse::<u16>().is_ok()
}

/// A bare link that cannot be a word with a dot in it, such as `J.Smith`.
pub(super) fn is_clearly_bare(text: &str) -> bool {
    let has_www = text.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("www."));
    (has_www || text.contains('/')) && is_bare(text)
}

pub(super) fn is_image(text: &str) -> bool {
    has_ending(text, &IMAGE_ENDINGS)
}

pub(super) fn is_file_name(text: &str) -> bool {
    has_ending(text, &FILE_ENDINGS) || is_image(text)
}

fn has_ending(text: &str, endings: &[&str]) -> bool {
    let path = text.split(['?', '#']).next().unwrap_or_default();
    let is_known = |ending: &str| endings.iter().any(|known| known.eq_ignore_ascii_case(ending));
    path.rsplit_once('.').is_some_and(|(_, ending)| is_known(ending))
}

/// A URL may hold another as a parameter or, as archives do, after a slash.
pub(super) fn holds_two_urls(text: &str) -> bool {
    let mut is_parameter = false;
    let is_second = |(at, _): (usize, &str)| {
        let before = text[..at].trim_end_matches(['s', 'S']);
        let Some((before, scheme)) = before.split_at_checked(before.len().saturating_sub(4)) else {
            return false;
        };
        is_parameter |= before.ends_with('=');
        scheme.eq_ignore_ascii_case("http")
            && before.ends_with(|c: char| {
                c.is_whitespace() || !is_parameter && (c.is_alphanumeric() || ",;|".contains(c))
            })
    };
    text.match_indices("://").any(is_second)
        || text.contains(' ') && text.split_whitespace().skip(1).any(is_clearly_bare)
}

/// `text` with its spaces and backslashes as a browser would send them, or why it is no URL. The
/// rest of its spelling stays, since the store knows a page by it.
pub(super) fn mend(text: &str) -> Result<String, String> {
    let refuse = |why: &str| Err(format!("{:?} is not a usable URL: {why}", redact_url(text)));
    let Some(rest) = after_scheme(text) else {
        return match text {
            "" => Err("the row has no URL; fill it in or remove it".into()),
            _ => refuse("it does not start with http:// or https://"),
        };
    };
    if holds_two_urls(text) {
        return refuse("it holds two URLs; give each a row of its own");
    }
    if text.contains(char::is_control) {
        return refuse("it holds a control character");
    }
    let host = authority(rest).rsplit('@').next().unwrap_or_default();
    if host.contains(|c: char| c.is_whitespace() || ",;|\"".contains(c)) {
        return refuse("other text follows its host");
    }
    let query = text.find(['?', '#']).unwrap_or(text.len());
    let mut url = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '\\' if at < query => url.push('/'),
            '\\' => url.push_str("%5C"),
            ' ' => url.push_str("%20"),
            _ if c.is_whitespace() => url.extend(utf8_percent_encode(&c.to_string(), CONTROLS)),
            _ => url.push(c),
        }
    }
    match parse_target(&url) {
        Ok(parsed) if parsed.port() == Some(0) => refuse("its port is 0"),
        Ok(_) => Ok(url),
        Err(error) => Err(error.to_string()),
    }
}

/// As [`mend`], for text that can only be meant as a URL, so that a bare domain is one too.
pub(crate) fn mend_typed(text: &str) -> Result<String, String> {
    if is_bare(text) { mend(&format!("https://{text}")) } else { mend(text) }
}

/// Whether a cell that shows `text` may be taken to mean its `link`. A spreadsheet keeps the old
/// link when a URL is typed over another, and then nobody can tell which is wanted.
pub(super) fn agrees_with_link(text: &str, link: &str) -> bool {
    let essence = |url: &str| {
        let url = after_scheme(url).unwrap_or(url).split('#').next().unwrap_or_default();
        let url = percent_decode_str(url).decode_utf8_lossy().to_lowercase().replace('\\', "/");
        url.trim_start_matches("www.").replace("/?", "?").trim_end_matches('/').to_owned()
    };
    match text {
        _ if has_scheme(text) => !has_scheme(link) || essence(link) == essence(text),
        _ if is_clearly_bare(text) => essence(link).starts_with(&essence(text)),
        _ => true,
    }
}
