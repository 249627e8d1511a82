//! Each promise on seeded random inputs, which must between them reach the states that matter.

use std::collections::BTreeSet;
use std::panic::catch_unwind;

use sdo_promises::Input;

fn holds(promise: fn(&mut Input<'_>), seeds: u64, states: &[&str]) {
    let mut reached = BTreeSet::new();
    for seed in 0..seeds {
        let mut data = [0; 2048];
        fastrand::Rng::with_seed(seed).fill(&mut data);
        let run = catch_unwind(|| {
            let mut input = Input::new(&data);
            promise(&mut input);
            input.reached().to_vec()
        });
        reached.extend(run.unwrap_or_else(|_| panic!("seed {seed} breaks the promise")));
    }
    let missed: Vec<_> = states.iter().filter(|state| !reached.contains(*state)).collect();
    assert!(missed.is_empty(), "no input reached {missed:?}");
}

#[test]
fn decompress() {
    let states = ["under the cap", "at the cap", "over the cap", "stacked", "damaged", "refusal"];
    holds(sdo_promises::decompress, 400, &states);
}

#[test]
fn text() {
    holds(sdo_promises::text, 2000, &["meta", "declared", "default"]);
}

#[test]
fn extract() {
    holds(sdo_promises::extract, 1000, &["compared", "match"]);
}

#[test]
fn json() {
    holds(sdo_promises::json, 2000, &["not JSON", "lone surrogate", "object", "options"]);
}

#[test]
fn verdict() {
    holds(sdo_promises::verdict, 2000, &["good", "shell", "challenge"]);
}

#[test]
fn redact() {
    holds(sdo_promises::redact, 500, &["echo", "label"]);
}

#[test]
fn classify() {
    let states = [
        "page",
        "value",
        "refused",
        "masked",
        "fault",
        "retry",
        "billed",
        "billed and cut",
        "another origin",
        "GoFetch",
    ];
    holds(sdo_promises::classify, 4000, &states);
}

#[test]
fn machine() {
    let states = [
        "full",
        "paced",
        "within budget",
        "shared budget",
        "over budget",
        "a pause made room",
        "cancelled too late",
        "retry",
    ];
    holds(sdo_promises::machine, 400, &states);
}

#[test]
fn schedule() {
    let states = ["crash", "resumed a climb", "at the cap", "left", "failover", "one surprise"];
    holds(sdo_promises::schedule, 3000, &states);
}

#[test]
fn request() {
    let states =
        ["Scrape.do", "ZenRows", "direct", "plugin", "job path", "job body", "GoFetch", "refused"];
    holds(sdo_promises::request, 2000, &states);
}

#[test]
fn batch_input() {
    holds(sdo_promises::batch_input, 600, &["table", "long table", "found", "refused", "bad row"]);
}

#[test]
fn flows() {
    let states = [
        "acked",
        "no ack",
        "quoted again",
        "downloaded",
        "storage failed",
        "all tasks",
        "job named",
    ];
    holds(sdo_promises::flows, 600, &states);
}

/// Rows wait for a word on the token, and a busy site then ends the service's spell of trouble.
#[test]
fn parked_rows_are_not_forgotten() {
    sdo_promises::schedule(&mut Input::new(include_bytes!("inputs/parked_rows.bin")));
}
