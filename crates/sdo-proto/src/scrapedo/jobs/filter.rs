use std::str::FromStr;

use super::state::State;
use crate::wire::Query;
use crate::{Error, Result, Timestamp};

pub(super) const LARGEST_PAGE: u32 = 100;

/// Which jobs to list. What is unset is left to the service: page 1, ten jobs, newest first.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct JobFilter {
    /// The page, from 1.
    pub page: u32,
    /// Jobs on a page, from 1 to 100.
    pub page_size: u32,
    /// The order.
    pub sort: Option<Sort>,
    /// Only jobs that began at this time or later.
    pub from: Option<Timestamp>,
    /// Only jobs that began at this time or earlier.
    pub to: Option<Timestamp>,
    /// Only jobs in this state.
    pub state: Option<State>,
}

/// The order of a list of jobs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sort {
    /// Sent as `start_time_desc`.
    NewestFirst,
    /// Sent as `start_time_asc`.
    OldestFirst,
}

impl Sort {
    /// The word that is sent.
    pub fn as_str(self) -> &'static str {
        match self {
            Sort::NewestFirst => "start_time_desc",
            Sort::OldestFirst => "start_time_asc",
        }
    }
}

impl std::fmt::Display for Sort {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Sort {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let known =
            [Sort::NewestFirst, Sort::OldestFirst].into_iter().find(|sort| sort.as_str() == word);
        known.ok_or_else(|| {
            Error::invalid(format!("`sort` is start_time_desc or start_time_asc, not {word:?}"))
        })
    }
}

impl JobFilter {
    /// No filter.
    pub fn new() -> Self {
        JobFilter::default()
    }

    crate::setters! {
        some: sort(Sort), state(State);
        plain: page(u32), page_size(u32);
    }

    /// Sets the earliest start, from a `SystemTime` or RFC 3339 text.
    pub fn from(mut self, time: impl Into<Timestamp>) -> Self {
        self.from = Some(time.into());
        self
    }

    /// Sets the latest start, from a `SystemTime` or RFC 3339 text.
    pub fn to(mut self, time: impl Into<Timestamp>) -> Self {
        self.to = Some(time.into());
        self
    }

    pub(super) fn query(&self) -> Result<Query> {
        if self.page_size > LARGEST_PAGE {
            return Err(Error::invalid(format!("`page_size` must be from 1 to {LARGEST_PAGE}")));
        }
        let state = self.state.as_ref().map_or("", State::as_str);
        if !state.is_empty() && matches!(State::from(state), State::Other(_)) {
            let known = "queuing, queued, pending, rotating, success, error, canceled";
            return Err(Error::invalid(format!("`state` is one of {known}, not {state:?}")));
        }
        let mut query = Query::new();
        query
            .number("page", self.page)
            .number("page_size", self.page_size)
            .optional("sort", self.sort.map(Sort::as_str))
            .optional("start_from", bound("from", &self.from)?)
            .optional("start_to", bound("to", &self.to)?)
            .text("status", state);
        Ok(query)
    }
}

fn bound(option: &str, time: &Option<Timestamp>) -> Result<Option<String>> {
    let Some(time) = time.as_ref().filter(|time| !time.as_str().is_empty()) else {
        return Ok(None);
    };
    let unreadable =
        || format!("`{option}` must be a time like 2026-01-31T09:00:00Z, not {:?}", time.as_str());
    time.utc_seconds().map(Some).ok_or_else(|| Error::invalid(unreadable()))
}
