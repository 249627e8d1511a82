//! What ZenRows says about a page.

use sdo_proto::http::{HeaderMap, HeaderName};
use sdo_proto::service::{Dialect, Refusal, media_type, read_json_object, retry_after_seconds};
use sdo_proto::{ApiKind, Error, Page};
use serde::Serialize;

pub(crate) static DIALECT: Dialect = Dialect::ZENROWS;

/// The code of a 503 that says that the service is busy, and has charged nothing.
pub(crate) const BUSY: &str = "RESP009";

/// ZenRows' own account of a failure (RFC 9457).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The code to branch on, such as `RESP001`.
    pub code: Option<String>,
    /// A short explanation.
    pub title: Option<String>,
    /// A long explanation.
    pub detail: Option<String>,
    /// The reply's status again.
    pub status: Option<i64>,
    /// A link to the vendor's page on the code. It is `type` in JSON.
    #[serde(rename = "type")]
    pub link: Option<String>,
    /// The API's path.
    pub instance: Option<String>,
}

/// What only a [`Page`] from ZenRows tells. A header that is missing or unreadable gives `None`.
pub trait ZenRowsPage: sealed::Sealed {
    /// The problem details of an error page.
    fn problem(&self) -> Option<Problem>;

    /// The charge in US dollars.
    fn cost_usd(&self) -> Option<f64>;

    /// The plan's number of slots.
    fn concurrency_limit(&self) -> Option<u64>;

    /// The slots that were free.
    fn concurrency_remaining(&self) -> Option<u64>;

    /// The target's own headers, without the prefix under which they came.
    fn target_headers(&self) -> HeaderMap;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for sdo_proto::Page {}
}

impl ZenRowsPage for Page {
    fn problem(&self) -> Option<Problem> {
        let is_present = self.is_error() && is_problem(self.headers());
        let members = is_present.then(|| read_json_object(self.bytes()).ok())??;
        let text = |name: &str| members[name].as_str().map(|text| self.redact(text));
        Some(Problem {
            code: text("code"),
            title: text("title"),
            detail: text("detail"),
            status: members["status"].as_i64(),
            link: text("type"),
            instance: text("instance"),
        })
    }

    fn cost_usd(&self) -> Option<f64> {
        decimal(&self.header("x-request-cost")?)
    }

    fn concurrency_limit(&self) -> Option<u64> {
        self.header("concurrency-limit")?.parse().ok()
    }

    fn concurrency_remaining(&self) -> Option<u64> {
        self.header("concurrency-remaining")?.parse().ok()
    }

    fn target_headers(&self) -> HeaderMap {
        let unprefixed = |name: &HeaderName| {
            let name = name.as_str();
            let is_services = [DIALECT.resolved_url, DIALECT.cookies].contains(&Some(name));
            let bare = DIALECT.target_header_prefixes.iter().find_map(|it| name.strip_prefix(it));
            HeaderName::try_from(bare.filter(|_| !is_services)?).ok()
        };
        let headers = self.headers().iter();
        headers.filter_map(|(name, value)| Some((unprefixed(name)?, value.clone()))).collect()
    }
}

pub(crate) fn is_problem(headers: &HeaderMap) -> bool {
    media_type(headers) == "application/problem+json"
}

pub(crate) fn decimal(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|amount: &f64| amount.is_finite())
}

/// The error that a free error page stands for.
pub(crate) fn refusal(page: &Page) -> Error {
    let Problem { code, title, detail, .. } = page.problem().unwrap_or_default();
    let status = page.status();
    let kind = kind(status.as_u16(), code.as_deref());
    let is_passing = matches!(status.as_u16(), 422 | 429 | 500) || code.as_deref() == Some(BUSY);
    let words: Vec<_> = [title, detail].into_iter().flatten().collect();
    let mut refusal = Refusal::default();
    refusal.status = Some(status);
    refusal.message = (!words.is_empty()).then(|| words.join(": "));
    refusal.code = code;
    refusal.body = Some(page.text().into_owned());
    refusal.retry_after = retry_after_seconds(page.headers()).map(std::time::Duration::from_secs);
    let error = Error::refused(kind, "ZenRows gave no page", refusal);
    page.own(error.with_retryable(is_passing))
}

fn kind(status: u16, code: Option<&str>) -> ApiKind {
    match (status, code) {
        // With `original_status`, the first comes under the target's status, even a 401 or a 429.
        // The second asks for a browser or for premium proxies.
        (_, Some("RESP001" | "REQS002")) => ApiKind::Gateway,
        // Each is about a feature, a domain or the size of a page, so other requests may pass.
        (_, Some("AUTH010" | "REQS007")) | (400 | 413, _) => ApiKind::Validation,
        (_, Some(BUSY)) | (429, _) => ApiKind::Concurrency,
        (402, Some("AUTH004") | None) => ApiKind::InsufficientCredits,
        (401, None) | (403, Some("BLK0001")) => ApiKind::Auth,
        (401..=403, Some(code)) if code.starts_with("AUTH") => ApiKind::Auth,
        (422 | 424 | 500.., _) => ApiKind::Gateway,
        _ => ApiKind::Other,
    }
}
