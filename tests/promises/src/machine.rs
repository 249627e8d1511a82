//! Several calls at once, on one limiter.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Wake, Waker};
use std::time::Duration;
use std::vec;

use sdo_proto::machine::{Batch, Call, Tick, Time};
use sdo_proto::service::Price;
use sdo_proto::{Billing, Page};

use crate::Input;
use crate::model::{CheckedCall, Client, Limits, Order, Status};

/// Under any script of replies, faults, ticks, cancellations and drops, each call keeps to its
/// service's rules and ends, with no wake-up lost. The concurrency, the interval and the budget
/// hold, no slot idles while a call waits for one, and every slot comes back.
pub fn machine(input: &mut Input<'_>) {
    let limits = Limits {
        concurrency: input.number(0..=3),
        interval: Duration::from_millis(input.pick(&[0, 0, 300])),
        credits: input.one_in(2).then(|| input.pick(&[60, 0, 1, 12, 30, 120, 450, 1000])),
        ..Limits::new(input)
    };
    let client = Client::new(input, limits);
    let (orders, calls) =
        (0..input.number(0..=10)).map(|_| client.call(input)).unzip::<_, _, _, Vec<_>>();
    let seats = input.number(1..=3);
    let mut world = World {
        client: &client,
        calls: Vec::new(),
        batch: Batch::new(calls.into_iter(), seats),
        batch_orders: orders,
        batch_alarm: Alarm::ringing(),
        seats,
        concurrency: limits.concurrency,
        now: Time::EPOCH,
        last_start: None,
        places_taken: 0,
        charged: 0,
        dearest: 0,
        has_stated_charge: false,
    };
    for _ in 0..input.number(0..=80) {
        world.act(input);
    }
    // From here on, a call is stepped only when it has asked for that.
    loop {
        world.settle(input);
        if let Some(index) = world.choose(input, |call| call.status == Status::Sent) {
            world.answer(input, index, false);
        } else if let Some(due) = world.calls.iter().filter_map(Running::due).min() {
            world.now = due;
        } else {
            break;
        }
    }
    let stuck: Vec<_> =
        world.calls.iter().filter(|call| !call.is_over()).map(|call| call.status).collect();
    assert!(stuck.is_empty(), "nothing will ever wake {stuck:?}");
    assert!(world.batch.next().is_none(), "the batch stopped early");
    assert_eq!((client.limiter().in_flight(), client.limiter().waiting()), (0, 0));
}

struct World<'a> {
    client: &'a Client,
    calls: Vec<Running<'a>>,
    batch: Batch<vec::IntoIter<Call<Option<Page>>>>,
    batch_orders: Vec<Order>,
    batch_alarm: Arc<Alarm>,
    seats: usize,
    concurrency: usize,
    now: Time,
    last_start: Option<Time>,
    places_taken: usize,
    /// Credits that the service took, or in doubt would have by its price list.
    charged: u64,
    dearest: u64,
    has_stated_charge: bool,
}

struct Running<'a> {
    checked: CheckedCall<'a>,
    status: Status,
    alarm: Arc<Alarm>,
    in_batch: bool,
    /// Its place in the line for a slot. A call in a batch waits for a seat first, so has none.
    place: Option<usize>,
}

impl Running<'_> {
    fn is_over(&self) -> bool {
        matches!(self.status, Status::Over | Status::OverBudget)
    }

    fn is_idle(&self) -> bool {
        !self.is_over() && self.status != Status::Sent
    }

    fn due(&self) -> Option<Time> {
        match self.status {
            Status::Ready => Some(Time::EPOCH),
            Status::Pausing(until) | Status::Queued(Some(until)) => Some(until),
            _ => None,
        }
    }
}

impl<'a> World<'a> {
    fn act(&mut self, input: &mut Input<'_>) {
        let idle = self.choose(input, Running::is_idle);
        let sent = self.choose(input, |call| call.status == Status::Sent);
        match (input.number(0..=23), idle, sent) {
            (0..=4, ..) if self.calls.len() < 16 => {
                let (order, call) = self.client.call(input);
                self.start(order, call, false);
            }
            (5..=9, Some(index), _) => self.step(input, index),
            (10..=14, _, Some(index)) => self.answer(input, index, false),
            (15, _, Some(index)) => self.answer(input, index, true),
            (16, Some(index), _) => {
                self.calls[index].checked.cancel(input, &Tick::new(self.now, 0));
                self.set(index, Status::Over);
            }
            (17, Some(index), _) => {
                self.calls[index].checked.abandon();
                self.set(index, Status::Over);
            }
            (18, ..) => {
                self.concurrency = input.number(0..=4);
                self.client.limiter().set_max_concurrency(self.concurrency);
            }
            (19 | 20, ..) => {
                self.now = self.now + Duration::from_millis(input.pick(&[100, 299, 500, 30_000]))
            }
            _ => self.settle(input),
        }
    }

    /// Steps what is woken or due, until nothing is.
    fn settle(&mut self, input: &mut Input<'_>) {
        for round in 0.. {
            assert!(round < 10_000, "the calls keep waking each other");
            if self.batch_alarm.take() {
                while let Some((index, call)) = self.batch.admit(&self.batch_alarm.clone().into()) {
                    self.start(self.batch_orders[index], call, true);
                }
            }
            let now = self.now;
            let wants_step =
                |call: &Running<'_>| call.alarm.rings() || call.due().is_some_and(|due| due <= now);
            match self.choose(input, |call| call.is_idle() && wants_step(call)) {
                Some(index) => self.step(input, index),
                None => break,
            }
        }
        let limiter = self.client.limiter();
        if self.count(|call| call.place.is_some()) > 0 && self.client.limits.credits.is_none() {
            let is_paced = self.count(|call| matches!(call.status, Status::Queued(Some(_)))) > 0;
            let is_full = limiter.concurrency().is_some_and(|limit| limiter.in_flight() >= limit);
            assert!(is_paced || is_full, "a slot idles while a call waits");
            input.reach(if is_full { "full" } else { "paced" });
        }
        let under_way = self.count(|call| call.in_batch && !call.is_over());
        assert!(under_way == self.batch.under_way() && under_way <= 4 * self.seats);
        if under_way > self.seats {
            input.reach("a pause made room");
        }
    }

    fn step(&mut self, input: &mut Input<'_>, index: usize) {
        let (limiter, call) = (self.client.limiter(), &mut self.calls[index]);
        call.alarm.take();
        let (waker, spent) = (Waker::from(call.alarm.clone()), limiter.spent());
        let tick =
            Tick { now: self.now, random: input.number(0..=255) as u128 * 1000, waker: &waker };
        let (status, order, place) =
            (call.checked.step(input, &tick), call.checked.order, call.place);
        let takes_place = order.takes_slot && !call.in_batch;
        self.set(index, status);
        match (status, order.price.zip(self.client.limits.credits)) {
            (Status::Queued(_), _) if takes_place => {
                self.places_taken += 1;
                self.calls[index].place = place.or(Some(self.places_taken));
            }
            (Status::OverBudget, budget) => {
                let (price, cap) = budget.expect("refused by a budget that does not apply");
                assert!(
                    spent.saturating_add(price.list.max(self.dearest)) > cap,
                    "it would have fitted"
                );
                input.reach("over budget");
            }
            (Status::Sent, Some((price, cap))) => self.check_budget(input, price, cap),
            _ => {}
        }
        if status == Status::Sent && order.takes_slot {
            let place = place.unwrap_or(usize::MAX);
            let passed = self.count(|other| other.place.is_some_and(|other| other < place));
            assert!(!takes_place || passed == 0, "a call jumped the line");
            assert!(self.concurrency == 0 || limiter.in_flight() <= self.concurrency);
            assert!(limiter.concurrency().is_none_or(|limit| limiter.in_flight() <= limit));
            let earliest =
                self.last_start.replace(self.now).map(|last| last + self.client.limits.interval);
            assert!(Some(self.now) >= earliest, "two starts are too close");
        }
    }

    /// A paid request starts only if its list price fits, and beside others only if all of them
    /// would fit at their dearest. Until a reply has stated a charge, the site may be any.
    fn check_budget(&self, input: &mut Input<'_>, price: Price, cap: u64) {
        let sent = self.calls.iter().filter(|call| call.status == Status::Sent);
        let prices = sent.filter_map(|call| call.checked.order.price);
        let worst = |price: Price| match self.has_stated_charge {
            true => price.most,
            false => price.on_new_site,
        };
        let worst: Vec<_> = prices.map(worst).collect();
        let at_stake = if worst.len() > 1 { worst.iter().sum() } else { price.list };
        assert!(
            self.charged.saturating_add(at_stake) <= cap,
            "{} + {at_stake} > {cap}",
            self.charged
        );
        input.reach(if worst.len() > 1 { "shared budget" } else { "within budget" });
    }

    fn answer(&mut self, input: &mut Input<'_>, index: usize, abandon: bool) {
        let (limiter, checked) = (self.client.limiter(), &mut self.calls[index].checked);
        let before = limiter.spent();
        let (least, most) = match (checked.answer(input, abandon), checked.order.price) {
            (Billing::No, _) | (_, None) => (0, 0),
            (Billing::Yes(credits @ 1..), _) => {
                self.has_stated_charge = true;
                (credits, credits)
            }
            (_, Some(Price { list, .. })) => (list, list.max(self.dearest)),
        };
        let counted = limiter.spent() - before;
        assert!((least..=most).contains(&counted), "counted {counted}, not {least} to {most}");
        (self.charged, self.dearest) = (self.charged + least, self.dearest.max(least));
        self.set(index, if abandon { Status::Over } else { Status::Ready });
    }

    fn start(&mut self, order: Order, call: Call<Option<Page>>, in_batch: bool) {
        let checked = CheckedCall::new(self.client, order, call);
        self.calls.push(Running {
            checked,
            status: Status::Ready,
            alarm: Alarm::ringing(),
            in_batch,
            place: None,
        });
    }

    fn set(&mut self, index: usize, status: Status) {
        let call = &mut self.calls[index];
        (call.status, call.place) = (status, None);
        if call.in_batch && call.is_over() {
            self.batch.finished();
            self.batch_alarm.wake_by_ref();
        }
        let holding =
            self.count(|call| call.status == Status::Sent && call.checked.order.takes_slot);
        assert_eq!(self.client.limiter().in_flight(), holding, "a slot was lost, or made up");
        assert!(self.count(|call| call.status == Status::Sent && call.in_batch) <= self.seats);
    }

    fn count(&self, is: impl Fn(&Running<'a>) -> bool) -> usize {
        self.calls.iter().filter(|call| is(call)).count()
    }

    fn choose(&self, input: &mut Input<'_>, is: impl Fn(&Running<'a>) -> bool) -> Option<usize> {
        let fitting: Vec<_> =
            (0..self.calls.len()).filter(|&index| is(&self.calls[index])).collect();
        (!fitting.is_empty()).then(|| input.pick(&fitting))
    }
}

struct Alarm(AtomicBool);

impl Alarm {
    fn ringing() -> Arc<Self> {
        Arc::new(Alarm(AtomicBool::new(true)))
    }

    fn rings(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    fn take(&self) -> bool {
        self.0.swap(false, Ordering::Relaxed)
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}
