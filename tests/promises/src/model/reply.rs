//! What a service, or the network, may answer.

use sdo_proto::http::response::Parts;
use sdo_proto::http::{HeaderMap, HeaderValue, Response, StatusCode};
use sdo_proto::machine::{Fault, FaultKind};

use crate::Input;
use crate::decompress::Coding;
use crate::token::{Token, in_json};

const STATUSES: &[u16] = &[
    200, 429, 502, 200, 429, 500, 302, 422, 503, 404, 201, 204, 301, 303, 304, 307, 308, 399, 400,
    401, 402, 403, 408, 409, 410, 501, 504, 505, 510, 519, 520, 524, 525,
];

const AMOUNTS: &[&str] = &[
    "1",
    "0",
    "5",
    "25",
    "10",
    "0",
    " 007\t",
    "",
    "-1",
    "+1",
    "0.001",
    "0.0",
    "1e1",
    "5, 5",
    "inf",
    "9007199254740991",
    "9007199254740992",
    "99999999999999999999",
];

/// HTTP dates in all three forms, with their seconds since the epoch.
pub(super) const DATES: [(&str, u64); 3] = [
    ("Thu, 01 Jan 1970 00:00:20 GMT", 20),
    ("Thursday, 01-Jan-70 00:02:00 GMT", 120),
    ("Thu Jan  1 01:00:00 1970", 3600),
];

/// Each header, the odds against it, and its values.
const HEADERS: &[(&str, usize, &[&str])] = &[
    ("scrape.do-request-cost", 2, AMOUNTS),
    ("scrape.do-request-cost", 30, AMOUNTS),
    ("scrape.do-initial-status-code", 4, &["200", "", "x"]),
    ("scrape.do-remaining-credits", 4, AMOUNTS),
    ("x-request-credits", 4, AMOUNTS),
    ("x-request-cost", 8, AMOUNTS),
    ("x-request-cost", 30, AMOUNTS),
    (
        "content-type",
        2,
        &["application/problem+json", "text/html", "Application/Problem+JSON; a=b"],
    ),
    ("retry-after", 4, &["1", "0", "31", "300", "301", "-1", "1.5", "99999999999999999999"]),
    ("retry-after", 8, &[DATES[0].0, DATES[1].0, DATES[2].0]),
    ("date", 4, &[DATES[0].0, DATES[1].0, "yesterday"]),
    (
        "location",
        2,
        &[
            "/next",
            "?again",
            "//b.example/",
            "https://a.example/",
            "ftp://a.example/",
            "",
            "http://[",
        ],
    ),
];

const ENVELOPES: &[&str] = &[
    "#",
    r#"{"id":"1","status":"acked","export_id":"1"}"#,
    r##"{"Message":["#","#"],"PossibleCauses":["#"],"ErrorType":"#","URL":"#"}"##,
    r##"{"error":"#","message":"#"}"##,
    r##"{"Error":"#","Code":7,"JobID":"#"}"##,
    r##"{"code":"#","title":"#","detail":"#","errors":{"code":"#"},"constraints":[{"message":"#"}]}"##,
    r##"{"IsActive":"#","id":["#"]}"##,
    r##"["#"]"##,
];

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) wire: Vec<u8>,
    /// The decompressed body, unless it cannot be had.
    pub(crate) body: Option<Vec<u8>>,
}

impl Reply {
    pub(crate) fn new(input: &mut Input<'_>, token: &Token) -> Self {
        let status = match input.one_in(16) {
            true => input.number(200..=999) as u16,
            false => input.pick(STATUSES),
        };
        let mut headers = HeaderMap::new();
        for &(name, odds, values) in HEADERS {
            if input.one_in(odds) {
                headers.append(name, HeaderValue::from_static(input.pick(values)));
            }
        }
        let body = body(input, token).into_bytes();
        let (mut wire, mut body) = (body.clone(), Some(body));
        if input.one_in(24) {
            headers.append("content-encoding", HeaderValue::from_static("gzip"));
            wire = Coding::Gzip.apply(input, &wire);
            if input.one_in(2) {
                (_, body) = (wire.pop(), None);
            }
        }
        Reply { status, headers, wire, body }
    }

    pub(crate) fn head(&self) -> Parts {
        let mut head = Response::new(()).into_parts().0;
        head.status = StatusCode::from_u16(self.status).expect("three digits");
        head.headers = self.headers.clone();
        head
    }

    pub(super) fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.headers.get_all(name).into_iter().filter_map(|value| Some(value.to_str().ok()?.trim()))
    }

    /// A header that comes once, and is digits worth less than 2^53.
    pub(super) fn credits(&self, name: &str) -> Option<u64> {
        let [value] = self.values(name).collect::<Vec<_>>()[..] else { return None };
        digits(value).filter(|&credits| credits < 1 << 53)
    }
}

pub(super) fn digits(text: &str) -> Option<u64> {
    let is_number = !text.is_empty() && text.chars().all(|c| c.is_ascii_digit());
    is_number.then(|| text.parse().unwrap_or(u64::MAX))
}

pub(crate) fn fault(input: &mut Input<'_>, token: &Token, after_head: bool) -> Fault {
    use FaultKind::{Cancelled, ConnectTimeout, Lost, NotSent, Timeout, Unusable, Withheld};
    let kinds = [Lost, Timeout, Cancelled, NotSent, NotSent, ConnectTimeout, Withheld, Unusable];
    let kind = input.pick(&kinds[..if after_head { 3 } else { kinds.len() }]);
    Fault::new(kind, format!("error sending {}", token.echo(input)))
}

fn body(input: &mut Input<'_>, token: &Token) -> String {
    let envelope = input.pick(ENVELOPES);
    // The padding lays an echo across the places where a message or a kept body is cut.
    let padding = match input.one_in(8) {
        true => input.pick(&[200, 2048]) - input.number(0..=24),
        false => 0,
    };
    if envelope == "#" {
        return ".".repeat(padding + 1) + &token.amid(input, 3, &["<p>", " ", "token=", "é"]);
    }
    envelope.replace('#', &(".".repeat(padding) + &in_json(&token.echo(input))))
}
