//! Steps for the gateway's browser.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Error, Json, Result};

/// One step of [`Scrape::play_with_browser`](crate::Scrape::play_with_browser).
///
/// ```
/// use sdo_proto::{Scrape, scrapedo::Action};
/// let search = Scrape::new("https://example.com").render().play_with_browser([
///     Action::fill("#q", "kettle"),
///     Action::click("#go"),
///     Action::wait_selector(".result", None),
/// ]);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Action(Json);

impl Action {
    /// Clicks an element.
    pub fn click(selector: &str) -> Self {
        Action::named("Click", json!({ "Selector": selector }))
    }

    /// Types into a field.
    pub fn fill(selector: &str, value: &str) -> Self {
        Action::named("Fill", json!({ "Selector": selector, "Value": value }))
    }

    /// Scrolls to an element.
    pub fn scroll_to(selector: &str) -> Self {
        Action::named("ScrollTo", json!({ "Selector": selector }))
    }

    /// Scrolls sideways.
    pub fn scroll_x(pixels: i64) -> Self {
        Action::named("ScrollX", json!({ "Value": pixels }))
    }

    /// Scrolls down.
    pub fn scroll_y(pixels: i64) -> Self {
        Action::named("ScrollY", json!({ "Value": pixels }))
    }

    /// Pauses.
    pub fn wait(pause: Duration) -> Self {
        Action::named("Wait", json!({ "Timeout": millis(pause) }))
    }

    /// Waits for an element to appear.
    pub fn wait_selector(selector: &str, timeout: impl Into<Option<Duration>>) -> Self {
        let mut fields = json!({ "WaitSelector": selector });
        if let Some(timeout) = timeout.into() {
            fields["Timeout"] = millis(timeout).into();
        }
        Action::named("WaitSelector", fields)
    }

    /// Waits for a request whose URL matches to finish.
    pub fn wait_for_request(url_pattern: &str, timeout: Duration) -> Self {
        Action::named(
            "WaitForRequestCompletion",
            json!({ "UrlPattern": url_pattern, "Timeout": millis(timeout) }),
        )
    }

    /// Runs JavaScript in the page.
    pub fn execute(script: &str) -> Self {
        Action::named("Execute", json!({ "Execute": script }))
    }

    /// Captures the viewport.
    pub fn screenshot() -> Self {
        Action::named("ScreenShot", json!({}))
    }

    /// Captures the whole page.
    pub fn full_screenshot() -> Self {
        // The service wants a string here.
        Action::named("ScreenShot", json!({ "fullScreenShot": "true" }))
    }

    /// Captures one element.
    pub fn particular_screenshot(selector: &str) -> Self {
        Action::named("ScreenShot", json!({ "particularScreenShot": selector }))
    }

    /// Any JSON object, for an action that has no constructor here.
    pub fn raw(object: &(impl Serialize + ?Sized)) -> Self {
        Action(Json::new(object))
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.0.text()?.starts_with('{') {
            true => Ok(()),
            false => Err(Error::invalid("each step of `play_with_browser` must be a JSON object")),
        }
    }

    fn named(name: &str, mut fields: Value) -> Self {
        fields["Action"] = name.into();
        Action::raw(&fields)
    }
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
