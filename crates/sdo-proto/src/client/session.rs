//! What a client's clones share, and the way to start an exchange.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;
use http::header::{ACCEPT_ENCODING, USER_AGENT};

use crate::client::redact::Secret;
use crate::client::settings::given;
use crate::limit::prices::Charge;
use crate::limit::queue::{Demand, Limiter};
use crate::machine::call::Call;
use crate::machine::classifier::Classifier;
use crate::machine::exchange::Exchange;
use crate::machine::plan::{Plan, Policy};
use crate::machine::receive::Written;
use crate::machine::time::{Time, Timeout};
use crate::wire::header_value;
use crate::{ConfigKind, Error, ErrorKind, Request, Response, Result, Settings};

const DEFAULT_CAP: usize = 32 << 20;
const DEFAULT_MAX_BACKOFF: Duration = Duration::from_secs(30);

/// A service's values for what the [`Settings`] leave unset.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Defaults {
    /// The deadline of each attempt.
    pub timeout: Duration,
    /// Attempts after the first.
    pub retries: u32,
    /// The first pause.
    pub backoff: Duration,
    /// The `User-Agent` header.
    pub user_agent: &'static str,
}

impl Defaults {
    /// These values, with this library's name and version as the `User-Agent`.
    pub const fn new(timeout: Duration, retries: u32, backoff: Duration) -> Self {
        Defaults {
            timeout,
            retries,
            backoff,
            user_agent: concat!("sdo/", env!("CARGO_PKG_VERSION")),
        }
    }
}

/// The one credential that the sandbox takes, by which its made-up pages can be told from real ones.
pub const SANDBOX_TOKEN: &str = "sandbox-token-0123456789";

/// The credential from `settings`, or else from the variable `name`, trimmed and checked.
pub fn credential(
    settings: &Settings,
    name: &str,
    var: impl FnOnce(&str) -> Option<String>,
) -> Result<Secret> {
    let trimmed =
        |text: &str| text.trim_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']).to_owned();
    let explicit = settings.token.as_ref().map(|token| trimmed(token.expose()));
    let Some(token) = given(explicit.as_deref(), || var(name).map(|token| trimmed(&token))) else {
        let text = format!("no token: set {name}, or give `token` in the settings");
        return Err(Error::new(ErrorKind::Config(ConfigKind::NotConfigured), text));
    };
    if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::invalid(
            "the token holds a space, a control character or a non-ASCII character",
        ));
    }
    Ok(Secret::new(token))
}

/// The settings, secret and limiter that all clones of a client share.
#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    policy: Arc<Policy>,
    timeout: Timeout,
    user_agent: HeaderValue,
    accept_encoding: HeaderValue,
}

impl Session {
    /// Checks the settings that every service has.
    pub fn new(settings: &Settings, defaults: Defaults, secret: Secret) -> Result<Self> {
        let header = |option, value: &Option<String>, default| {
            header_value(
                option,
                value.as_deref().filter(|value| !value.is_empty()).unwrap_or(default),
            )
        };
        let policy = Policy {
            secret,
            limiter: Limiter::new(
                settings.max_concurrency,
                settings.min_interval,
                settings.max_credits,
            ),
            retries: settings.retries.unwrap_or(defaults.retries),
            backoff: settings.backoff.unwrap_or(defaults.backoff),
            max_backoff: settings.max_backoff.unwrap_or(DEFAULT_MAX_BACKOFF),
            resend_unanswered: settings.resend_unanswered,
            max_response_bytes: match settings.max_response_bytes {
                0 => DEFAULT_CAP,
                cap => cap,
            },
        };
        Ok(Session(Arc::new(Shared {
            policy: Arc::new(policy),
            timeout: match settings.timeout.unwrap_or(defaults.timeout) {
                Duration::ZERO => Timeout::Never,
                limit => Timeout::Total(limit),
            },
            user_agent: header("`user_agent`", &settings.user_agent, defaults.user_agent)?,
            accept_encoding: header(
                "`accept_encoding`",
                &settings.accept_encoding,
                "gzip, deflate, br",
            )?,
        })))
    }

    /// The credential.
    pub fn secret(&self) -> &Secret {
        &self.0.policy.secret
    }

    /// The limiter that every attempt passes.
    pub fn limiter(&self) -> &Limiter {
        &self.0.policy.limiter
    }

    /// Starts an exchange. The session's `User-Agent` and `Accept-Encoding` are added to the
    /// request unless it has its own.
    pub fn exchange(&self, mut request: Request, classifier: impl Classifier) -> ExchangeBuilder {
        let headers = request.headers_mut();
        headers.entry(USER_AGENT).or_insert_with(|| self.0.user_agent.clone());
        headers.entry(ACCEPT_ENCODING).or_insert_with(|| self.0.accept_encoding.clone());
        ExchangeBuilder(Plan {
            policy: self.0.policy.clone(),
            request,
            classifier: Box::new(classifier),
            timeout: self.0.timeout,
            demand: Demand { slot: true, charge: None },
            streamed: false,
            idempotent: false,
        })
    }

    /// The call that `make` returns, or a failed one. Either way its errors hide the credential.
    pub fn call<T: 'static>(&self, make: impl FnOnce() -> Result<Call<T>>) -> Call<T> {
        Call::attempt(make).hiding(self.secret())
    }

    /// The largest body that a reply may have.
    pub fn max_response_bytes(&self) -> usize {
        self.0.policy.max_response_bytes
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("timeout", &self.0.timeout)
            .field("retries", &self.0.policy.retries)
            .field("max_concurrency", &self.limiter().max_concurrency())
            .field("in_flight", &self.limiter().in_flight())
            .field("spent", &self.limiter().spent())
            .finish_non_exhaustive()
    }
}

/// One request with its rules, before it becomes a [`Call`].
#[must_use]
pub struct ExchangeBuilder(Plan);

impl ExchangeBuilder {
    /// Marks the request as paid: the budget reserves its price, and a fault after it was sent
    /// is [`Billing::Maybe`](crate::Billing::Maybe).
    pub fn costs(mut self, charge: Charge) -> Self {
        self.0.demand.charge = Some(charge);
        self
    }

    /// Says that the service charges once however many copies of the request it gets, so that it
    /// may be sent again after an attempt that may have been billed.
    pub fn idempotent(mut self) -> Self {
        self.0.idempotent = true;
        self
    }

    /// For a request that takes none of the plan's slots: it skips the concurrency and interval.
    pub fn without_slot(mut self) -> Self {
        self.0.demand.slot = false;
        self
    }

    /// Lengthens the deadline to at least this, if there is one.
    pub fn timeout_at_least(mut self, least: Duration) -> Self {
        if let Timeout::Total(limit) = &mut self.0.timeout {
            *limit = least.max(*limit);
        }
        self
    }

    /// Makes the deadline one on time without progress, for a transfer of any size.
    pub fn idle_timeout(mut self) -> Self {
        if let Timeout::Total(limit) = self.0.timeout {
            self.0.timeout = Timeout::Idle(limit);
        }
        self
    }

    /// The exchange with its retries. The response's body is decompressed.
    pub fn call(self) -> Call<Response> {
        Call::exchange(Exchange::new(self.0))
    }

    /// The exchange as a download, which gives the number of bytes written. A delivered body goes
    /// to the sink as it is, without a cap, under an idle timeout, and is never retried once begun.
    pub fn streamed(mut self) -> Call<u64> {
        self.0.streamed = true;
        self.idle_timeout()
            .call()
            .map(|response| response.extensions().get().map_or(0, |&Written(count)| count))
    }

    /// Only the request, for a caller who sends it alone.
    pub fn into_request(self) -> Request {
        self.0.request
    }

    /// Judges and decompresses one reply to the request, with no limiter and no retry.
    pub fn read(self, response: http::Response<impl AsRef<[u8]>>) -> Result<Response> {
        let (head, body) = response.into_parts();
        Exchange::new(self.0).read(head, body.as_ref(), Time::EPOCH)
    }
}

impl fmt::Debug for ExchangeBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExchangeBuilder").field("timeout", &self.0.timeout).finish_non_exhaustive()
    }
}
