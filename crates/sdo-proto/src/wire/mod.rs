//! Checked pieces of a request, and readers for a reply's headers.

pub(crate) mod body;
pub(crate) mod fields;
pub(crate) mod headers;
pub(crate) mod query;
pub(crate) mod text;
pub(crate) mod timestamp;
mod url;

pub use self::headers::{Headers, header_text, header_value, media_type, retry_after_seconds};
pub(crate) use self::headers::{integer_header, signed_header};
pub use self::query::{Query, encode, is_digits};
pub use self::url::{base_url, basic_authentication, parse_target};
pub(crate) use self::url::{check_target, invalid_target, plain_host};

use http::{HeaderMap, Method, Uri};

use crate::{Error, Request, Result};

/// A request to an absolute URL whose parts are already encoded.
pub fn request(method: Method, url: String, headers: HeaderMap, body: Vec<u8>) -> Result<Request> {
    let uri = Uri::try_from(url)
        .map_err(|why| Error::invalid(format!("cannot send this request: {why}")))?;
    let mut request = Request::new(body);
    *request.method_mut() = method;
    *request.uri_mut() = uri;
    *request.headers_mut() = headers;
    Ok(request)
}
