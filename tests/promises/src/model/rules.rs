//! Each service's rules for billing, retries and pauses, restated from its documentation.

use std::ops::RangeInclusive;
use std::time::Duration;

use sdo_proto::http::Method;
use sdo_proto::machine::{FaultKind, Time};
use sdo_proto::{ApiKind, Billing};

use super::reply::{DATES, Reply, digits};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rules {
    /// Scrape.do's scrapes and plugins.
    Gateway {
        transparent: bool,
    },
    Usage,
    Jobs,
    ZenRows {
        allowed: Option<u16>,
    },
    Direct,
    /// `once` is for a request of which a second copy would make a second thing.
    GoFetch {
        once: bool,
        paid: bool,
    },
}

/// What a reply's head means.
#[derive(Debug, Default)]
pub(super) struct Reading {
    pub(super) refusal: Option<ApiKind>,
    pub(super) redirect: bool,
    pub(super) retry: bool,
    pub(super) billing: Billing,
}

impl Rules {
    /// Whether a delivered body has to be JSON of a certain shape.
    pub(super) fn parses(self) -> bool {
        matches!(self, Rules::Usage | Rules::Jobs | Rules::GoFetch { .. })
    }

    pub(super) fn read(self, method: &Method, reply: &Reply) -> Reading {
        match self {
            Rules::Gateway { .. } | Rules::Usage | Rules::Jobs => {
                self.read_scrape_do(method, reply)
            }
            Rules::ZenRows { allowed } => read_zenrows(method, reply, allowed),
            Rules::Direct => read_direct(reply),
            Rules::GoFetch { once, paid } => read_gofetch(reply.status, once, paid),
        }
    }

    pub(super) fn retries(self, method: &Method, fault: FaultKind) -> bool {
        let unsent = matches!(fault, FaultKind::NotSent | FaultKind::ConnectTimeout);
        let broke = matches!(fault, FaultKind::Lost | FaultKind::Timeout);
        match self {
            Rules::Gateway { .. } | Rules::Usage | Rules::Jobs => unsent && method.is_safe(),
            Rules::ZenRows { .. } => unsent || (broke && method == Method::GET),
            Rules::Direct => unsent || broke,
            Rules::GoFetch { once, .. } => unsent || (broke && !once),
        }
    }

    /// The bounds of the pause after `refusal` or a fault, or `None` if the call gives up.
    pub(super) fn pause(
        self,
        refusal: Option<&Reply>,
        backoff: Duration,
        longest: Duration,
        now: Time,
    ) -> Option<RangeInclusive<Duration>> {
        let header = |name| refusal?.values(name).next();
        let asked = header("retry-after").and_then(digits);
        let exactly = |pause| Some(pause..=pause);
        match (self, asked) {
            (Rules::GoFetch { .. }, Some(seconds @ 1..)) if refusal?.status == 429 => {
                exactly(Duration::from_secs(seconds)).filter(|pause| *pause.end() <= longest)
            }
            (Rules::ZenRows { .. } | Rules::GoFetch { .. }, _) => exactly(backoff),
            (Rules::Direct, _) => {
                let date = |name| DATES.iter().find(|(text, _)| header(name) == Some(text));
                let date = |name| date(name).map(|(_, at)| Time::EPOCH + Duration::from_secs(*at));
                let until_date =
                    date("retry-after").map(|at| at.since(date("date").unwrap_or(now)));
                let asked = asked.map(Duration::from_secs).or(until_date).unwrap_or_default();
                exactly(asked.max(backoff)).filter(|_| asked <= Duration::from_secs(300))
            }
            (_, Some(u64::MAX)) => exactly(longest.min(Duration::from_secs(30))),
            (_, Some(seconds)) => exactly(longest.min(Duration::from_secs(seconds))),
            (_, None) if backoff.is_zero() => exactly(backoff),
            (_, None) => {
                Some(backoff..=longest.min(backoff.saturating_add(Duration::from_millis(100))))
            }
        }
    }

    fn read_scrape_do(self, method: &Method, reply: &Reply) -> Reading {
        let (status, cost) = (reply.status, reply.credits("scrape.do-request-cost"));
        let is_targets = self == Rules::Gateway { transparent: true }
            && reply.headers.contains_key("scrape.do-initial-status-code");
        let is_value = match self {
            Rules::Jobs => status < 300,
            _ => is_targets || cost > Some(0) || matches!(status, ..400 | 404 | 410),
        };
        let billing = match (self, cost) {
            (Rules::Jobs, _) if method == Method::POST && !(300..500).contains(&status) => {
                Billing::Maybe
            }
            (Rules::Jobs, _) => Billing::No,
            (_, Some(cost @ 1..)) => Billing::Yes(cost),
            (Rules::Gateway { .. }, None) if is_value => Billing::Maybe,
            _ => Billing::No,
        };
        let kind = match status {
            400 => ApiKind::Validation,
            401 | 403 => ApiKind::Auth,
            429 => ApiKind::Concurrency,
            500.. => ApiKind::Gateway,
            _ => ApiKind::Other,
        };
        let is_passing =
            status == 429 || (matches!(status, 502..=504 | 520..=524) && method.is_safe());
        let retry = !is_value && is_passing && self != Rules::Usage;
        Reading { refusal: (!is_value).then_some(kind), retry, billing, redirect: false }
    }
}

fn read_zenrows(method: &Method, reply: &Reply, allowed: Option<u16>) -> Reading {
    let media_type = reply.values("content-type").next().unwrap_or_default().to_lowercase();
    let mut amounts = reply.values("x-request-credits").chain(reply.values("x-request-cost"));
    if matches!(reply.status, 200..=299 | 404 | 410)
        || (allowed == Some(reply.status) && !media_type.starts_with("application/problem+json"))
        || amounts
            .any(|text| text.parse().is_ok_and(|amount: f64| amount > 0.0 && amount.is_finite()))
    {
        let billing = Billing::Yes(reply.credits("x-request-credits").unwrap_or(0));
        return Reading { billing, ..Reading::default() };
    }
    let retry = reply.status == 429 || (matches!(reply.status, 422 | 500) && method == Method::GET);
    Reading { retry, ..Reading::default() }
}

fn read_gofetch(status: u16, once: bool, paid: bool) -> Reading {
    let refusal = match status {
        200..=299 => None,
        400 => Some(ApiKind::Validation),
        401 => Some(ApiKind::Auth),
        402 => Some(ApiKind::InsufficientCredits),
        409 => Some(ApiKind::Conflict),
        410 => Some(ApiKind::Expired),
        429 => Some(ApiKind::RateLimited),
        _ => Some(ApiKind::Other),
    };
    let billing = match status {
        _ if !paid => Billing::No,
        200..=299 if once => Billing::Yes(0),
        400..=407 | 409..=499 => Billing::No,
        _ => Billing::Maybe,
    };
    let retry = status == 429 || (!once && matches!(status, 408 | 500 | 502..=504));
    Reading { refusal, retry, billing, redirect: false }
}

fn read_direct(reply: &Reply) -> Reading {
    let refused = |kind, retry| Reading { refusal: Some(kind), retry, ..Reading::default() };
    match (reply.status, reply.values("location").next().unwrap_or_default()) {
        (200..=299, _) => Reading::default(),
        (301 | 302 | 303 | 307 | 308, "ftp://a.example/" | "http://[") => {
            refused(ApiKind::BadRedirect, false)
        }
        (301 | 302 | 303 | 307 | 308, to) if !to.is_empty() => {
            Reading { redirect: true, ..Reading::default() }
        }
        (status, _) => refused(ApiKind::Status, matches!(status, 429 | 500..=599)),
    }
}
