//! The JSON envelope that `return_json` wraps a page in.

use std::collections::BTreeMap;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use serde_json::Value;

use crate::page::json::{self, Lenient};
use crate::{Error, ErrorKind, Page, Result};

/// What the gateway's browser saw. A field that the service left out is empty.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct BrowserReport {
    /// The target's status.
    pub status_code: u16,
    /// The target's body.
    pub content: String,
    /// The page's background requests.
    pub network_requests: Vec<NetworkRequest>,
    /// How each action went.
    pub action_results: Vec<ActionResult>,
    /// The captures, from options and actions alike.
    pub screenshots: Vec<Screenshot>,
    /// Each frame, the root included.
    pub frames: Vec<Frame>,
    /// WebSocket traffic.
    pub websocket_messages: Vec<WebSocketMessage>,
}

/// A request that the page made.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetworkRequest {
    /// Where it went.
    pub url: String,
    /// Its method.
    pub method: String,
    /// The status of its reply.
    pub status: u16,
    /// Its headers.
    pub request_headers: BTreeMap<String, String>,
    /// Its body.
    pub request_body: String,
    /// Its reply's headers.
    pub response_headers: BTreeMap<String, String>,
    /// Its reply's body.
    pub response_body: String,
}

/// The outcome of one [`Action`](super::Action).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ActionResult {
    /// The action's name.
    pub action: String,
    /// Its position, from 0.
    pub index: usize,
    /// Whether it worked.
    pub success: bool,
    /// Why it did not.
    pub error: Option<String>,
    /// What it returned: a string, an object or null.
    pub response: Value,
}

/// A capture, or the reason why there is none.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Screenshot {
    /// The service's name for the kind, such as `FullScreenShot`.
    pub kind: String,
    /// Why the capture failed.
    pub error: Option<String>,
    image: String,
}

/// One frame of the page.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Its address.
    pub url: String,
    /// Its HTML.
    pub content: String,
}

/// One WebSocket message.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct WebSocketMessage {
    /// `sent` or `received`.
    pub direction: String,
    /// The browser's id for the socket.
    pub request_id: String,
    /// Seconds on the browser's clock.
    pub timestamp: f64,
    /// The frame's opcode.
    pub opcode: u8,
    /// Whether the frame was masked.
    pub mask: bool,
    /// The frame's data.
    pub payload: String,
}

impl Screenshot {
    /// The PNG image.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        if self.image.is_empty() {
            let why = self.error.as_deref().unwrap_or("the service gave no reason");
            return Err(Error::new(
                ErrorKind::Decode,
                format!("the screenshot has no image: {why}"),
            ));
        }
        unbase64("the screenshot", &self.image)
    }
}

impl Page {
    /// Reads a Scrape.do page that was fetched with `return_json`.
    pub fn browser_report(&self) -> Result<BrowserReport> {
        let value = json::read_object(self.bytes()).map_err(|error| {
            self.own(error.with_note("only a scrape with `return_json` has a report"))
        })?;
        let report = Lenient(&value);
        Ok(BrowserReport {
            status_code: report.integer("statusCode"),
            content: report.text("content"),
            network_requests: report.objects("networkRequests", network_request),
            action_results: report.objects("actionResults", |result| ActionResult {
                action: result.text("action"),
                index: result.integer("index"),
                success: result.flag("success"),
                error: result.filled_text("error"),
                response: result.0["response"].clone(),
            }),
            screenshots: report.objects("screenShots", |shot| Screenshot {
                kind: shot.text("type"),
                error: shot.filled_text("error").map(|why| self.redact(&why)),
                image: shot.text("image"),
            }),
            frames: report.objects("frames", |frame| Frame {
                url: frame.text("url"),
                content: frame.text("content"),
            }),
            websocket_messages: report.objects("websocketRequests", websocket_message),
        })
    }
}

fn network_request(request: Lenient<'_>) -> NetworkRequest {
    // The service has been seen to use either name.
    let either = |key, other| if request.0[key].is_null() { other } else { key };
    NetworkRequest {
        url: request.text("url"),
        method: request.text("method"),
        status: request.integer("status"),
        request_headers: request.text_map("request_headers"),
        request_body: request.text("request_body"),
        response_headers: request.text_map(either("response_headers", "headers")),
        response_body: request.text(either("response_body", "body")),
    }
}

fn websocket_message(message: Lenient<'_>) -> WebSocketMessage {
    let event = message.object("event");
    let frame = event.object("response");
    WebSocketMessage {
        direction: message.text("type"),
        request_id: event.text("requestId"),
        timestamp: event.0["timestamp"].as_f64().unwrap_or_default(),
        opcode: frame.integer("opcode"),
        mask: frame.flag("mask"),
        payload: frame.text("payloadData"),
    }
}

/// Padded base64 with line breaks. As in the vendor's SDKs, stray bits in the last digit pass.
pub(super) fn unbase64(what: &str, text: &str) -> Result<Vec<u8>> {
    let engine = GeneralPurpose::new(&STANDARD, PAD.with_decode_allow_trailing_bits(true));
    let damaged = |_| Error::new(ErrorKind::Decode, format!("{what} is not valid base64"));
    engine.decode(text.replace(['\r', '\n'], "")).map_err(damaged)
}
