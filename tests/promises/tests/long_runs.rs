//! A loop is a call that makes the next call, which must not nest however long it goes on.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use sdo_proto::http::Response;
use sdo_proto::machine::{Call, Pager, Step, Tick, Time};
use sdo_proto::service::Schedule;
use sdo_proto::{Direct, SansIo, Settings};

const ROUNDS: usize = 100_000;

/// Counts rounds, and notes how far apart on the stack they ran.
struct Probe {
    client: Direct<SansIo>,
    rounds: AtomicUsize,
    lowest: AtomicUsize,
    highest: AtomicUsize,
}

impl Probe {
    /// A call that gives the round's number. Most take a step; one in a hundred sends a request.
    fn round(self: &Arc<Self>) -> Call<usize> {
        let number = self.rounds.fetch_add(1, Ordering::Relaxed) + 1;
        let depth = std::ptr::from_ref(std::hint::black_box(&number)).addr();
        self.lowest.fetch_min(depth, Ordering::Relaxed);
        self.highest.fetch_max(depth, Ordering::Relaxed);
        match number % 100 {
            1 => self.client.scrape("http://a.example/").map(move |_| number),
            _ => Call::with_tick(move |_, _| Call::done(Ok(number))),
        }
    }

    /// A list with an item on each page, or only on the last.
    fn pages(self: Arc<Self>, last: usize, sparse: bool) -> Call<Pager<usize>> {
        self.round().map(move |number| match number < last {
            true => Pager::of((!sparse).then_some(number)).followed_by(self.pages(last, sparse)),
            false => Pager::of([number]),
        })
    }
}

fn run<T>(mut call: Call<T>) -> T {
    let mut now = Time::EPOCH;
    loop {
        call = match call.step(&Tick::new(now, 0)) {
            Step::Send(.., attempt) => attempt.reply(Response::new("")),
            Step::Wait(until, call) => {
                now = until.unwrap();
                call
            }
            Step::Done(outcome) => return outcome.unwrap(),
        };
    }
}

fn last_item(mut pages: Pager<usize>) -> usize {
    let mut last = 0;
    while let Some((item, rest)) = run(pages.next()) {
        (last, pages) = (item.unwrap(), rest);
    }
    last
}

/// `work` runs so many rounds, and gives the last one's number.
#[track_caller]
fn assert_flat(work: impl Fn(Arc<Probe>, usize) -> usize) {
    let [short, long] = [1000, ROUNDS].map(|rounds| {
        let probe = Arc::new(Probe {
            client: Direct::new(SansIo, Settings::new()).unwrap(),
            rounds: 0.into(),
            lowest: usize::MAX.into(),
            highest: 0.into(),
        });
        let heap = allocation_counter::measure(|| assert_eq!(work(probe.clone(), rounds), rounds));
        let stack = probe.highest.load(Ordering::Relaxed) - probe.lowest.load(Ordering::Relaxed);
        (stack, heap.bytes_max)
    });
    assert!(long.0 <= short.0, "the stack grew from {} to {} bytes", short.0, long.0);
    assert!(long.1 <= short.1, "the heap grew from {} to {} bytes", short.1, long.1);
}

#[test]
fn a_poll_stays_flat() {
    for pause in [Duration::from_secs(1), Duration::ZERO] {
        assert_flat(|probe, rounds| {
            let schedule = Schedule { first: pause, longest: pause, within: None, exact: true };
            let poll = Call::poll(schedule, move || probe.round(), move |&round| round == rounds);
            run(poll.map_err(|error| error.with_note("wrapped, as a service would")))
        });
    }
}

#[test]
fn a_pager_stays_flat_with_full_pages_and_with_empty_ones() {
    for sparse in [false, true] {
        assert_flat(|probe, rounds| last_item(Pager::from_call(probe.pages(rounds, sparse))));
    }
}

#[test]
fn a_pager_with_a_call_chained_to_its_end_stays_flat() {
    assert_flat(|probe, rounds| {
        let end = Call::done(Ok(Pager::of([rounds])));
        last_item(Pager::from_call(probe.pages(rounds - 1, false)).chain(end))
    });
}
