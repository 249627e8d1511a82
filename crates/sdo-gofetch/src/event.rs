use serde::Serializer;

use crate::open_enum::open_enum;

open_enum! {
    /// What happened to a job. It converts from GoFetch's name or Apify's, and shows GoFetch's.
    Event {
        Created = "job.created" | "ACTOR.RUN.CREATED",
        Started = "job.started" | "ACTOR.RUN.RUNNING",
        /// Apify's name for it is that of [`Started`](Event::Started).
        Progress = "job.progress",
        Completed = "job.completed" | "ACTOR.RUN.SUCCEEDED",
        Failed = "job.failed" | "ACTOR.RUN.FAILED",
        /// [`Completed`](Event::Completed) may still follow.
        TimedOut = "job.timed_out" | "ACTOR.RUN.TIMED_OUT",
        Cancelled = "job.cancelled" | "ACTOR.RUN.ABORTED",
    }
}

impl Event {
    /// Its name on Apify.
    pub fn apify_name(&self) -> &str {
        match self {
            Event::Created => "ACTOR.RUN.CREATED",
            Event::Started | Event::Progress => "ACTOR.RUN.RUNNING",
            Event::Completed => "ACTOR.RUN.SUCCEEDED",
            Event::Failed => "ACTOR.RUN.FAILED",
            Event::TimedOut => "ACTOR.RUN.TIMED_OUT",
            Event::Cancelled => "ACTOR.RUN.ABORTED",
            Event::Other(name) => name,
        }
    }
}

pub(crate) fn native_names(events: impl IntoIterator<Item: Into<Event>>) -> Vec<String> {
    events.into_iter().map(|event| event.into().to_string()).collect()
}

pub(crate) fn apify_name<S: Serializer>(event: &Event, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(event.apify_name())
}

pub(crate) fn apify_names<S: Serializer>(events: &[Event], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(events.iter().map(Event::apify_name))
}
