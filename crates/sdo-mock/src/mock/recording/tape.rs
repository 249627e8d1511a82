//! One attempt while it is being recorded.

use std::{io, mem};

use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, Response, StatusCode};
use sdo_proto::machine::{Fault, FaultKind};
use sdo_proto::service::media_type;
use sdo_proto::{ErrorKind, Request, SansIo, Scrape, ScrapeDo, Secret, Settings};

use super::format::{Answer, Asked, Body, Entry, Failure, LARGEST_BODY};
use super::{Recorder, scrub};

/// It is written when it is dropped, which also covers a driver that stops reading or waiting.
pub(crate) struct Tape {
    recorder: Recorder,
    request: Asked,
    secrets: Vec<Secret>,
    head: Option<(StatusCode, HeaderMap)>,
    body: Vec<u8>,
    end: Result<(), FaultKind>,
}

impl Tape {
    pub(super) fn new(recorder: Recorder, request: &Request) -> Self {
        Tape {
            request: Asked::of(request, &recorder.hidden),
            secrets: [scrub::secrets_of_request(request), recorder.hidden.clone()].concat(),
            recorder,
            head: None,
            body: Vec::new(),
            // The async driver's timeout shows only as a drop.
            end: Err(FaultKind::Timeout),
        }
    }

    pub(crate) fn head<B>(
        &mut self,
        outcome: Result<Response<B>, Fault>,
    ) -> Result<Response<B>, Fault> {
        let response = outcome.map_err(|fault| self.fail(fault))?;
        self.secrets.extend(scrub::secrets_of_headers(response.headers()));
        self.head = Some((response.status(), response.headers().clone()));
        Ok(response)
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        if self.body.len() <= LARGEST_BODY {
            self.body.extend_from_slice(bytes);
        }
    }

    pub(crate) fn end(&mut self) {
        self.end = Ok(());
    }

    pub(crate) fn fail(&mut self, fault: Fault) -> Fault {
        self.end = Err(fault.kind());
        fault
    }

    fn answer(&mut self, fault: Option<Failure>) -> io::Result<Answer> {
        let Some((status, mut headers)) = self.head.take() else {
            return Ok(Answer { fault, ..Answer::default() });
        };
        let wire = mem::take(&mut self.body);
        let (body, is_verbatim) = match fault {
            Some(_) => (Some(Body::Unfinished(wire.len())), false),
            None if wire.is_empty() => (None, true),
            None => self.body(&headers, &wire)?,
        };
        headers.remove(TRANSFER_ENCODING);
        if body.is_some() {
            headers.remove(CONTENT_LENGTH);
        }
        if !is_verbatim {
            headers.remove(CONTENT_ENCODING);
        }
        let line = |name: &HeaderName, value: &[u8]| {
            (name.to_string(), scrub::text(&String::from_utf8_lossy(value), &self.secrets))
        };
        let kept = headers.iter().filter(|(name, _)| !scrub::is_sensitive(name.as_str()));
        let headers = kept.map(|(name, value)| line(name, value.as_bytes())).collect();
        Ok(Answer { status: Some(status.as_u16()), headers, body, fault })
    }

    /// The body to keep, and whether its `Content-Encoding` still describes it.
    fn body(&self, headers: &HeaderMap, wire: &[u8]) -> io::Result<(Option<Body>, bool)> {
        match decompress(headers, wire) {
            Ok(plain) => {
                let is_json = media_type(headers).contains("json");
                Ok((Some(scrub::bytes(&plain, &self.secrets, is_json).into()), plain == wire))
            }
            Err(why) if why.kind() == ErrorKind::Decode => Ok((Some(Body::Corrupt), false)),
            Err(_) => Err(io::Error::other(format!(
                "the reply to {} is not recorded: it is larger than {} MiB",
                self.request,
                LARGEST_BODY >> 20
            ))),
        }
    }
}

impl Drop for Tape {
    fn drop(&mut self) {
        let fault = match self.end.map_err(Failure::of) {
            Ok(()) => None,
            Err(None) => return,
            Err(fault) => fault,
        };
        let entry = self.answer(fault).map(|reply| Entry { request: self.request.clone(), reply });
        self.recorder.write(entry);
    }
}

/// By the core's own rules, which it offers as the reading of a page.
fn decompress(headers: &HeaderMap, wire: &[u8]) -> sdo_proto::Result<Vec<u8>> {
    let settings = Settings::new().token(crate::TOKEN).max_response_bytes(LARGEST_BODY);
    let mut response = Response::new(wire);
    *response.headers_mut() = headers.clone();
    let page = ScrapeDo::new(SansIo, settings)?.page(&Scrape::new("https://a.example"), response);
    page.map(sdo_proto::Page::into_bytes)
}
