//! Keeping credentials out of text.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;

use crate::wire::query::encode;
use crate::wire::query::is_digits;

const MASK: &str = "***";

/// A shorter credential would match ordinary words.
const SHORTEST_MASKED: usize = 8;

/// Each pattern, with what replaces it.
static PATTERNS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    let name = "(?:token|api[_-]?key|access[_-]?token)";
    [
        (format!(r#"(?i)\b({name}=)[^&"'\s]+"#), "${1}***"),
        (format!(r#"(?i)("{name}"\s*:\s*")[^"]*""#), "${1}***\""),
        (r"(?i)\b(x-token\s*:\s*)[^,;\s]+".to_owned(), "${1}***"),
    ]
    .map(|(pattern, masked)| (Regex::new(&pattern).expect("a fixed pattern"), masked))
});

/// Masks the values that `text` labels as a token or API key, in a query, JSON or a header.
///
/// ```
/// assert_eq!(sdo_proto::redact("GET /?token=abc&url=x"), "GET /?token=***&url=x");
/// ```
pub fn redact(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let mut text = text.to_owned();
    if lower.contains("token") || lower.contains("key") {
        for (pattern, masked) in PATTERNS.iter() {
            text = pattern.replace_all(&text, *masked).into_owned();
        }
    }
    text
}

/// A URL that is fit for a message: without its user name and password, and not too long.
pub fn redact_url(url: &str) -> String {
    const LONGEST: usize = 200;
    let masked = without_userinfo(url);
    // Cutting at a separator cannot leave the first half of a token behind.
    match masked.char_indices().nth(LONGEST) {
        Some((end, _)) => {
            format!("{}...", &masked[..masked[..end].rfind(['?', '&', '=', ':', '/']).unwrap_or(0)])
        }
        None => masked,
    }
}

/// Masks the user name and password of `url`, and of any URL in its path or query.
fn without_userinfo(url: &str) -> String {
    let scheme = url.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let start = if url[scheme..].starts_with("://") { scheme + 3 } else { 0 };
    let (mut masked, mut rest) = (url[..start].to_owned(), &url[start..]);
    loop {
        let authority = before_path(rest);
        let is_domain = |text: &str| is_address(text) && text.contains('.');
        let is_clear = match authority.rsplit_once('@') {
            // A password may also hold what looks like a host, with the real one still to come.
            Some((_, address)) => {
                let later = rest[authority.len()..].rsplit_once('@');
                is_domain(address) && !later.is_some_and(|(_, end)| is_domain(before_path(end)))
            }
            None => is_address(authority),
        };
        // A password may hold a slash. So without a clear host, all that may be userinfo goes.
        let searched = if is_clear { authority } else { rest };
        if let Some(at) = searched.rfind('@') {
            masked.push_str(MASK);
            rest = &rest[at..];
        }
        match rest.split_once("://").filter(|_| is_clear) {
            Some((before, inner)) => {
                masked.extend([before, "://"]);
                rest = inner;
            }
            _ => return masked + rest,
        }
    }
}

fn before_path(text: &str) -> &str {
    text.split(['/', '?', '#']).next().unwrap_or(text)
}

/// Whether `text` is a host and perhaps a port, and not a user name and the start of a password.
fn is_address(text: &str) -> bool {
    let is_ipv6 = |host: &str| host.starts_with('[') && host.ends_with(']');
    let is_name = |host: &str| !host.contains(':') && (host.contains('.') || host == "localhost");
    match text.rsplit_once(':') {
        Some((host, port)) if !is_ipv6(text) => is_digits(port) && (is_name(host) || is_ipv6(host)),
        _ => !text.is_empty(),
    }
}

/// The detail of an error whose text quotes this URL through [`redact_url`].
pub(crate) struct QuotedUrl(pub(crate) String);

impl QuotedUrl {
    /// Quotes the URL anew with `secret` masked first, since a cut may go through the secret.
    pub(crate) fn mask_in(&self, text: &str, secret: &Secret) -> String {
        let quoted = |url: &str| format!("{:?}", redact_url(url));
        text.replace(&quoted(&self.0), &quoted(&secret.mask(&self.0)))
    }
}

/// A credential. It prints as `***`, and knows how to find itself in text. The default is none.
#[derive(Clone, Default)]
pub struct Secret(Option<Arc<Forms>>);

struct Forms {
    plain: String,
    /// The ways in which a server may echo it.
    echoes: BTreeSet<String>,
}

impl Secret {
    /// Wraps a credential as it is.
    pub fn new(credential: impl Into<String>) -> Self {
        let plain = credential.into();
        let is_long = plain.chars().count() >= SHORTEST_MASKED;
        let echoes = if is_long { echoes(&plain) } else { BTreeSet::new() };
        Secret(Some(Arc::new(Forms { plain, echoes })))
    }

    /// The credential itself, to be put in a request.
    pub fn expose(&self) -> &str {
        self.0.as_ref().map_or("", |forms| &forms.plain)
    }

    /// Masks this credential, then does what [`redact`] does.
    pub fn redact(&self, text: &str) -> String {
        redact(&self.mask(text))
    }

    /// Masks only this credential, plain or escaped, if it has eight characters or more.
    pub fn mask(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.mask_bytes(text.as_bytes())).into_owned()
    }

    /// As [`mask`](Secret::mask), for a body. One without the credential is not copied.
    pub fn mask_bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        // All forms are found before any is masked, since masking one can break up another.
        let mut found: Vec<_> = (self.0.iter().flat_map(|forms| &forms.echoes))
            .flat_map(|echo| occurrences(bytes, echo).map(|at| (at, at + echo.len())))
            .collect();
        if found.is_empty() {
            return bytes.into();
        }
        found.sort_unstable();
        let (mut masked, mut copied) = (Vec::with_capacity(bytes.len()), 0);
        for (start, end) in found {
            if start >= copied {
                masked.extend_from_slice(&bytes[copied..start]);
                masked.extend_from_slice(MASK.as_bytes());
            }
            copied = copied.max(end);
        }
        masked.extend_from_slice(&bytes[copied..]);
        masked.into()
    }

    /// From now on masks `other` as well.
    pub(crate) fn add(&mut self, other: &Secret) {
        match (&self.0, &other.0) {
            (None, _) => self.clone_from(other),
            (Some(own), Some(new))
                if !Arc::ptr_eq(own, new) && !new.echoes.is_subset(&own.echoes) =>
            {
                let echoes = &own.echoes | &new.echoes;
                self.0 = Some(Arc::new(Forms { plain: own.plain.clone(), echoes }));
            }
            _ => {}
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// Each place where `echo` starts, even inside another.
fn occurrences(bytes: &[u8], echo: &str) -> impl Iterator<Item = usize> {
    let find = move |from| Some(from + memchr::memmem::find(&bytes[from..], echo.as_bytes())?);
    std::iter::successors(find(0), move |at| find(at + 1))
}

/// `plain` as the common libraries write it into a URL, HTML or JSON, and each of those inside
/// JSON. For the usual credential of letters and digits, they are all one.
fn echoes(plain: &str) -> BTreeSet<String> {
    let encoded = encode(plain).to_string();
    let like_javascript = ["!", "*", "'", "(", ")"]
        .iter()
        .fold(encoded.clone(), |text, kept| text.replace(&encode(kept).to_string(), kept));
    let in_urls = [
        lower_hex(&encoded),
        encode(&encoded).to_string(),
        url::form_urlencoded::byte_serialize(plain.as_bytes()).collect(),
        like_javascript,
        encoded,
    ];
    let markup = plain.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    // Go, Python, PHP and most others.
    let in_html =
        [("&#34;", "&#39;"), ("&quot;", "&#x27;"), ("&quot;", "&#039;"), ("&quot;", "&#39;")]
            .map(|(quote, apostrophe)| markup.replace('"', quote).replace('\'', apostrophe));
    let forms = and_in_json(plain).into_iter().chain(in_urls).chain(in_html);
    BTreeSet::from_iter(forms).iter().flat_map(|form| and_in_json(form)).collect()
}

/// `text`, and how most libraries, PHP and Go write it into a JSON string.
fn and_in_json(text: &str) -> [String; 4] {
    let json = text.replace('\\', r"\\").replace('"', "\\\"");
    let like_go = json.replace('&', r"\u0026").replace('<', r"\u003c").replace('>', r"\u003e");
    [text.to_owned(), json.replace('/', r"\/"), like_go, json]
}

fn lower_hex(encoded: &str) -> String {
    let mut text = encoded.to_owned();
    for (at, _) in encoded.match_indices('%') {
        text[at..at + 3].make_ascii_lowercase();
    }
    text
}
