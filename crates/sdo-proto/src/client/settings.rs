//! What a user may set on any client.

use std::time::Duration;

use crate::client::redact::Secret;

/// A client's settings. What is left unset comes from the service's environment variables, then
/// from its defaults; each client's docs list both. An empty string counts as unset.
///
/// ```
/// use std::time::Duration;
/// let settings = sdo_proto::Settings::new().token("my-token").retries(4).timeout(Duration::from_secs(90));
/// assert!(!format!("{settings:?}").contains("my-token"));
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
#[must_use]
pub struct Settings {
    /// The token or API key.
    pub token: Option<Secret>,
    /// Where the service is.
    pub base_url: Option<String>,
    /// Where Scrape.do's job API is.
    pub async_base_url: Option<String>,
    /// Allows a plain `http` base URL on a host other than loopback.
    pub allow_insecure_http: bool,
    /// The deadline of each attempt. Zero means none. Once the reply to a paid request has begun,
    /// its body may pause for this long, and take 20 times as long in all.
    pub timeout: Option<Duration>,
    /// Attempts after the first.
    pub retries: Option<u32>,
    /// Lets a retry follow a paid request that went out and got no answer, where the service's own
    /// clients do so, as ZenRows' do for a GET. **The page may then be paid for twice.**
    pub resend_unanswered: bool,
    /// The first pause between attempts, which then doubles.
    pub backoff: Option<Duration>,
    /// The longest pause between attempts.
    pub max_backoff: Option<Duration>,
    /// The cap on a body, both compressed and not. Zero means the default, 32 MiB.
    pub max_response_bytes: usize,
    /// The `Accept-Encoding` header. The default is `gzip, deflate, br`.
    pub accept_encoding: Option<String>,
    /// The `User-Agent` header.
    pub user_agent: Option<String>,
    /// The most requests in flight, over all clones of the client. Zero means no limit.
    pub max_concurrency: usize,
    /// The least time between the starts of two requests, over all clones of the client.
    pub min_interval: Duration,
    /// The most credits that the client and its clones may spend.
    pub max_credits: Option<u64>,
}

impl Settings {
    /// Nothing set.
    pub fn new() -> Self {
        Settings::default()
    }

    /// Sets the token or API key.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(Secret::new(token));
        self
    }

    /// Asks for brotli alone, which is the way to make Scrape.do choose it.
    pub fn prefer_brotli(self) -> Self {
        self.accept_encoding("br")
    }

    crate::setters! {
        flags: allow_insecure_http, resend_unanswered;
        some_text: base_url, async_base_url, accept_encoding, user_agent;
        some: timeout(Duration), retries(u32), backoff(Duration), max_backoff(Duration), max_credits(u64);
        plain: max_response_bytes(usize), max_concurrency(usize), min_interval(Duration);
    }
}

/// The first of the two that is there and not empty.
pub fn given(explicit: Option<&str>, variable: impl FnOnce() -> Option<String>) -> Option<String> {
    match explicit {
        Some(value) if !value.is_empty() => Some(value.to_owned()),
        _ => variable().filter(|value| !value.is_empty()),
    }
}
