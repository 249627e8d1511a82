//! The engine: it takes targets and gives good pages, for as few credits as it can.
//!
//! [`Engine`] holds the user's choices. A front, such as a batch or a fetcher, opens a store with
//! them and feeds a [`Run`], which carries out what the pure scheduler decides.

mod expect;
mod halt;
mod rescue;
mod run;
mod worker;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use sdo_proto::machine::Time;
use sdo_proto::service::SANDBOX_TOKEN;
use sdo_proto::{Client, Provider};
use sdo_ureq::{Blocking, Stop};

pub(crate) use self::expect::Expectations;
pub use self::halt::Halt;
pub(crate) use self::run::{Event, Job, Limits, Run, Waker};
pub(crate) use self::worker::{Reader, Reading, Reply};
use crate::Result;
use crate::queue::Queue;
use crate::services::{Service, Services};
use crate::store::{Opening, Store, signed};

type Listener = dyn Fn(&str) + Send + Sync;

/// Which services to use, what a good page is, and what may be spent.
///
/// Hand it a list with [`Batch::on`](crate::Batch::on), or single pages with
/// [`Fetcher::open`](crate::Fetcher::open). Each client sends through its own driver, under the
/// `max_concurrency` (by default the plan's) and `min_interval` of its settings.
#[derive(Clone)]
#[must_use]
pub struct Engine {
    pub(crate) services: Services,
    pub(crate) auto: bool,
    pub(crate) max_age: Option<Duration>,
    pub(crate) resend_uncertain: bool,
    pub(crate) sandbox: bool,
    pub(crate) patience: Duration,
    pub(crate) site_interval: Duration,
    pub(crate) listener: Arc<Listener>,
    pub(crate) queue: Option<Queue>,
    /// For these two, `None` leaves what the store remembers.
    pub(crate) expectations: Option<Expectations>,
    pub(crate) max_credits: Option<Option<u64>>,
}

/// A store, with what it remembers brought up to date.
pub(crate) struct Opened {
    pub(crate) store: Store,
    pub(crate) expectations: Expectations,
    pub(crate) cap: Option<u64>,
}

impl Engine {
    /// An engine on one service. The client's `max_credits`, if it has one, is the cap.
    pub fn new(client: &impl Client<Blocking>) -> Self {
        Engine::of(Arc::new(client.clone()), client.driver().clone())
    }

    /// As [`new`](Engine::new), for a provider that is chosen at run time.
    pub fn of(provider: Arc<dyn Provider>, driver: Blocking) -> Self {
        Engine {
            sandbox: provider.session().secret().expose() == SANDBOX_TOKEN,
            max_credits: provider.session().limiter().with_budget(|budget| budget.cap()).map(Some),
            services: Services(vec![Service { provider, driver }]),
            auto: false,
            max_age: None,
            resend_uncertain: false,
            patience: Duration::from_secs(25),
            site_interval: Duration::ZERO,
            listener: Arc::new(|_| {}),
            queue: None,
            expectations: None,
        }
    }

    /// Adds a service for the targets that the earlier ones refuse for free or get no good page
    /// of, and for all of them when the earlier ones are down or out of credits.
    pub fn or(self, client: &impl Client<Blocking>) -> Self {
        self.or_provider(Arc::new(client.clone()), client.driver().clone())
    }

    /// As [`or`](Engine::or), for a provider that is chosen at run time.
    pub fn or_provider(mut self, provider: Arc<dyn Provider>, driver: Blocking) -> Self {
        self.sandbox |= provider.session().secret().expose() == SANDBOX_TOKEN;
        if self.services.named(provider.name()).is_none() {
            self.services.0.push(Service { provider, driver });
        }
        self
    }

    /// Lets a GET climb to a browser or a better address where its site needs one.
    pub fn auto(mut self, auto: bool) -> Self {
        self.auto = auto;
        self
    }

    /// Says which fields a good page has, such as `.price` or `@product.price`. The store
    /// remembers them. Others replace them, and the stored pages are judged again; none clears them.
    pub fn expect(mut self, fields: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        self.expectations = Some(Expectations::parse(fields)?);
        Ok(self)
    }

    /// Sets the cap on all runs on the store, which remembers it. `None` lifts it.
    pub fn max_credits(mut self, cap: Option<u64>) -> Self {
        self.max_credits = Some(cap);
        self
    }

    /// Fetches again whatever was last tried longer ago than this.
    pub fn max_age(mut self, age: Option<Duration>) -> Self {
        self.max_age = age;
        self
    }

    /// Sets [`max_age`](Engine::max_age), unless it has one.
    pub fn max_age_or(self, age: Duration) -> Self {
        Engine { max_age: self.max_age.or(Some(age)), ..self }
    }

    /// Also sends the [uncertain](crate::State::Uncertain) targets, which may pay for them twice.
    pub fn resend_uncertain(mut self, resend: bool) -> Self {
        self.resend_uncertain = resend;
        self
    }

    /// Says whether the services are a sandbox, whose pages and credits are stored apart from real
    /// ones. By default they are if one has the token of `sdo-mock`.
    pub fn sandbox(mut self, sandbox: bool) -> Self {
        self.sandbox = sandbox;
        self
    }

    /// Sets how long a service may turn every request away. The default is 25 s.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = patience;
        self
    }

    /// Has direct fetches go to each site one at a time, with this pause between them.
    pub fn site_interval(mut self, interval: Duration) -> Self {
        self.site_interval = interval;
        self
    }

    /// On the signal nothing more is sent, and the requests in flight are stored.
    pub fn drain_on(self, stop: &Stop) -> Self {
        self.with_drivers(|driver| driver.drain_on(stop))
    }

    /// Calls `listener` with what the user should know at once, such as that a service is being left.
    pub fn on_notice(mut self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.listener = Arc::new(listener);
        self
    }

    /// The services, in order of preference.
    pub fn providers(&self) -> impl Iterator<Item = &dyn Provider> {
        self.services.providers()
    }

    pub(crate) fn with_drivers(mut self, change: impl Fn(Blocking) -> Blocking) -> Self {
        for service in &mut self.services.0 {
            service.driver = change(service.driver.clone());
        }
        self
    }

    /// Nothing is kept until the store is [started](Store::start).
    pub(crate) fn open(&self, path: Option<&Path>, opening: Opening, now: Time) -> Result<Opened> {
        let opening =
            Opening { sandbox: self.sandbox, accepts_parted: self.resend_uncertain, ..opening };
        let store = Store::open(path, opening, now)?;
        if let Some(cap) = self.max_credits {
            store.set("max_credits", cap.map(signed))?;
        }
        let cap = store.setting("max_credits")?.map(i64::unsigned_abs);
        let expectations =
            Expectations::adopt(&store, self.expectations.as_ref(), opening.is_guest)?;
        Ok(Opened { store, expectations, cap })
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("services", &self.services.names()).finish_non_exhaustive()
    }
}

pub(crate) fn now() -> Time {
    Time::EPOCH + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The time `age` before `now`.
pub(crate) fn ago(now: Time, age: Duration) -> Time {
    Time::EPOCH + now.since(Time::EPOCH).saturating_sub(age)
}
