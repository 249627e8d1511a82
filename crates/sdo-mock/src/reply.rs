//! What a server answers, or the way in which it fails to.

use std::fmt;
use std::io::Read;

use http::{Method, Response};
use sdo_proto::machine::{Fault, FaultKind};

/// One answer to one request. It plays the same in memory and over a socket.
///
/// ```
/// use sdo_mock::Reply;
///
/// let paid = Reply::html("<h1>Kettle</h1>").cost(5).gzip();
/// let busy = Reply::new(429).header("Retry-After", 3);
/// let broken = Reply::html("<h1>Kettle</h1>").cut();
/// ```
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Vec<u8>,
    pub(crate) delivery: Delivery,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delivery {
    Whole,
    /// No head comes.
    Nothing(FaultKind),
    /// The head and half of the body come.
    Half(FaultKind),
    /// The body stands for the whole message.
    Raw,
}

/// A body as it comes off the wire, from [`Reply::play`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Played {
    /// The bytes that arrive.
    pub bytes: Vec<u8>,
    /// What follows them: the body's end, or a fault.
    pub end: Result<(), Fault>,
}

impl Reply {
    /// A reply with this status, and no header or body.
    pub fn new(status: u16) -> Self {
        Reply { status, headers: Vec::new(), body: Vec::new(), delivery: Delivery::Whole }
    }

    /// A `200` with an HTML page.
    pub fn html(html: impl Into<String>) -> Self {
        Reply::typed("text/html; charset=utf-8", html.into())
    }

    /// A `200` with plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Reply::typed("text/plain; charset=utf-8", text.into())
    }

    /// A `200` with JSON, given as text or as a `serde_json::Value`.
    pub fn json(json: impl ToString) -> Self {
        Reply::typed("application/json", json.to_string())
    }

    /// The connection is refused, so nothing is sent. A [`Server`](crate::Server) has accepted
    /// the connection by then, and plays it as [`drop`](Reply::drop).
    pub fn refuse() -> Self {
        Reply::new(200).delivered(Delivery::Nothing(FaultKind::NotSent))
    }

    /// The request is read, and the connection closes with no answer.
    pub fn drop() -> Self {
        Reply::new(200).delivered(Delivery::Nothing(FaultKind::Lost))
    }

    /// The request is read and never answered. In memory, it times out at once.
    pub fn stall() -> Self {
        Reply::new(200).delivered(Delivery::Nothing(FaultKind::Timeout))
    }

    /// These bytes in place of an HTTP message, and then the connection closes. It needs a
    /// [`Server`](crate::Server).
    pub fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Reply::new(200).body(bytes).delivered(Delivery::Raw)
    }

    /// Sets the status.
    pub fn status(mut self, status: u16) -> Self {
        self.status = status;
        self
    }

    /// Adds a header, beside any of that name. Only `Content-Length` is added unasked.
    pub fn header(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// States the charge, in Scrape.do's header and in that of ZenRows.
    pub fn cost(self, credits: u64) -> Self {
        self.header("Scrape.do-Request-Cost", credits).header("X-Request-Credits", credits)
    }

    /// Compresses the body that is set so far with gzip.
    pub fn gzip(self) -> Self {
        let body = gzip(&self.body);
        self.body(body).header("Content-Encoding", "gzip")
    }

    /// Compresses the body that is set so far with brotli.
    pub fn brotli(self) -> Self {
        let body = read_all(brotli::CompressorReader::new(&self.body[..], 4096, 2, 18));
        self.body(body).header("Content-Encoding", "br")
    }

    /// The connection closes after the head and half of the body.
    pub fn cut(self) -> Self {
        self.delivered(Delivery::Half(FaultKind::Lost))
    }

    /// Nothing comes after the head and half of the body. In memory, it times out at once.
    pub fn stall_body(self) -> Self {
        self.delivered(Delivery::Half(FaultKind::Timeout))
    }

    /// What a transport would report of this reply to a request with `method`, for calls that
    /// are stepped by hand.
    pub fn play(mut self, method: &Method) -> Result<Response<Played>, Fault> {
        match self.delivery {
            Delivery::Nothing(kind) => return Err(kind.into()),
            Delivery::Raw => {
                return Err(Fault::new(FaultKind::Unusable, "a raw reply needs a `Server`"));
            }
            Delivery::Whole | Delivery::Half(_) => {}
        }
        let end = self.frame(method).map_or(Ok(()), |kind| Err(kind.into()));
        let head = Response::builder().status(self.status);
        let head = self
            .headers
            .iter()
            .fold(head, |head, (name, value)| head.header(name, value.as_bytes().trim_ascii()));
        head.body(Played { bytes: self.body, end })
            .map_err(|why| Fault::new(FaultKind::Lost, format!("the reply is not HTTP: {why}")))
    }

    /// Declares the length and leaves only the bytes that are sent. Gives the fault after them.
    pub(crate) fn frame(&mut self, method: &Method) -> Option<FaultKind> {
        let (sent, whole, fault) = match self.delivery {
            // An empty body cannot break off, so one byte is promised.
            Delivery::Half(kind) => (self.body.len() / 2, self.body.len().max(1), Some(kind)),
            _ => (self.body.len(), self.body.len(), None),
        };
        if self.find("content-length").or(self.find("transfer-encoding")).is_none() {
            self.headers.push(("Content-Length".to_owned(), whole.to_string()));
        }
        let declared = match method == Method::HEAD || matches!(self.status, 204 | 304) {
            true => 0,
            false => self.find("content-length").and_then(|n| n.parse().ok()).unwrap_or(whole),
        };
        self.body.truncate(sent.min(declared));
        (sent < declared).then(|| fault.unwrap_or(FaultKind::Lost))
    }

    pub(crate) fn typed(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Reply::new(200).header("Content-Type", content_type).body(body)
    }

    pub(crate) fn delivered(mut self, delivery: Delivery) -> Self {
        self.delivery = delivery;
        self
    }

    pub(crate) fn find(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }
}

/// Shows neither headers nor body, which may echo a credential.
impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply")
            .field("status", &self.status)
            .field("bytes", &self.body.len())
            .field("delivery", &self.delivery)
            .finish_non_exhaustive()
    }
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    read_all(flate2::bufread::GzEncoder::new(bytes, flate2::Compression::fast()))
}

fn read_all(mut compressor: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    compressor.read_to_end(&mut bytes).expect("compressing from memory to memory");
    bytes
}
