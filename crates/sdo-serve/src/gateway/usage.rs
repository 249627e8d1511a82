//! What callers may use: the slots, and the credits that both the account and the cap leave.

use std::time::{Duration, Instant};

use sdo_batch::FetcherStatus;
use sdo_proto::ScrapeDo;
use sdo_proto::scrapedo::Usage;
use sdo_ureq::Blocking;
use serde_json::{Value, json};
use tokio::sync::Mutex;

/// The service answers ten such questions a minute, however many callers there are.
const REMEMBERED_FOR: Duration = Duration::from_secs(10);

/// Stands for no limit. Every language reads it as an integer.
const UNLIMITED: u64 = i32::MAX as u64;

pub(super) struct Account {
    client: Option<ScrapeDo<Blocking>>,
    last: Mutex<Option<(Instant, sdo_proto::Result<Usage>)>>,
}

impl Account {
    pub(super) fn new(client: Option<ScrapeDo<Blocking>>) -> Self {
        Account { client, last: Mutex::default() }
    }

    /// The body of Scrape.do's `/info`.
    pub(super) async fn info(&self, status: FetcherStatus) -> sdo_proto::Result<Value> {
        let plan = self.plan().await.transpose()?;
        let least = |own: Option<u64>, of_plan: fn(&Usage) -> i64| {
            let of_plan = plan.as_ref().map(|plan| u64::try_from(of_plan(plan)).unwrap_or(0));
            own.into_iter().chain(of_plan).min().unwrap_or(UNLIMITED)
        };
        Ok(json!({
            "IsActive": plan.as_ref().is_none_or(|plan| plan.is_active),
            "ConcurrentRequest": status.slots,
            "RemainingConcurrentRequest": status.slots.saturating_sub(status.under_way),
            "MaxMonthlyRequest": least(status.cap, |plan| plan.monthly_credits),
            "RemainingMonthlyRequest": least(status.credits_left, |plan| plan.remaining_monthly_credits),
        }))
    }

    async fn plan(&self) -> Option<sdo_proto::Result<Usage>> {
        let (client, mut last) = (self.client.clone()?, self.last.lock().await);
        if last.as_ref().is_none_or(|(asked, _)| asked.elapsed() > REMEMBERED_FOR) {
            let usage = tokio::task::spawn_blocking(move || client.usage()).await.ok()?;
            *last = Some((Instant::now(), usage));
        }
        last.as_ref().map(|(_, usage)| usage.clone())
    }
}

/// The part of ZenRows' subscription from which a client learns its slots.
pub(super) fn subscription(status: FetcherStatus) -> Value {
    let concurrency = json!({"limit": status.slots, "usage": status.under_way.min(status.slots)});
    json!({"plan": {"products": {"api": {"concurrency": concurrency}}}})
}
