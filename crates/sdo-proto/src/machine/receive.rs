//! One reply's body on its way in, held under the size cap.

use http::header::CONTENT_LENGTH;
use http::response::Parts;
use http::{Method, StatusCode, Uri};

use crate::machine::classifier::{Action, Ruling};
use crate::wire::body::{self, Undecodable};
use crate::wire::integer_header;
use crate::{Billing, Error, ErrorKind, Response, Result};

/// The most that is read of a refusal's decoded body.
const REFUSAL_BYTES: usize = 64 << 10;

/// The most memory set aside on the word of `Content-Length`.
const TRUSTED_LENGTH: usize = 4 << 20;

/// What to do after pushing bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Flow {
    /// Read on.
    More,
    /// These bytes belong to a download: write them to its sink, then read on.
    Write,
    /// Read no further, and finish with `Ok(())`.
    Stop,
}

/// In the extensions of a delivered response: what all its attempts were charged, and where
/// redirects led.
#[derive(Debug, Clone, Default)]
pub(crate) struct Delivery {
    pub(crate) billing: Billing,
    pub(crate) last_hop: Option<Uri>,
}

/// In the extensions of a streamed response: how many bytes went to the sink.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Written(pub(crate) u64);

pub(crate) struct Incoming {
    pub(crate) head: Parts,
    pub(crate) ruling: Ruling,
    bytes: Vec<u8>,
    /// `bytes` is the body itself, with no coding left to undo.
    plain: bool,
    bodiless: bool,
    cap: usize,
    /// The most wire bytes to hold.
    room: usize,
    overflowed: bool,
    written: Option<u64>,
}

impl Incoming {
    pub(crate) fn new(
        method: &Method,
        head: Parts,
        ruling: Ruling,
        cap: usize,
        streamed: bool,
    ) -> Self {
        let bodiless = method == Method::HEAD
            || matches!(head.status, StatusCode::NO_CONTENT | StatusCode::NOT_MODIFIED);
        let delivered = matches!(ruling.action, Action::Deliver);
        let plain = bodiless || !body::is_encoded(&head.headers);
        let room = match (delivered, plain) {
            (true, _) => cap,
            (false, true) => cap.min(REFUSAL_BYTES),
            // No coding needs this much for the part that is kept.
            (false, false) => cap.min(4 * REFUSAL_BYTES),
        };
        let written = (delivered && streamed).then_some(0);
        Incoming {
            head,
            ruling,
            bytes: Vec::new(),
            plain,
            bodiless,
            cap,
            room,
            overflowed: false,
            written,
        }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) -> Flow {
        if self.bodiless || self.overflowed {
            return Flow::Stop;
        }
        if let Some(written) = &mut self.written {
            *written += bytes.len() as u64;
            return Flow::Write;
        }
        if self.bytes.capacity() == 0 {
            let declared = integer_header(&self.head.headers, CONTENT_LENGTH.as_str()).unwrap_or(0);
            let declared = usize::try_from(declared).unwrap_or(usize::MAX);
            self.bytes.reserve_exact(declared.min(self.room).min(TRUSTED_LENGTH));
        }
        let fitting = bytes.len().min(self.room - self.bytes.len());
        self.bytes.extend_from_slice(&bytes[..fitting]);
        self.overflowed = fitting < bytes.len();
        if self.overflowed { Flow::Stop } else { Flow::More }
    }

    pub(crate) fn decode_within(&mut self, limit: usize) -> bool {
        if self.plain || self.overflowed || !matches!(self.ruling.action, Action::Deliver) {
            return true;
        }
        if limit >= self.cap {
            return true;
        }
        if body::expected_size(&self.bytes) > limit {
            return false;
        }
        match body::decode(&self.head.headers, &self.bytes, limit, limit) {
            Ok(bytes) => (self.bytes, self.plain) = (bytes, true),
            Err(Undecodable::Over(_)) => return false,
            Err(Undecodable::Damaged(_)) => {}
        }
        true
    }

    /// The whole reply, decompressed.
    pub(crate) fn into_delivered(mut self) -> Result<Response> {
        let too_large = || {
            let text = format!("the body is larger than `max_response_bytes` ({})", self.cap);
            Error::new(ErrorKind::TooLarge, text)
        };
        let body =
            match self.written {
                Some(written) => {
                    self.head.extensions.insert(Written(written));
                    Ok(Vec::new())
                }
                None if self.overflowed => Err(too_large()),
                None if self.plain => Ok(self.bytes),
                None => body::decode(&self.head.headers, &self.bytes, self.cap, self.cap).map_err(
                    |why| match why {
                        Undecodable::Over(_) => too_large(),
                        Undecodable::Damaged(text) => Error::new(ErrorKind::Decode, text),
                    },
                ),
            };
        match body {
            Ok(body) => Ok(Response::from_parts(self.head, body)),
            Err(error) => Err(error.with_status(self.head.status)),
        }
    }

    /// The reply with the start of its body, or with none if that cannot be read.
    pub(crate) fn into_refused(self, broke_off: bool) -> Response {
        let kept = REFUSAL_BYTES.min(self.cap);
        let body = if broke_off
            || (self.overflowed && self.room == self.cap && self.cap < REFUSAL_BYTES)
        {
            Vec::new()
        } else if self.plain {
            self.bytes
        } else {
            match body::decode(&self.head.headers, &self.bytes, self.cap, kept) {
                Ok(body) => body,
                Err(Undecodable::Over(start)) if start.len() == REFUSAL_BYTES => start,
                Err(_) => Vec::new(),
            }
        };
        Response::from_parts(self.head, body)
    }
}
