//! Keeping credentials out of text.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;

use crate::wire::encode;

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
    // A mistyped URL has no clear authority, so all that may be userinfo goes.
    let start = url.find("://").map_or(0, |at| at + 3);
    let masked = match url[start..].rfind('@') {
        Some(at) => format!("{}{MASK}{}", &url[..start], &url[start + at..]),
        None => url.to_owned(),
    };
    // Cutting at a separator cannot leave the first half of a token behind.
    match masked.char_indices().nth(LONGEST) {
        Some((end, _)) => {
            format!("{}...", &masked[..masked[..end].rfind(['?', '&', '=', ':']).unwrap_or(0)])
        }
        None => masked,
    }
}

/// A credential. It prints as `***`, and knows how to find itself in text. The default is none.
#[derive(Clone, Default)]
pub struct Secret(Option<Arc<Forms>>);

struct Forms {
    plain: String,
    /// The ways in which a server may echo it.
    echoes: Vec<String>,
}

impl Secret {
    /// Wraps a credential as it is.
    pub fn new(credential: impl Into<String>) -> Self {
        let plain = credential.into();
        let mut echoes = Vec::new();
        if plain.chars().count() >= SHORTEST_MASKED {
            let encoded = encode(&plain).to_string();
            let in_json = plain.replace('\\', r"\\").replace('"', "\\\"");
            let lower_hex = lower_hex(&encoded);
            for echo in [plain.clone(), encoded, lower_hex, in_json.replace('/', r"\/"), in_json] {
                if !echoes.contains(&echo) {
                    echoes.push(echo);
                }
            }
        }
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
        self.echoes().iter().fold(text.to_owned(), |text, echo| text.replace(echo, MASK))
    }

    /// As [`mask`](Secret::mask), for a body. One without the credential is not copied.
    pub fn mask_bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let mut bytes = Cow::Borrowed(bytes);
        for echo in self.echoes() {
            let (mut masked, mut copied) = (Vec::new(), 0);
            for at in memchr::memmem::find_iter(&bytes, echo) {
                masked.extend_from_slice(&bytes[copied..at]);
                masked.extend_from_slice(MASK.as_bytes());
                copied = at + echo.len();
            }
            if copied > 0 {
                masked.extend_from_slice(&bytes[copied..]);
                bytes = masked.into();
            }
        }
        bytes
    }

    pub(crate) fn is_some(&self) -> bool {
        self.0.is_some()
    }

    fn echoes(&self) -> &[String] {
        self.0.as_ref().map_or(&[], |forms| &forms.echoes)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

fn lower_hex(encoded: &str) -> String {
    let mut text = encoded.to_owned();
    for (at, _) in encoded.match_indices('%') {
        text[at..at + 3].make_ascii_lowercase();
    }
    text
}
