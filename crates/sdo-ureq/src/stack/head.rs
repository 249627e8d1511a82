//! Heads on the wire. A reply's is read leniently, since one bad line must not lose a paid page.

use std::io::{self, Write};
use std::mem;

use bytes::Bytes;
use sdo_host::MOST_HEADERS;
use sdo_proto::Request;
use sdo_proto::http::header::{
    ACCEPT, CONNECTION, CONTENT_LENGTH, HOST, PROXY_AUTHORIZATION, TRANSFER_ENCODING,
};
use sdo_proto::http::response::Parts;
use sdo_proto::http::{self, HeaderName, HeaderValue, StatusCode, Version};
use sdo_proto::machine::{Fault, FaultKind};
use sdo_proto::service::basic_authentication;
use url::Url;

/// Over all the heads of one reply, interim ones too.
const MOST_BYTES: usize = 512 << 10;

/// The request's head, as reqwest would write it too.
pub(super) fn write(request: &Request, proxy: Option<&Url>) -> Vec<u8> {
    let (uri, headers) = (request.uri(), request.headers());
    let forwarder = proxy.filter(|_| uri.scheme_str() == Some("http"));
    let authority = uri.authority().and_then(|all| all.as_str().rsplit('@').next());
    let authority = authority.unwrap_or_default();
    let origin = if forwarder.is_some() { ["http://", authority] } else { ["", ""] };
    let query = uri.query().map_or(["", ""], |query| ["?", query]);

    let mut head = Vec::with_capacity(256 + query[1].len());
    let first = [[request.method().as_str(), " "], origin, [uri.path(), ""], query];
    first.as_flattened().iter().for_each(|part| head.extend_from_slice(part.as_bytes()));
    head.extend_from_slice(b" HTTP/1.1\r\n");
    let mut line = |name: &HeaderName, value: &[u8]| {
        for part in [name.as_str().as_bytes(), b": ", value, b"\r\n"] {
            head.extend_from_slice(part);
        }
    };
    for (name, default) in [(HOST, authority), (ACCEPT, "*/*")] {
        if !headers.contains_key(&name) {
            line(&name, default.as_bytes());
        }
    }
    for (name, value) in headers.iter().filter(|(name, _)| **name != CONTENT_LENGTH) {
        line(name, value.as_bytes());
    }
    if let Some(length) = sdo_host::declared_length(request) {
        line(&CONTENT_LENGTH, length.as_bytes());
    }
    if let Some(credentials) = forwarder.and_then(basic_authentication) {
        line(&PROXY_AUTHORIZATION, credentials.as_bytes());
    }
    head.extend_from_slice(b"\r\n");
    head
}

/// The lines of a reply's head, as they come in.
#[derive(Default)]
pub(super) struct Lines {
    bytes: Vec<u8>,
    line_start: usize,
    count: usize,
    total: usize,
}

impl Lines {
    /// Takes bytes up to the end of the final head. Returns how many, and that head if it is whole.
    pub(super) fn push(&mut self, input: &[u8]) -> Result<(usize, Option<Parts>), Fault> {
        self.bytes.reserve(input.len().min(512));
        let mut used = 0;
        while used < input.len() {
            let rest = &input[used..];
            let line = &rest[..memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1)];
            self.bytes.extend_from_slice(line);
            (used, self.total) = (used + line.len(), self.total + line.len());
            if self.total > MOST_BYTES {
                return Err(unreadable("it is over 512 KiB"));
            }
            if !line.ends_with(b"\n") {
                break;
            }
            if !matches!(&self.bytes[self.line_start..], b"\n" | b"\r\n") {
                (self.line_start, self.count) = (self.bytes.len(), self.count + 1);
                continue;
            }
            let head = (self.count > 0).then(|| self.parse()).transpose()?;
            if let Some(head) = head.filter(|head| !is_interim(head.status)) {
                return Ok((used, Some(head)));
            }
            *self = Lines { total: self.total, ..Lines::default() };
        }
        Ok((used, None))
    }

    fn parse(&mut self) -> Result<Parts, Fault> {
        // The values share this one allocation.
        let bytes = Bytes::from(mem::take(&mut self.bytes));
        let mut fields = vec![httparse::EMPTY_HEADER; self.count.min(MOST_HEADERS)];
        let mut parsed = httparse::Response::new(&mut fields);
        httparse::ParserConfig::default()
            .ignore_invalid_headers_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .allow_spaces_after_header_name_in_responses(true)
            .parse_response(&mut parsed, &bytes)
            .map_err(unreadable)?;
        let (mut head, ()) = http::Response::new(()).into_parts();
        head.status = StatusCode::from_u16(parsed.code.unwrap_or(0)).map_err(unreadable)?;
        head.version = if parsed.version == Some(0) { Version::HTTP_10 } else { Version::HTTP_11 };
        head.headers.try_reserve(parsed.headers.len()).map_err(unreadable)?;
        for field in parsed.headers {
            let name = HeaderName::from_bytes(field.name.as_bytes());
            let value = HeaderValue::from_maybe_shared(bytes.slice_ref(field.value))
                .or_else(|_| unfolded(field.value));
            if let (Ok(name), Ok(value)) = (name, value) {
                head.headers.try_append(name, value).map_err(unreadable)?;
            }
        }
        Ok(head)
    }
}

/// Writes all that ureq needs to find the body's end, and returns its length.
pub(super) fn write_framing(head: &Parts, buffer: &mut [u8]) -> io::Result<usize> {
    let mut shown = io::Cursor::new(buffer);
    let version = if head.version == Version::HTTP_10 { "HTTP/1.0 " } else { "HTTP/1.1 " };
    for part in [version, head.status.as_str(), " \r\n"] {
        shown.write_all(part.as_bytes())?;
    }
    for name in [CONTENT_LENGTH, TRANSFER_ENCODING, CONNECTION] {
        for value in head.headers.get_all(&name) {
            for part in [name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"] {
                shown.write_all(part)?;
            }
        }
    }
    shown.write_all(b"\r\n")?;
    Ok(shown.position() as usize)
}

fn is_interim(status: StatusCode) -> bool {
    status.is_informational() && status != StatusCode::SWITCHING_PROTOCOLS
}

fn unfolded(value: &[u8]) -> Result<HeaderValue, http::header::InvalidHeaderValue> {
    let lines: Vec<_> = value.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect();
    HeaderValue::from_bytes(&lines.join(&b' '))
}

fn unreadable(why: impl std::fmt::Display) -> Fault {
    Fault::new(FaultKind::Lost, format!("the reply's head is unreadable: {why}"))
}
