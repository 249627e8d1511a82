use sdo_proto::{Error, Json, Result};
use serde::Serialize;

use super::scraper::Scraper;
use crate::event::{Event, native_names};

/// A job to start. In serde, it is the request's body.
///
/// ```
/// use sdo_gofetch::jobs::NewJob;
/// use sdo_gofetch::webhooks::Event;
///
/// let input = serde_json::json!({"usernames": ["nasa"], "maxPosts": 10});
/// let job = NewJob::new("apify/instagram-scraper", &input)
///     .webhook("https://app.example/hook", [Event::Completed, Event::Failed]);
/// assert_eq!(serde_json::json!(job)["scraper_type"], "instagram");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[must_use]
pub struct NewJob {
    #[serde(rename = "scraper_type")]
    pub(super) scraper: Scraper,
    #[serde(rename = "config")]
    input: Json,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    webhooks: Vec<Hook>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
struct Hook {
    url: String,
    events: Vec<String>,
}

impl NewJob {
    /// A job for a [`Scraper`], or for one named as GoFetch or Apify names it. `input` is a struct,
    /// a map or a JSON object, with the keys that the scraper lists.
    pub fn new(scraper: impl Into<Scraper>, input: &(impl Serialize + ?Sized)) -> Self {
        NewJob { scraper: scraper.into(), input: Json::new(input), webhooks: Vec::new() }
    }

    /// Adds a webhook for this job alone.
    pub fn webhook(
        mut self,
        url: impl Into<String>,
        events: impl IntoIterator<Item: Into<Event>>,
    ) -> Self {
        self.webhooks.push(Hook { url: url.into(), events: native_names(events) });
        self
    }

    pub(super) fn checked(&self) -> Result<&Self> {
        match self.input.text()?.starts_with('{') {
            true => Ok(self),
            false => Err(Error::invalid("a job's `input` must be a JSON object")),
        }
    }
}
