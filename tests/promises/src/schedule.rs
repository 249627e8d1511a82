//! The scheduler against a made-up web and a store in memory, with crashes between any two steps.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use sdo_batch::State;
use sdo_batch::schedule::{
    Appetite, Command, Likeness, Outcome, Past, Policy, Resending, Scheduler, Standing, Task,
};
use sdo_proto::machine::{Budget, Time};
use sdo_proto::route::{Climb, Learnt, Offer, Route, Signal, Tier};
use sdo_proto::service::Price;
use sdo_proto::{ApiKind, Billing, Error, ErrorKind};

use crate::Input;

const SERVICES: [&str; 2] = ["first", "second"];
const SITES: [&str; 4] = ["a.example", "b.example", "c.example", "d.example"];
const DEAREST: u64 = 200;

/// Nothing is billed twice unasked, and the cap holds but for one request that ran alone at an
/// unknown price. Every target that is offered ends, and ends once.
pub fn schedule(input: &mut Input<'_>) {
    let mut world = World {
        surcharges: SITES.map(|_| input.pick(&[0, 0, 10, DEAREST])),
        targets: (0..input.number(1..=24)).map(|_| Target::new(input)).collect(),
        ..World::default()
    };
    for _ in 0..input.number(1..=5) {
        world.now = world.now + Duration::from_secs(input.pick(&[1, 1, 1000]));
        world.recover();
        world.run(input);
    }
}

#[derive(Default)]
struct World {
    now: Time,
    surcharges: [u64; 4],
    /// The services' own books, and the part of them that no reply has told.
    bill: u64,
    untold: u64,
    /// From here on, the store.
    targets: Vec<Target>,
    counted: u64,
    prices: BTreeMap<(usize, Route), u64>,
    learnt: BTreeMap<&'static str, Learnt>,
}

struct Target {
    site: usize,
    url: String,
    past: Past,
    steps: Vec<(Route, Signal)>,
    mark: Option<u64>,
    /// The referee's notes since the user last asked for it: the routes that were billed, and
    /// whether any of them brought a good page or was lost.
    billed: BTreeSet<Route>,
    is_closed: bool,
}

impl Target {
    fn new(input: &mut Input<'_>) -> Self {
        let site = input.number(0..=3);
        Target {
            site,
            url: format!("https://{}/{}/1", SITES[site], input.pick(&["p", "blog"])),
            past: Past {
                state: State::Pending,
                tried_at: None,
                fetched_at: None,
                was_over: None,
                is_submitted: false,
            },
            steps: Vec::new(),
            mark: None,
            billed: BTreeSet::new(),
            is_closed: false,
        }
    }
}

/// A request that has been handed out. It has a reply once it has been marked and sent.
struct Request {
    id: usize,
    offer: Offer,
    estimate: u64,
    is_alone: bool,
    reply: Option<Result<(Signal, Billing), Error>>,
    /// What the service charged for it.
    charge: u64,
}

struct Run {
    scheduler: Scheduler,
    cap: Option<u64>,
    offers: Vec<Offer>,
    is_auto: bool,
    backlog: VecDeque<(usize, Standing)>,
    offered: BTreeSet<usize>,
    requests: Vec<Request>,
}

impl World {
    fn recover(&mut self) {
        for target in &mut self.targets {
            if let Some(estimate) = target.mark.take() {
                self.counted += estimate;
                target.past =
                    Past { state: State::Uncertain, tried_at: Some(self.now), ..target.past };
            }
        }
    }

    fn run(&mut self, input: &mut Input<'_>) {
        let mut run = self.plan(input);
        for _ in 0..20_000 {
            self.feed(&mut run, input);
            if input.one_in(150) {
                input.reach("crash");
                let unanswered = run.requests.iter().filter(|it| it.reply.is_some());
                self.untold +=
                    unanswered.map(|it| it.charge.saturating_sub(it.estimate)).sum::<u64>();
                return;
            }
            if input.one_in(200) {
                run.scheduler.close();
            }
            if !run.requests.is_empty() {
                let place = input.number(0..=run.requests.len() - 1);
                self.advance(&mut run, place, input);
            } else if let Some(time) = run.scheduler.wake_at(self.now) {
                self.now = time;
            } else if run.scheduler.is_idle() {
                assert!(run.offered.is_empty(), "targets {:?} never ended", run.offered);
                assert!(
                    run.backlog.is_empty() || run.scheduler.is_closed(),
                    "targets were never asked for"
                );
                return;
            }
        }
        panic!("the run does not end");
    }

    fn plan(&mut self, input: &mut Input<'_>) -> Run {
        let rules = Resending {
            failed: input.one_in(3),
            uncertain: input.one_in(4),
            older_than: input.one_in(4).then_some(self.now),
            ..Resending::default()
        };
        let mut backlog = VecDeque::new();
        for (id, target) in self.targets.iter_mut().enumerate() {
            let state = target.past.state;
            let is_asked = (rules.failed && matches!(state, State::Failed | State::Rejected))
                || (rules.uncertain && state == State::Uncertain)
                || (rules.older_than.is_some() && target.past.tried_at.is_some());
            if is_asked {
                (target.billed, target.is_closed) = (BTreeSet::new(), false);
            }
            match rules.standing(&target.past, Likeness::Same) {
                Standing::Stands | Standing::Differs => {}
                standing => backlog.push_back((id, standing)),
            }
        }
        let (is_auto, services) = (input.one_in(2), &SERVICES[..input.number(1..=2)]);
        let tiers = Tier::ALL.into_iter().zip([1, 5, 10, 25]).take(if is_auto { 4 } else { 1 });
        let offer = |service, (tier, list)| Offer {
            route: Route { service, tier },
            price: Some(Price { list, most: 25, on_new_site: DEAREST }),
        };
        let offers: Vec<_> = services
            .iter()
            .flat_map(|&it| tiers.clone().map(move |tier| offer(it, tier)))
            .collect();
        let cap = input.pick(&[None, Some(8), Some(60), Some(450), Some(1500)]);
        let mut budget = Budget::new(cap);
        budget.set_spent(self.counted);
        for (&(site, route), &price) in &self.prices {
            let offer = offers.iter().find(|offer| offer.route == route);
            offer
                .and_then(|it| it.charge(SITES[site]))
                .inspect(|charge| budget.learn(charge, price));
        }
        let policy = Policy {
            services: services.iter().map(|&name| (name, input.number(1..=8))).collect(),
            patience: Duration::from_secs(input.pick(&[25, 0])),
            is_interactive: input.one_in(4),
            ..Policy::default()
        };
        let mut scheduler = Scheduler::new(policy, budget);
        self.learnt.iter().for_each(|(site, learnt)| {
            let stored = serde_json::to_string(learnt).expect("plain data");
            scheduler
                .router()
                .restore(site, serde_json::from_str(&stored).expect("what was written"));
        });
        Run {
            scheduler,
            cap,
            offers,
            is_auto,
            backlog,
            offered: BTreeSet::new(),
            requests: Vec::new(),
        }
    }

    fn feed(&mut self, run: &mut Run, input: &mut Input<'_>) {
        let mut was_dry = false;
        loop {
            while let Some(command) = run.scheduler.poll(self.now) {
                self.obey(run, command, input);
            }
            let besides = match run.scheduler.appetite(self.now) {
                Appetite::Full => return,
                Appetite::Any => Vec::new(),
                Appetite::Besides(sites) => sites,
            };
            let is_wanted = |(id, _): &(usize, _)| {
                !besides.iter().any(|it| it == SITES[self.targets[*id].site])
            };
            let next =
                run.backlog.iter().position(is_wanted).and_then(|place| run.backlog.remove(place));
            let Some((id, standing)) = next else {
                if std::mem::replace(&mut was_dry, true) {
                    return;
                }
                run.scheduler.ran_dry(self.now);
                continue;
            };
            let target = &self.targets[id];
            let mut climb = Climb::among(&target.url, run.offers.clone(), run.is_auto);
            if standing == Standing::Resume {
                climb.resume(target.steps.iter().copied());
                target.steps.first().inspect(|_| input.reach("resumed a climb"));
            }
            run.offered.insert(id);
            run.scheduler.offer(Task::new(id as i64, climb, target.past.state));
        }
    }

    fn obey(&mut self, run: &mut Run, command: Command, input: &mut Input<'_>) {
        match command {
            Command::Send { id, offer, estimate } => {
                let (id, is_alone) = (id as usize, run.requests.is_empty());
                assert!(run.requests.iter().all(|it| it.id != id), "sent twice at once");
                run.requests.iter_mut().for_each(|other| other.is_alone = false);
                run.requests.push(Request {
                    id,
                    offer,
                    estimate,
                    is_alone,
                    reply: None,
                    charge: 0,
                });
            }
            Command::Settle { id, state, .. } => {
                assert!(run.offered.remove(&(id as usize)), "ended twice");
                self.targets[id as usize].past.state = state;
            }
            Command::Leave { id, error, .. } => {
                assert!(run.offered.remove(&(id as usize)), "ended twice");
                input.reach(if error.kind() == ErrorKind::Budget { "at the cap" } else { "left" });
                run.scheduler.close();
            }
            Command::CheckAccount(name) => {
                run.scheduler.account_checked(name, input.one_in(2), self.now)
            }
            Command::AnnounceLeaving(..) => input.reach("failover"),
        }
    }

    /// Marks and sends the request, or if it has been sent, reports and stores its reply.
    fn advance(&mut self, run: &mut Run, place: usize, input: &mut Input<'_>) {
        if run.requests[place].reply.is_none() {
            return self.send(&mut run.requests[place], run.cap, input);
        }
        let Request { id, offer, reply, charge, .. } = run.requests.swap_remove(place);
        let outcome = match reply.as_ref().expect("it was sent") {
            Ok((signal, billing)) => Outcome::Page(*signal, *billing),
            Err(error) => Outcome::Error(error),
        };
        let (entry, target) =
            (run.scheduler.finished(id as i64, outcome, self.now), &mut self.targets[id]);
        target.mark = None;
        let Some(entry) = entry else { return assert_eq!(charge, 0, "a charge was not recorded") };
        if entry.is_first {
            target.steps.clear();
        }
        target.steps.push((offer.route, entry.signal));
        target.past = Past { state: entry.state, tried_at: Some(self.now), ..target.past };
        self.counted += entry.charged + entry.estimated;
        self.untold += charge.saturating_sub(entry.charged + entry.estimated);
        if entry.charged > 0 {
            self.prices.insert((target.site, offer.route), entry.charged);
        }
        let site = SITES[target.site];
        self.learnt
            .extend(run.scheduler.router().learnt(site).map(|learnt| (site, learnt.clone())));
    }

    fn send(&mut self, request: &mut Request, cap: Option<u64>, input: &mut Input<'_>) {
        use Signal::{Challenge, Good, Lacking, Shell};
        let (target, route) = (&mut self.targets[request.id], request.offer.route);
        target.mark = Some(request.estimate);
        let price = request.offer.list_price().max(self.surcharges[target.site]);
        let refusal = |kind| Err(Error::new(kind, "refused"));
        let reply = match input.number(0..=11) {
            0..=6 => {
                Ok((input.pick(&[Good, Good, Challenge, Shell, Lacking]), Billing::Yes(price)))
            }
            7 => Err(Error::new(ErrorKind::Transport, "lost").with_billing(Billing::Maybe)),
            8 => refusal(ErrorKind::Transport),
            _ => refusal(ErrorKind::Api(input.pick(&[
                ApiKind::Gateway,
                ApiKind::Auth,
                ApiKind::Concurrency,
                ApiKind::Validation,
            ]))),
        };
        assert!(!target.is_closed, "sent again after a good page or a lost reply");
        assert!(!target.billed.contains(&route), "{route} was bought twice");
        if reply.as_ref().map_or_else(|error| error.billing() != Billing::No, |_| true) {
            target.billed.insert(route);
            target.is_closed = !matches!(reply, Ok((Challenge | Shell | Lacking, _)));
            let (before, cap) = (self.bill - self.untold, cap.unwrap_or(u64::MAX));
            if before + price > cap {
                let is_unknown = !self.prices.contains_key(&(target.site, route));
                assert!(
                    request.is_alone && is_unknown && before < cap,
                    "{before} + {price} is over {cap}"
                );
                input.reach("one surprise");
            }
            (self.bill, request.charge) = (self.bill + price, price);
        }
        request.reply = Some(reply);
    }
}
