//! What the store keeps of one request, and of its page.

use std::sync::{Mutex, PoisonError};
use std::{fmt, io};

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use sdo_ureq::http::{HeaderName, HeaderValue, StatusCode};
use sdo_ureq::{Billing, Page, Response, Secret};
use zstd::bulk::Compressor;

use crate::stage::signed;

/// On real pages the fastest standard level packs about as well as gzip's default.
const PACKING_LEVEL: i32 = 1;

/// What has become of a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum State {
    /// Not sent yet, or turned away at no charge. The next run sends it.
    Pending,
    /// Its page is stored, whatever the status.
    Done,
    /// The service gave up, at no charge.
    Failed,
    /// Sent and perhaps billed, with no usable answer.
    Uncertain,
}

impl State {
    /// The word in the store and in exports.
    pub fn as_str(self) -> &'static str {
        match self {
            State::Pending => "pending",
            State::Done => "done",
            State::Failed => "failed",
            State::Uncertain => "uncertain",
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[doc(hidden)]
impl FromSql for State {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let word = value.as_str()?;
        let states = [State::Pending, State::Done, State::Failed, State::Uncertain];
        states.into_iter().find(|state| state.as_str() == word).ok_or(FromSqlError::InvalidType)
    }
}

/// The columns of `requests` that a run changes.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub(crate) state: State,
    pub(crate) status: Option<u16>,
    pub(crate) cost: Option<i64>,
    pub(crate) error: Option<String>,
    pub(crate) charged: i64,
    pub(crate) unpriced: i64,
}

impl Entry {
    /// What stays in the store if the process dies before the answer is in.
    pub(crate) fn sent(&self) -> Entry {
        let error = Some("the run ended before the answer was stored".to_owned());
        Entry { state: State::Uncertain, error, ..self.billed(Billing::Maybe, None, None) }
    }

    pub(crate) fn done(&self, page: &Page) -> Entry {
        Entry {
            state: State::Done,
            ..self.billed(page.billing(), Some(page.status()), page.cost())
        }
    }

    pub(crate) fn failed(&self, error: &sdo_ureq::Error) -> Entry {
        // A free failure does not undo an earlier send, which only the user may choose to repeat.
        let is_free = error.billing() == Billing::No && self.state != State::Uncertain;
        Entry {
            state: if is_free { State::Failed } else { State::Uncertain },
            error: Some(error.to_string()),
            ..self.billed(error.billing(), error.status(), error.cost())
        }
    }

    fn billed(&self, billing: Billing, status: Option<StatusCode>, cost: Option<u64>) -> Entry {
        let (charged, unpriced) = match billing {
            Billing::No => (None, 0),
            Billing::Maybe | Billing::Yes(0) => (None, 1),
            Billing::Yes(credits) => (Some(credits), 0),
        };
        Entry {
            state: self.state,
            status: status.map(|status| status.as_u16()),
            cost: cost.or(charged).map(signed),
            error: None,
            charged: self.charged.saturating_add(charged.map_or(0, signed)),
            unpriced: self.unpriced.saturating_add(unpriced),
        }
    }
}

/// A page as it is stored.
pub(crate) struct Packed {
    pub(crate) headers: Vec<u8>,
    pub(crate) body: Vec<u8>,
}

/// Packs pages on any thread. It keeps its compressors, since making one costs more than a small page.
#[derive(Default)]
pub(crate) struct Packer(Mutex<Vec<Compressor<'static>>>);

impl Packer {
    pub(crate) fn pack(&self, page: &Page, secret: &Secret) -> io::Result<Packed> {
        let mut headers = Vec::new();
        for (name, value) in page.headers() {
            for part in [name.as_ref(), &b": "[..], value.as_bytes(), b"\n"] {
                headers.extend_from_slice(part);
            }
        }
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let mut compressor = reused.map_or_else(|| Compressor::new(PACKING_LEVEL), Ok)?;
        let mut body = compressor.compress(&secret.mask_bytes(page.bytes()))?;
        idle().push(compressor);
        body.shrink_to_fit();
        Ok(Packed { headers: secret.mask_bytes(&headers).into_owned(), body })
    }
}

impl Packed {
    pub(crate) fn unpack(&self, status: Option<u16>) -> io::Result<Page> {
        let mut response = Response::new(zstd::decode_all(&self.body[..])?);
        *response.status_mut() =
            status.and_then(|status| StatusCode::from_u16(status).ok()).unwrap_or_default();
        for line in self.headers.split(|&byte| byte == b'\n') {
            let Some(colon) = memchr::memchr(b':', line) else { continue };
            let name = HeaderName::from_bytes(&line[..colon]);
            let value = HeaderValue::from_bytes(line[colon + 1..].trim_ascii_start());
            if let (Ok(name), Ok(value)) = (name, value) {
                response.headers_mut().try_append(name, value).map_err(io::Error::other)?;
            }
        }
        Ok(response.into())
    }
}
