//! What the services that deliver pages have in common.

use http::{HeaderMap, Method};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::client::billing::Price;
use crate::client::session::Session;
use crate::machine::call::Call;
use crate::{Error, Page, Result};

/// A client that turns options into a [`Page`], for code that works with any of them.
pub trait Provider {
    /// What to fetch, and how.
    type Options: PageOptions;

    /// The service's name. It is stored with batch results, so it never changes.
    const NAME: &'static str;

    /// The call for one page, not yet handed to a driver.
    fn page_call(&self, options: &Self::Options) -> Call<Page>;

    /// What the client's clones share.
    fn session(&self) -> &Session;

    /// How many requests the plan allows at once, if the service can tell.
    fn plan_concurrency(&self) -> Call<Option<usize>> {
        Call::done(Ok(None))
    }

    /// For a service that delivers its own free refusals as pages: the error that this one stands for.
    fn refusal(_page: &Page) -> Option<Error> {
        None
    }
}

/// One service's options for one page.
pub trait PageOptions:
    Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// The target.
    fn url(&self) -> &str;

    /// Changes the target.
    fn set_url(&mut self, url: &str);

    /// Checks the options, and gives the request that they stand for.
    fn order(&self) -> Result<Order>;

    /// Reads the options from a JSON object. A field that is `null` counts as not given, and an
    /// error names the field at fault.
    fn from_json(text: &str) -> Result<Self> {
        crate::page::json::config(text)
    }
}

/// A checked request for a page, without credential, base URL or the client's own headers.
/// Two that are equal in all but the price would fetch the same thing.
#[derive(Debug, Clone)]
pub struct Order {
    /// The method.
    pub method: Method,
    /// The encoded query, or for a direct fetch the whole URL.
    pub target: String,
    /// The caller's headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Vec<u8>,
    /// What it should cost, unless it is free.
    pub price: Option<Price>,
}
