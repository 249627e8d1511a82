//! What the services that deliver pages have in common.

use crate::client::order::Order;
use crate::client::session::Session;
use crate::machine::call::Call;
use crate::machine::driver::Driver;
use crate::{Page, Result, Scrape};

/// A service that turns a [`Scrape`] into a [`Page`], for code that works with any of them, as
/// `&dyn Provider` too.
///
/// The kind of a refusal means the same on every service:
///
/// | [`ApiKind`](crate::ApiKind) | Meaning |
/// | --- | --- |
/// | `Auth` | The token or its account is refused. |
/// | `InsufficientCredits` | The plan's credits are spent. |
/// | `Concurrency` | The plan or the service is busy. Wait, and send it again. |
/// | `Validation` | The service will not take this URL or these options. Others may pass. |
/// | `Gateway` | The service could not fetch the target. A dearer route may. |
/// | `Status` | The target answered a direct fetch with this status. Its 404 or 410 is a page. |
pub trait Provider: Send + Sync {
    /// The service's name. It is stored with batch results, so it never changes.
    fn name(&self) -> &'static str;

    /// What the client's clones share.
    fn session(&self) -> &Session;

    /// Checks the options, and gives the request that they stand for on this service. An option
    /// that it has no counterpart of is refused by name.
    fn order(&self, scrape: &Scrape) -> Result<Order>;

    /// The call for one page, not yet handed to a driver. The service's own refusal is an error,
    /// and never a page.
    fn page_call(&self, scrape: &Scrape) -> Call<Page>;

    /// How many requests the plan allows at once, if the service can tell.
    fn plan_concurrency(&self) -> Call<Option<usize>> {
        Call::done(Ok(None))
    }

    /// How many credits the account has left, if the service can tell.
    fn credits_left(&self) -> Call<Option<u64>> {
        Call::done(Ok(None))
    }
}

/// A [`Provider`] with the driver through which it sends.
pub trait Client<D>: Provider + Clone + 'static {
    /// The client's own driver, with its proxy, certificates or mock.
    fn driver(&self) -> &D;

    /// Fetches one page, in the same way on every service: the options are a [`Scrape`], and the
    /// service's own refusal is an error. So `a.fetch(&scrape).or_else(|_| b.fetch(&scrape))` tries
    /// one after the other. Ask the first error's [`billing`](crate::Error::billing) before that,
    /// or the page may be paid for on both.
    fn fetch(&self, scrape: impl Into<Scrape>) -> D::Reply<Page>
    where
        D: Driver,
    {
        self.driver().run(self.page_call(&scrape.into()))
    }
}
