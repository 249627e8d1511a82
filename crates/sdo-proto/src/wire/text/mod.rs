//! Bytes to text, as a browser does it.

mod prescan;

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use http::HeaderMap;
use http::header::CONTENT_TYPE;

use crate::wire::media_type;

/// Never fails: what is not valid in the encoding becomes U+FFFD. Valid UTF-8 is not copied.
pub(crate) fn decode<'a>(headers: &HeaderMap, body: &'a [u8]) -> Cow<'a, str> {
    let (encoding, bom) = Encoding::for_bom(body).unwrap_or_else(|| (declared(headers, body), 0));
    encoding.decode_without_bom_handling(&body[bom..]).0
}

/// Lossy UTF-8, past a BOM.
pub(crate) fn utf8(body: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_with_bom_removal(body).0
}

fn declared(headers: &HeaderMap, body: &[u8]) -> &'static Encoding {
    let from_header = headers.get(CONTENT_TYPE).and_then(|value| charset(value.as_bytes()));
    let from_markup = || match media_type(headers).as_str() {
        "" | "text/html" | "application/xhtml+xml" => prescan::encoding(body),
        _ => None,
    };
    from_header.and_then(Encoding::for_label_no_replacement).or_else(from_markup).unwrap_or(UTF_8)
}

/// The value of the first `charset` parameter.
fn charset(content_type: &[u8]) -> Option<&[u8]> {
    let value = content_type.split(|&byte| byte == b';').skip(1).find_map(|parameter| {
        let equals = parameter.iter().position(|&byte| byte == b'=')?;
        let is_charset = parameter[..equals].trim_ascii().eq_ignore_ascii_case(b"charset");
        is_charset.then(|| parameter[equals + 1..].trim_ascii())
    })?;
    match value.strip_prefix(b"\"") {
        Some(quoted) => quoted.split(|&byte| byte == b'"').next(),
        None => Some(value),
    }
}
