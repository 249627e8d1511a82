//! The router as a client, for programs that keep no store.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{Advice, Climb, Router, Signal};
use crate::machine::call::Call;
use crate::machine::time::Time;
use crate::route::provider::{Client, Provider};
use crate::route::tier::Route;
use crate::{ApiKind, Billing, Driver, Error, ErrorKind, Page, Result, Scrape, Verdict};

/// How often a URL looks again while others find out what its site needs.
const LOOK_AGAIN: Duration = Duration::from_millis(20);

type Judge = dyn Fn(&Page) -> Verdict + Send + Sync;

/// Gets good pages by the cheapest route, on any driver. Clones share what they learn.
///
/// A page that is not good is fetched again by a route that may help, so one call can cost several
/// requests, and the page's [billing](Page::billing) covers them all. If no route helps, the last
/// page that came is returned: ask its [verdict](Page::verdict).
#[derive(Clone)]
#[must_use]
pub struct Auto<D> {
    driver: D,
    shared: Shared,
}

#[derive(Clone)]
struct Shared {
    services: Vec<Arc<dyn Provider>>,
    router: Arc<Mutex<Router>>,
    judge: Arc<Judge>,
}

impl<D: Driver> Auto<D> {
    /// Routes through `client`, on its driver and under its limits.
    pub fn new(client: &impl Client<D>) -> Self {
        let shared =
            Shared { services: Vec::new(), router: Arc::default(), judge: Arc::new(Page::verdict) };
        Auto { driver: client.driver().clone(), shared }.or(client)
    }

    /// Adds a service for the URLs that the earlier ones do not get. It too sends through the
    /// first one's driver.
    pub fn or(mut self, client: &impl Client<D>) -> Self {
        self.shared.services.push(Arc::new(client.clone()));
        self
    }

    /// Judges pages with `judge` in place of [`Page::verdict`]. See [`Page::verdict_expecting`].
    pub fn judge(mut self, judge: impl Fn(&Page) -> Verdict + Send + Sync + 'static) -> Self {
        self.shared.judge = Arc::new(judge);
        self
    }

    /// Fetches one page, starting from the cheapest route that `scrape` allows.
    pub fn scrape(&self, scrape: impl Into<Scrape>) -> D::Reply<Page> {
        self.driver.run(self.call(scrape))
    }

    /// The same as a call, for a [`Batch`](crate::machine::Batch).
    pub fn call(&self, scrape: impl Into<Scrape>) -> Call<Page> {
        let (shared, scrape) = (self.shared.clone(), scrape.into());
        Call::attempt(|| {
            let climb = Climb::new(shared.services.iter().map(|it| &**it), &scrape, true)?;
            let search =
                Search { shared, scrape, climb, sent: None, best: None, billing: Billing::No };
            Ok(search.go_on())
        })
    }

    /// The router, with what it has learnt so far.
    pub fn router(&self) -> MutexGuard<'_, Router> {
        self.shared.router()
    }
}

impl<D> fmt::Debug for Auto<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let services: Vec<_> = self.shared.services.iter().map(|it| it.name()).collect();
        f.debug_struct("Auto").field("services", &services).finish_non_exhaustive()
    }
}

impl Shared {
    fn router(&self) -> MutexGuard<'_, Router> {
        self.router.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One URL's requests.
struct Search {
    shared: Shared,
    scrape: Scrape,
    climb: Climb,
    /// The route of the request that is under way.
    sent: Option<Route>,
    /// The last page, or with none the last error.
    best: Option<Result<Page>>,
    billing: Billing,
}

impl Search {
    fn go_on(self) -> Call<Page> {
        Call::with_tick(|now, _| self.step(now))
    }

    fn step(mut self, now: Time) -> Call<Page> {
        let mut router = self.shared.router();
        let advice = router.advise(&self.climb, now);
        if let Advice::Send(offer) = advice {
            router.start(&mut self.climb, offer.route, now);
            self.sent = Some(offer.route);
        }
        drop(router);
        let service = |route: Route| {
            self.shared.services.iter().find(|it| it.name() == route.service).map(|it| (it, route))
        };
        match self.sent.and_then(service) {
            Some((service, route)) => {
                let call = service.page_call(&route.tier.raise(&self.scrape));
                call.then(move |outcome| self.note(outcome, route, now))
            }
            None if advice == Advice::Wait => self.after(Call::sleep_until(now + LOOK_AGAIN)),
            None => self.end(None),
        }
    }

    fn note(mut self, outcome: Result<Page>, route: Route, now: Time) -> Call<Page> {
        let (signal, billing) = match &outcome {
            Ok(page) => (Signal::of_page(&(self.shared.judge)(page)), page.billing()),
            Err(error) => (Signal::of_error(error), error.billing()),
        };
        self.billing = self.billing + billing;
        let must_stop = |error: &Error| {
            let is_busy =
                matches!(error.kind(), ErrorKind::Api(ApiKind::Concurrency | ApiKind::RateLimited));
            is_busy || matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Budget)
        };
        match outcome {
            Err(error) if must_stop(&error) => return self.end(Some(error)),
            Err(_) if matches!(self.best, Some(Ok(_))) => {}
            outcome => self.best = Some(outcome),
        }
        let paid = if let Billing::Yes(credits) = billing { credits } else { 0 };
        self.sent = None;
        self.shared.router().finish(&mut self.climb, route, signal, paid, now);
        if signal == Signal::Good { self.end(None) } else { self.after(Call::sleep_until(now)) }
    }

    /// A call that is cancelled between two steps still gives the page that it has paid for.
    fn after(self, pause: Call<Time>) -> Call<Page> {
        pause.then(|now| match now {
            Ok(now) => self.step(now),
            Err(error) => self.end(Some(error)),
        })
    }

    fn end(mut self, error: Option<Error>) -> Call<Page> {
        Call::done(match (self.best.take(), error) {
            (Some(Ok(page)), _) => Ok(page.with_billing(self.billing)),
            (_, Some(error)) | (Some(Err(error)), None) => Err(error),
            (None, None) => Err(Router::given_up(self.climb.site())),
        })
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        if let Some(route) = self.sent {
            self.shared.router().abandon(&self.climb, route);
        }
    }
}

impl Router {
    /// The error of a URL that was left unsent on [`Advice::GiveUp`].
    pub fn given_up(site: &str) -> Error {
        let text = format!("not sent, since no route got into {site} for the URLs that were tried");
        Error::new(ErrorKind::Api(ApiKind::Gateway), text)
    }
}
