//! Processes that share a plan and know nothing of each other, simulated.

use std::collections::BTreeMap;

use crate::limit::slots::{Slot, Slots};

const PLAN: usize = 15;

/// In milliseconds: from a permit to the gateway, and back.
const TRAVEL: u64 = 3;

enum Event {
    Start(usize),
    Arrive(usize, Slot),
    Leave(usize, Slot),
    Answer(usize, Slot, bool),
}

#[derive(Debug, Default)]
struct Figures {
    /// The share of the free slots' time that was used.
    busy: f64,
    refusals_per_100: f64,
}

/// Runs until each process has had `pages`. They start a millisecond apart, and `taken` gives the
/// slots that are in use elsewhere after so many pages.
fn simulate(processes: usize, pages: usize, seed: u64, taken: impl Fn(usize) -> usize) -> Figures {
    let mut random = seed;
    let mut latency = move || {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        50 + (random >> 33) % 350
    };
    let mut slots: Vec<_> = (0..processes).map(|_| Slots::new(PLAN)).collect();
    let mut events: BTreeMap<_, _> =
        (0..processes).map(|process| ((process as u64, 0), Event::Start(process))).collect();
    let mut served = vec![0; processes];
    let (mut serial, mut then, mut running, mut refusals) = (0, 0, 0, 0);
    let (mut used, mut offered) = (0, 0);
    while served.iter().any(|&served| served < pages) {
        let ((now, _), event) = events.pop_first().expect("all processes are stuck");
        let free = PLAN - taken(served.iter().sum());
        used += running * (now - then) as usize;
        offered += free * (now - then) as usize;
        then = now;
        let mut after = |delay, event| {
            serial += 1;
            events.insert((now + delay, serial), event);
        };
        let process = match event {
            Event::Start(process) => process,
            Event::Arrive(process, slot) if running < free => {
                running += 1;
                after(latency(), Event::Leave(process, slot));
                continue;
            }
            Event::Arrive(process, slot) => {
                refusals += 1;
                after(TRAVEL, Event::Answer(process, slot, true));
                continue;
            }
            Event::Leave(process, slot) => {
                running -= 1;
                served[process] += 1;
                after(0, Event::Answer(process, slot, false));
                continue;
            }
            Event::Answer(process, slot, crowded) => {
                let waiting = pages.saturating_sub(served[process] + slots[process].running());
                slots[process].release(slot, crowded, waiting);
                process
            }
        };
        while slots[process].has_room() && served[process] + slots[process].running() < pages {
            after(TRAVEL, Event::Arrive(process, slots[process].take()));
        }
    }
    let refusals_per_100 = 100.0 * refusals as f64 / (processes * pages) as f64;
    Figures { busy: used as f64 / offered as f64, refusals_per_100 }
}

#[test]
fn a_plan_of_ones_own_is_kept_full_with_no_refusal() {
    let figures = simulate(1, 2000, 1, |_| 0);
    assert!(figures.busy > 0.97 && figures.refusals_per_100 == 0.0, "{figures:?}");
}

#[test]
fn with_a_third_in_use_elsewhere_refusals_are_rare() {
    for seed in 0..20 {
        let figures = simulate(1, 1000, seed, |_| 5);
        assert!(figures.busy > 0.97 && figures.refusals_per_100 <= 2.0, "{figures:?}");
    }
}

#[test]
fn slots_that_come_back_are_taken_up() {
    for seed in 0..20 {
        let figures = simulate(1, 3000, seed, |pages| if pages < 100 { 13 } else { 0 });
        assert!(figures.busy > 0.9, "{figures:?}");
    }
}

#[test]
fn three_processes_keep_the_plan_busy_as_they_end_one_by_one() {
    for seed in 0..20 {
        let figures = simulate(3, 500, seed, |_| 0);
        assert!(figures.busy > 0.92 && figures.refusals_per_100 < 10.0, "{figures:?}");
    }
}
