//! The site's own document, which a service may have wrapped in a JSON envelope.

use std::borrow::Cow;
use std::collections::BTreeMap;

use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderValue, StatusCode};
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::dialect::Dialect;
use super::{Page, json};

/// How one service wraps a page.
struct Envelope {
    service: &'static str,
    /// The key of the document.
    document: &'static str,
    /// The key of the target's status.
    status: Option<&'static str>,
    /// The keys of what the browser saw, which a site's own JSON is unlikely to have.
    reports: &'static [&'static str],
}

const ENVELOPES: [Envelope; 2] = [
    Envelope {
        service: Dialect::SCRAPEDO.service,
        document: "content",
        status: Some("statusCode"),
        reports: &[
            "networkRequests",
            "actionResults",
            "screenShots",
            "frames",
            "websocketRequests",
        ],
    },
    Envelope {
        service: Dialect::ZENROWS.service,
        document: "html",
        status: None,
        reports: &["xhr", "js_instructions_report", "screenshot"],
    },
];

impl Page {
    /// The page as the site sent it. That is this page, unless it was fetched with `return_json`:
    /// then it is the document inside the service's envelope, with the target's status.
    ///
    /// ```
    /// use sdo_proto::{Page, http};
    ///
    /// let envelope = r#"{"statusCode": 404, "content": "<h1>Gone</h1>", "networkRequests": []}"#;
    /// let reply = http::Response::builder().header("Content-Type", "application/json").body(envelope)?;
    /// let page = Page::from(reply);
    /// assert_eq!(page.document().text(), "<h1>Gone</h1>");
    /// assert_eq!(page.target_status(), 404);
    /// # Ok::<(), http::Error>(())
    /// ```
    pub fn document(&self) -> Cow<'_, Page> {
        self.unwrapped().map_or(Cow::Borrowed(self), Cow::Owned)
    }

    /// The status with which the target answered, also if the service's reply has another.
    pub fn target_status(&self) -> StatusCode {
        self.document().status_outside_envelope()
    }

    pub(crate) fn status_outside_envelope(&self) -> StatusCode {
        // Any other first status may have been followed by a redirect, or by a solved challenge.
        match self.initial_status() {
            Some(404) if self.is_success() => StatusCode::NOT_FOUND,
            Some(410) if self.is_success() => StatusCode::GONE,
            _ => self.status,
        }
    }

    /// An envelope is known by its shape, since a stored page does not say how it was asked for.
    fn unwrapped(&self) -> Option<Page> {
        let service = self.dialect.service;
        let may_be_used = |envelope: &&Envelope| service.is_empty() || envelope.service == service;
        let mut envelopes = ENVELOPES.iter().filter(may_be_used);
        // A search spares most of the sites' own JSON a parse.
        let has_key = |envelope: &Envelope| {
            memchr::memmem::find(&self.body, format!("\"{}\"", envelope.document).as_bytes())
                .is_some()
        };
        let may_be_wrapped = self.is_json() && envelopes.clone().any(has_key);
        let fields: BTreeMap<String, Box<RawValue>> =
            may_be_wrapped.then(|| json::read(&self.body).ok())??;
        let envelope = envelopes.find(|envelope| envelope.fits(&fields))?;
        let document: String = json::read(fields.get(envelope.document)?.get().as_bytes()).ok()?;
        let status = envelope.status.and_then(|key| fields.get(key)?.get().parse().ok());

        let mut headers = self.headers.clone();
        for about_envelope in [CONTENT_TYPE, CONTENT_LENGTH, CONTENT_ENCODING] {
            headers.remove(about_envelope);
        }
        // The envelope does not give the document's type, and a page without one counts as HTML.
        if document.trim_start().starts_with(['{', '['])
            && serde_json::from_str::<IgnoredAny>(&document).is_ok()
        {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        Some(Page {
            status: status.unwrap_or(self.status),
            headers,
            body: document.into_bytes(),
            is_utf8: true,
            asked_url: self.asked_url.clone(),
            fetched_url: self.fetched_url.clone(),
            secret: self.secret.clone(),
            ..*self
        })
    }
}

impl Envelope {
    /// A site's own JSON may well have a `content` or an `html`, but then it has other keys too,
    /// and none of the browser's reports.
    fn fits(&self, fields: &BTreeMap<String, Box<RawValue>>) -> bool {
        let keys = || fields.keys().map(String::as_str);
        fields.contains_key(self.document)
            && (keys().any(|key| self.reports.contains(&key))
                || keys().all(|key| key == self.document || Some(key) == self.status))
    }
}
