//! The one error type of every service and driver.

use std::any::Any;
use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;

use crate::Billing;
use crate::client::redact::{QuotedUrl, Secret};

/// The result of any call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Characters kept of a refusal's body.
const KEPT_BODY: usize = 2048;

/// What went wrong, by what a caller would do next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting or an option is wrong. Nothing was sent.
    Config(ConfigKind),
    /// The service refused.
    Api(ApiKind),
    /// The connection failed or broke off.
    Transport,
    /// A deadline ran out.
    Timeout,
    /// The body is over `max_response_bytes`.
    TooLarge,
    /// The body cannot be decompressed, or is not what was promised.
    Decode,
    /// The caller cancelled.
    Cancelled,
    /// The request does not fit in what is left of `max_credits`. It was not sent.
    Budget,
    /// A local file or writer failed.
    Io,
}

/// Which input is wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConfigKind {
    /// A credential is missing.
    NotConfigured,
    /// The service does not take this method.
    InvalidHttpMethod,
    /// The target is not an absolute `http` or `https` URL.
    InvalidTargetUrl,
    /// Any other setting or option.
    InvalidParameter,
}

/// Why a service refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ApiKind {
    /// The credential is refused. `ScrapeDo::scrape` gives spent credits this kind too, as its
    /// gateway does.
    Auth,
    /// The service will not take these parameters.
    Validation,
    /// All of the plan's slots are in use.
    Concurrency,
    /// Too many requests in too short a time.
    RateLimited,
    /// The balance does not cover the purchase.
    InsufficientCredits,
    /// The request does not fit the present state; see [`Error::code`].
    Conflict,
    /// What was asked for has lapsed.
    Expired,
    /// What was asked for is not there yet.
    NotReady,
    /// The service could not fetch the target.
    Gateway,
    /// A status that is not a success, from a direct fetch or from
    /// [`Page::error_for_status`](crate::Page::error_for_status).
    Status,
    /// A direct fetch was redirected more than ten times.
    TooManyRedirects,
    /// A direct fetch was redirected to something that is not an `http` or `https` URL.
    BadRedirect,
    /// Anything else.
    Other,
}

impl ApiKind {
    /// The kind in snake case, as messages show it.
    pub fn as_str(self) -> &'static str {
        match self {
            ApiKind::Auth => "auth",
            ApiKind::Validation => "validation",
            ApiKind::Concurrency => "concurrency",
            ApiKind::RateLimited => "rate_limited",
            ApiKind::InsufficientCredits => "insufficient_credits",
            ApiKind::Conflict => "conflict",
            ApiKind::Expired => "expired",
            ApiKind::NotReady => "not_ready",
            ApiKind::Gateway => "gateway",
            ApiKind::Status => "status",
            ApiKind::TooManyRedirects => "too_many_redirects",
            ApiKind::BadRedirect => "bad_redirect",
            ApiKind::Other => "other",
        }
    }
}

impl fmt::Display for ApiKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A failed call. None of its text holds the client's credential.
///
/// Ask [`billing`](Error::billing) before repeating the call: the client has already retried
/// whatever was safe to retry.
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    kind: ErrorKind,
    text: String,
    notes: Vec<String>,
    billing: Billing,
    retryable: bool,
    refusal: Refusal,
    job_ids: Vec<String>,
    source: Option<Arc<dyn StdError + Send + Sync>>,
    details: Vec<Arc<dyn Any + Send + Sync>>,
}

/// What a service said when it refused, for [`Error::refused`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Refusal {
    /// The reply's status.
    pub status: Option<StatusCode>,
    /// The service's own words.
    pub message: Option<String>,
    /// The service's code for the error.
    pub code: Option<String>,
    /// The service's guesses at the cause.
    pub possible_causes: Vec<String>,
    /// The body as text. It is redacted and cut when the error leaves its call.
    pub body: Option<String>,
    /// How long the service asked to be left alone.
    pub retry_after: Option<Duration>,
    /// The charge that the reply states.
    pub cost: Option<u64>,
    /// The balance that the reply states.
    pub remaining_credits: Option<i64>,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether anything in the whole call was charged for.
    pub fn billing(&self) -> Billing {
        self.0.billing
    }

    /// Whether the failure is of a passing kind, so that a later call may succeed.
    pub fn is_retryable(&self) -> bool {
        self.0.retryable
    }

    /// The status of the reply, if its head arrived.
    pub fn status(&self) -> Option<StatusCode> {
        self.0.refusal.status
    }

    /// The service's own words.
    pub fn message(&self) -> Option<&str> {
        self.0.refusal.message.as_deref()
    }

    /// The service's code for the error.
    pub fn code(&self) -> Option<&str> {
        self.0.refusal.code.as_deref()
    }

    /// The service's guesses at the cause.
    pub fn possible_causes(&self) -> &[String] {
        &self.0.refusal.possible_causes
    }

    /// The first 2,048 characters of a refusal's body.
    pub fn body(&self) -> Option<&str> {
        self.0.refusal.body.as_deref()
    }

    /// How long the service asked to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.refusal.retry_after
    }

    /// The charge that a refusal states.
    pub fn cost(&self) -> Option<u64> {
        self.0.refusal.cost
    }

    /// The balance that a refusal states.
    pub fn remaining_credits(&self) -> Option<i64> {
        self.0.refusal.remaining_credits
    }

    /// Jobs that existed when the call failed. They go on running, and their results can be fetched.
    pub fn job_ids(&self) -> &[String] {
        &self.0.job_ids
    }

    /// A typed value that a service attached, such as a new quote.
    pub fn detail<T: Any>(&self) -> Option<&T> {
        self.0.details.iter().rev().find_map(|detail| detail.downcast_ref())
    }
}

/// For services, drivers and tests, which make errors.
impl Error {
    /// An error that shows `text`. Option names go in backticks, so that a front end can rename them.
    pub fn new(kind: ErrorKind, text: impl Into<String>) -> Self {
        Error(Box::new(Inner {
            kind,
            text: text.into(),
            notes: Vec::new(),
            billing: Billing::No,
            retryable: false,
            refusal: Refusal::default(),
            job_ids: Vec::new(),
            source: None,
            details: Vec::new(),
        }))
    }

    /// A bad setting or option.
    pub fn invalid(text: impl Into<String>) -> Self {
        Error::new(ErrorKind::Config(ConfigKind::InvalidParameter), text)
    }

    /// A service's refusal. `fallback` is shown when the service gave no message.
    pub fn refused(kind: ApiKind, fallback: impl Into<String>, refusal: Refusal) -> Self {
        let mut error = Error::new(ErrorKind::Api(kind), fallback);
        error.0.refusal = refusal;
        error
    }

    /// Marks the failure as passing, or not.
    #[must_use]
    pub fn with_retryable(mut self, retryable: bool) -> Self {
        self.0.retryable = retryable;
        self
    }

    /// Raises the billing to at least this.
    #[must_use]
    pub fn with_billing(mut self, billing: Billing) -> Self {
        self.0.billing = self.0.billing.max(billing);
        self
    }

    /// Adds a clause to the displayed text.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// Names the jobs that exist in spite of the failure.
    #[must_use]
    pub fn with_job_ids(mut self, ids: impl IntoIterator<Item = String>) -> Self {
        self.0.job_ids = ids.into_iter().collect();
        self
    }

    /// Attaches a value for [`detail`](Error::detail). It is never printed.
    #[must_use]
    pub fn with_detail(mut self, detail: impl Any + Send + Sync) -> Self {
        self.0.details.push(Arc::new(detail));
        self
    }

    /// Attaches the cause. Never pass an HTTP stack's error, which may quote the URL.
    #[must_use]
    pub fn with_source(mut self, source: impl StdError + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn with_status(mut self, status: StatusCode) -> Self {
        self.0.refusal.status = Some(status);
        self
    }

    /// Masks `secret`, and whatever looks like a credential, in all of the error's text.
    /// Every error that leaves a call has been through this.
    #[must_use]
    pub fn redacted(mut self, secret: &Secret) -> Self {
        if let Some(url) = self.detail::<QuotedUrl>() {
            self.0.text = url.mask_in(&self.0.text, secret);
        }
        let Inner { text, notes, refusal, job_ids, source, .. } = &mut *self.0;
        let Refusal { message, code, possible_causes, body, .. } = refusal;
        let optional = [message, code, &mut *body].into_iter().flatten();
        let lists = [notes, possible_causes, job_ids].into_iter().flatten();
        for text in optional.chain(lists).chain([text]) {
            *text = secret.redact(text);
        }
        if let Some(body) = body {
            body.truncate(body.char_indices().nth(KEPT_BODY).map_or(body.len(), |(at, _)| at));
        }
        if let Some(cause) = source {
            let shown = format!("{cause} {cause:?}");
            if secret.redact(&shown) != shown {
                *cause = Box::<dyn StdError + Send + Sync>::from(secret.redact(&cause.to_string()))
                    .into();
            }
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Inner { kind, text, notes, billing, refusal, job_ids, .. } = &*self.0;
        f.write_str(refusal.message.as_ref().unwrap_or(text))?;
        if let (ErrorKind::Api(kind), Some(status)) = (kind, refusal.status) {
            write!(f, " (status={}, kind={kind})", status.as_u16())?;
        }
        if let Some(cost) = refusal.cost {
            write!(f, " cost={cost}")?;
        }
        for note in notes {
            write!(f, "; {note}")?;
        }
        match (job_ids.as_slice(), billing) {
            ([], Billing::No) => Ok(()),
            ([], Billing::Maybe) => f.write_str("; the call may have been billed"),
            ([], Billing::Yes(_)) => f.write_str("; the call was billed"),
            ([id], _) => write!(f, "; job {id} exists"),
            (ids, _) => write!(f, "; jobs {} exist", ids.join(" ")),
        }
    }
}

/// A sentence first, since this is what `main` and `unwrap` print. Control characters are escaped.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in self.to_string().chars() {
            match character {
                '"' | '\'' | '\\' => write!(f, "{character}")?,
                _ => write!(f, "{}", character.escape_debug())?,
            }
        }
        write!(f, " [{:?}, billing: {:?}]", self.0.kind, self.0.billing)
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Error::new(ErrorKind::Io, error.to_string()).with_source(error)
    }
}
