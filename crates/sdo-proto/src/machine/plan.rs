//! What an exchange sends and by which rules. It stays the same over all attempts.

use std::sync::Arc;
use std::time::Duration;

use crate::client::redact::Secret;
use crate::limit::queue::{Demand, Limiter};
use crate::machine::classifier::Classifier;
use crate::machine::time::{BodyTimeout, Timeout};
use crate::{Billing, Request};

/// What holds for all of a client's exchanges.
pub(crate) struct Policy {
    pub(crate) secret: Secret,
    pub(crate) limiter: Limiter,
    pub(crate) retries: u32,
    pub(crate) backoff: Duration,
    pub(crate) max_backoff: Duration,
    pub(crate) resend_unanswered: bool,
    pub(crate) max_response_bytes: usize,
}

pub(crate) struct Plan {
    pub(crate) policy: Arc<Policy>,
    pub(crate) request: Request,
    pub(crate) classifier: Box<dyn Classifier>,
    pub(crate) timeout: Timeout,
    pub(crate) demand: Demand,
    pub(crate) streamed: bool,
    pub(crate) idempotent: bool,
}

impl Plan {
    /// Whether anything may be sent after an attempt that was charged `billing`. Every retry and
    /// every redirect asks here, whatever the classifier wants, so that nothing is paid for twice.
    pub(crate) fn may_send_again(&self, billing: Billing, was_answered: bool) -> bool {
        match billing {
            Billing::No => true,
            Billing::Maybe => self.idempotent || (self.policy.resend_unanswered && !was_answered),
            Billing::Yes(_) => false,
        }
    }

    /// What takes the place of a paid request's deadline once its head has arrived.
    pub(crate) fn body_timeout(&self) -> Option<BodyTimeout> {
        let is_paid = self.demand.charge.is_some() && matches!(self.timeout, Timeout::Total(_));
        self.timeout.limit().filter(|_| is_paid).map(BodyTimeout::after)
    }
}

impl Policy {
    /// The base pause after so many earlier retries.
    pub(crate) fn backoff_after(&self, retries: u32) -> Duration {
        // So many doublings take one nanosecond to the longest `Duration`.
        let doublings = 0..retries.min(94);
        doublings.fold(self.backoff, |pause, _| pause.saturating_mul(2)).min(self.max_backoff)
    }
}
