//! Every decision about money, with no file, thread or clock: events go in, and commands come out.
//!
//! ```text
//!            offer              Send                  finished: a step is left
//!   store ---------> waiting ----------> under way ------------------------------> waiting
//!                       |                    |  turned away for free ------------> waiting
//!                       |                    '- anything else -------------------> an Entry, then
//!                       '--------------------------------------------------------> Settle or Leave
//! ```
//!
//! [`Resending::standing`] says which targets to offer. The [`Scheduler`] picks their routes and
//! keeps to the cap. Its caller promises to put a mark on the disk before each paid request goes
//! out, and to count a mark that outlives its process as an uncertain attempt.

mod closing;
mod dispatch;
mod handover;
mod health;
mod holds;
mod lanes;
mod outcome;
mod standing;
mod state;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sdo_proto::Error;
use sdo_proto::machine::{Budget, Reservation, Time};
use sdo_proto::route::{Offer, Router};

use self::closing::Closings;
use self::health::Health;
pub use self::health::Trouble;
use self::holds::Holds;
use self::lanes::Lanes;
pub use self::lanes::Task;
pub use self::outcome::{Entry, Outcome};
pub use self::standing::{Likeness, OnDifference, Past, Resending, Standing};
pub use self::state::{State, Tally};

/// How far to read ahead for other sites' targets while some sites are held back.
const MOST_WAITING: usize = 2000;

/// How a [`Scheduler`] is set up.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// Each service's name and slots, in order of preference.
    pub services: Vec<(&'static str, usize)>,
    /// How long a service may turn every request away.
    pub patience: Duration,
    /// The pause between two free requests to one site. With any, they go one at a time.
    pub site_interval: Duration,
    /// Whether someone waits for each answer, so that no target is held back to test a service.
    pub is_interactive: bool,
}

/// What the scheduler asks of its caller.
#[derive(Debug, Clone)]
pub enum Command {
    /// Send the target by this route, and report with [`finished`](Scheduler::finished).
    Send {
        /// The target.
        id: i64,
        /// The route and its list price.
        offer: Offer,
        /// What to count if no reply tells the cost.
        estimate: u64,
    },
    /// The target is over, in this state.
    Settle {
        /// The target.
        id: i64,
        /// Its state.
        state: State,
        /// Why it was not sent, if it was not.
        error: Option<Error>,
    },
    /// The target cannot be sent now, and stays as it is for a later run.
    Leave {
        /// The target.
        id: i64,
        /// What is wrong with the service, unless the cause is the cap or a cancellation.
        trouble: Option<Trouble>,
        /// The cause.
        error: Error,
    },
    /// Ask the service whether the token is good and has credits, and report with
    /// [`account_checked`](Scheduler::account_checked).
    CheckAccount(&'static str),
    /// Tell the user that targets move on from this service, which refuses its token.
    AnnounceLeaving(&'static str, Error),
}

/// Which targets the scheduler can use now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Appetite {
    /// None.
    Full,
    /// The next.
    Any,
    /// The next of a site that is not one of these.
    Besides(Vec<String>),
}

/// Decides what is sent, by which route and when. After each event, [`poll`](Scheduler::poll) it
/// until it has no command, and feed its [`appetite`](Scheduler::appetite).
#[derive(Debug)]
pub struct Scheduler {
    policy: Policy,
    budget: Budget,
    router: Router,
    services: Vec<Health>,
    holds: Holds,
    closings: Closings,
    waiting: Lanes,
    /// Refused as if the token were bad, until it is clear whether it is.
    parked: Vec<Task>,
    under_way: BTreeMap<i64, UnderWay>,
    /// When each site may get its next free request. `None` while one is under way.
    paced: BTreeMap<String, Option<Time>>,
    commands: VecDeque<Command>,
    serial: u64,
    announced: Vec<&'static str>,
    is_short_of_credits: bool,
    is_checking: bool,
    /// Whether every target that there is has been offered.
    is_dry: bool,
    is_closed: bool,
}

#[derive(Debug)]
struct UnderWay {
    task: Task,
    offer: Offer,
    reservation: Option<Reservation>,
    serial: u64,
    /// How many pages its service had brought when it began.
    pages_before: u64,
    is_pausing: bool,
}

impl Scheduler {
    /// A scheduler with nothing to do. The budget holds the cap and what has been spent of it.
    pub fn new(policy: Policy, budget: Budget) -> Self {
        Scheduler {
            services: policy
                .services
                .iter()
                .map(|&(name, slots)| Health::new(name, slots))
                .collect(),
            policy,
            budget,
            router: Router::new(),
            holds: Holds::default(),
            closings: Closings::default(),
            waiting: Lanes::default(),
            parked: Vec::new(),
            under_way: BTreeMap::new(),
            paced: BTreeMap::new(),
            commands: VecDeque::new(),
            serial: 0,
            announced: Vec::new(),
            is_short_of_credits: false,
            is_checking: false,
            is_dry: false,
            is_closed: false,
        }
    }

    /// The budget, to tell it of prices and spending from elsewhere.
    pub fn budget(&mut self) -> &mut Budget {
        &mut self.budget
    }

    /// The router, to restore and to save what it learns.
    pub fn router(&mut self) -> &mut Router {
        &mut self.router
    }

    /// Adds a target. It ends with one [`Settle`](Command::Settle) or [`Leave`](Command::Leave).
    pub fn offer(&mut self, task: Task) {
        self.is_dry = false;
        self.waiting.push(task);
    }

    /// Which targets to [`offer`](Scheduler::offer) now. If there are none such, say so with
    /// [`ran_dry`](Scheduler::ran_dry).
    pub fn appetite(&self, now: Time) -> Appetite {
        let first = self.services.iter().find(|service| service.out(now).is_none());
        let Some(first) = first.or(self.services.first()) else { return Appetite::Full };
        let doubted = self.services.iter().find(|service| service.is_in_doubt());
        match doubted {
            _ if self.is_closed || self.is_checking => Appetite::Full,
            Some(service) if service.under_way > 0 || !service.needs_witness() => Appetite::Full,
            _ if self.is_short_of_credits => Appetite::Full,
            Some(service) if service.has_room(now) => {
                Appetite::Besides(service.suspects().map(str::to_owned).collect())
            }
            None if first.has_room(now) && self.waiting.len() < MOST_WAITING => Appetite::Any,
            _ => Appetite::Full,
        }
    }

    /// Says that a request waits to be tried again and holds no slot, or that it has one again.
    pub fn set_pausing(&mut self, id: i64, is_pausing: bool) {
        let Some(request) = self.under_way.get_mut(&id) else { return };
        let was_pausing = std::mem::replace(&mut request.is_pausing, is_pausing);
        let name = request.offer.route.service;
        if let Some(service) = self.health_mut(name) {
            service.pausing = service.pausing + usize::from(is_pausing) - usize::from(was_pausing);
        }
    }

    /// Sends nothing more. What waits is left, and what is under way is still to be reported.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    /// Whether it has been [closed](Scheduler::close).
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Whether every target that was offered has ended.
    pub fn is_idle(&self) -> bool {
        self.under_way.is_empty()
            && self.waiting.len() == 0
            && self.parked.is_empty()
            && self.commands.is_empty()
    }

    /// When to poll again even if nothing happens.
    pub fn wake_at(&self, now: Time) -> Option<Time> {
        let pauses = self.services.iter().filter_map(Health::paused_until);
        pauses.chain(self.paced.values().flatten().copied()).filter(|&time| time > now).min()
    }

    fn health(&self, name: &str) -> Option<&Health> {
        self.services.iter().find(|service| service.name == name)
    }

    fn health_mut(&mut self, name: &str) -> Option<&mut Health> {
        self.services.iter_mut().find(|service| service.name == name)
    }

    /// Whether the task has a route on another service than this, which is not out.
    fn has_other_service(&self, task: &Task, name: &str, now: Time) -> bool {
        let services = task.climb.offers().iter().map(|offer| offer.route.service);
        let mut others = services.filter(|&other| other != name).filter_map(|it| self.health(it));
        others.any(|other| other.out(now).is_none())
    }
}
