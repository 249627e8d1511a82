//! A recording's lines: a header, then one request and its reply on each.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use sdo_proto::machine::FaultKind;
use sdo_proto::{Request, Secret};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::scrub;
use crate::Reply;
use crate::params::Params;
use crate::reply::Delivery;

/// The largest body that is recorded: twice what a client takes by default.
pub(super) const LARGEST_BODY: usize = 64 << 20;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) format: String,
    pub(super) version: u32,
}

impl Header {
    pub(super) fn current() -> Self {
        Header { format: "sdo-recording".to_owned(), version: 1 }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    pub(super) request: Asked,
    pub(super) reply: Answer,
}

/// What a request is known by. It is the same whichever credentials the request holds.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Asked {
    method: String,
    /// Without the query.
    url: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    query: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    body_sha256: Option<String>,
}

impl Asked {
    pub(crate) fn of(request: &Request, hidden: &[Secret]) -> Self {
        let text = |text: &str| scrub::text(text, hidden);
        let pair = |(name, value): (String, String)| match scrub::is_sensitive(&name) {
            true => (name, scrub::MASK.to_owned()),
            false => (text(&name), text(&value)),
        };
        let digest = |body| Sha256::digest(scrub::bytes(body, hidden, true));
        let body = Some(request.body()).filter(|body| !body.is_empty());
        Asked {
            method: request.method().to_string(),
            url: text(request.uri().to_string().split('?').next().unwrap_or_default()),
            query: Params::of(request).0.into_iter().map(pair).collect(),
            body_sha256: body.map(|body| BASE64_STANDARD.encode(digest(body))),
        }
    }

    /// As a replay compares it. Recordings from sdo 0.1 have Scrape.do's `zipcode` as `zipCode`.
    pub(super) fn for_replay(mut self) -> Self {
        for (name, _) in self.query.iter_mut().filter(|(name, _)| name == "zipCode") {
            name.make_ascii_lowercase();
        }
        self
    }
}

impl fmt::Display for Asked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.url)?;
        for (index, (name, value)) in self.query.iter().enumerate() {
            let separator = if index == 0 { '?' } else { '&' };
            write!(f, "{separator}{}={}", name.escape_debug(), value.escape_debug())?;
        }
        self.body_sha256.iter().try_for_each(|digest| write!(f, " with the body {digest}"))
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) status: Option<u16>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) headers: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) body: Option<Body>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) fault: Option<Failure>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Body {
    Text(String),
    Base64(String),
    /// Only the length of one that broke off, since half a credential cannot be found and masked.
    Unfinished(usize),
    /// Nothing of one that cannot be decompressed, and so cannot be searched.
    Corrupt,
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        let binary = |why: std::string::FromUtf8Error| BASE64_STANDARD.encode(why.as_bytes());
        String::from_utf8(bytes).map_err(binary).map_or_else(Body::Base64, Body::Text)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Failure {
    NotSent,
    ConnectTimeout,
    Lost,
    Timeout,
}

impl Failure {
    /// Only the network's faults are recorded: the others are the caller's own doing.
    pub(super) fn of(kind: FaultKind) -> Option<Self> {
        let all = [Failure::NotSent, Failure::ConnectTimeout, Failure::Lost, Failure::Timeout];
        all.into_iter().find(|failure| failure.kind() == kind)
    }

    fn kind(self) -> FaultKind {
        match self {
            Failure::NotSent => FaultKind::NotSent,
            Failure::ConnectTimeout => FaultKind::ConnectTimeout,
            Failure::Lost => FaultKind::Lost,
            Failure::Timeout => FaultKind::Timeout,
        }
    }
}

impl Answer {
    pub(super) fn into_reply(self) -> Result<Reply, String> {
        let delivery = match (self.status, self.fault.map(Failure::kind)) {
            (None, None) => return Err("a reply needs a status or a fault".to_owned()),
            (None, Some(kind)) => Delivery::Nothing(kind),
            (Some(_), Some(kind)) => Delivery::Half(kind),
            (Some(_), None) => Delivery::Whole,
        };
        let reply = Reply { headers: self.headers, ..Reply::new(self.status.unwrap_or(200)) };
        let reply = match self.body {
            None => reply,
            Some(Body::Text(text)) => reply.body(text),
            Some(Body::Base64(text)) => {
                reply.body(BASE64_STANDARD.decode(text).map_err(|why| why.to_string())?)
            }
            // Half of it arrives.
            Some(Body::Unfinished(length)) => reply.body(vec![b' '; 2 * length.min(LARGEST_BODY)]),
            Some(Body::Corrupt) => reply.header("Content-Encoding", "gzip").body("corrupt"),
        };
        Ok(reply.delivered(delivery))
    }
}
