use sdo_proto::service::Lenient;
use sdo_proto::{Raw, Result, Timestamp};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::scraper::Scraper;
use crate::money::Money;
use crate::open_enum::open_enum;
use crate::reply::{float, present, required, time};

open_enum! {
    /// Where a job stands, in Apify's words.
    State {
        /// It waits to start.
        Ready = "READY",
        /// A [`Job`] also has this for a word that this version does not know.
        Running = "RUNNING",
        Succeeded = "SUCCEEDED",
        /// It runs again unless it [`is_terminal`](Job::is_terminal).
        Failed = "FAILED",
        TimedOut = "TIMED-OUT",
        /// It was cancelled.
        Aborted = "ABORTED",
    }
}

impl State {
    /// Whether the job succeeded.
    pub fn is_success(&self) -> bool {
        *self == State::Succeeded
    }

    pub(crate) fn from_native(word: &str) -> Option<Self> {
        Some(match word {
            "pending" => State::Ready,
            "running" => State::Running,
            "completed" => State::Succeeded,
            "failed" => State::Failed,
            "timed_out" => State::TimedOut,
            "cancelled" => State::Aborted,
            _ => return None,
        })
    }
}

/// A job as it stands. In serde, it has the keys of a run on Apify.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Job {
    /// The job's id, under which its results are found too.
    pub id: String,
    /// The scraper that runs it.
    pub scraper: Option<Scraper>,
    /// Where it stands.
    pub state: State,
    /// Whether it has ended for good.
    pub is_terminal: bool,
    /// Whether the service will run it again.
    pub will_auto_retry: Option<bool>,
    /// The service's notes on earlier attempts.
    pub attempt_history: Vec<Value>,
    /// When it began.
    pub started_at: Option<Timestamp>,
    /// When it ended.
    pub finished_at: Option<Timestamp>,
    /// The results so far.
    pub items_scraped: Option<u64>,
    /// Why it failed.
    pub error_message: Option<String>,
    /// What it cost, exactly, if the service gave that as text.
    pub actual_cost: Option<Money>,
    /// What it cost, as a float. Unknown is `None`, never 0.
    pub usage_total_usd: Option<f64>,
    /// The scraper's own report, such as the `coverage` of a comment job.
    pub scraper_metadata: Option<Value>,
    /// The whole reply.
    pub raw: Raw,
}

impl Job {
    pub(super) fn read(job: Lenient<'_>) -> Result<Self> {
        let state = State::from_native(&job.text("status")).unwrap_or(State::Running);
        let has_ended = !matches!(state, State::Ready | State::Running);
        Ok(Job {
            id: required(job, "id")?,
            scraper: job.filled_text("scraper_type").map(Scraper::from),
            state,
            is_terminal: job.0["is_terminal"].as_bool().unwrap_or(has_ended),
            will_auto_retry: job.0["will_auto_retry"].as_bool(),
            attempt_history: job.0["attempt_history"].as_array().cloned().unwrap_or_default(),
            started_at: time(job, "started_at"),
            finished_at: time(job, "completed_at"),
            items_scraped: job.optional_integer("items_scraped"),
            error_message: job.filled_text("error_message"),
            actual_cost: Money::read(job, "actual_cost"),
            usage_total_usd: float(job, "actual_cost"),
            scraper_metadata: present(job, "scraper_metadata"),
            raw: job.0.clone().into(),
        })
    }
}

impl Serialize for Job {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let scraper = self.scraper.as_ref().map_or("unknown", Scraper::as_str);
        json!({
            "id": self.id,
            "defaultDatasetId": self.id,
            "actId": format!("gofetch/{scraper}"),
            "status": self.state,
            "isTerminal": self.is_terminal,
            "startedAt": self.started_at,
            "finishedAt": self.finished_at,
            "exitCode": self.state.is_success().then_some(0),
            "willAutoRetry": self.will_auto_retry,
            "attemptHistory": self.attempt_history,
            "usageTotalUsd": self.usage_total_usd,
            "scraper_metadata": self.scraper_metadata,
            "_gofetch_job": self.raw,
        })
        .serialize(serializer)
    }
}
