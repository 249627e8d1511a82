//! Many calls at once on each driver, against a gateway that fails in every way and keeps books.
//! `SDO_FAULT_CALLS` sets their number; `--nocapture` shows the figures.

mod gateway;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use sdo_proto::Billing;

use self::gateway::{Gateway, page_of};
use self::support::{Either, both, client, eventually, settings};

const CONCURRENCY: usize = 200;

/// One test, since the process's resources are counted.
#[test]
fn nothing_is_charged_twice_or_unannounced_and_nothing_leaks() {
    let calls = std::env::var("SDO_FAULT_CALLS").map_or(4000, |calls| calls.parse().unwrap());
    for driver in both() {
        run(&driver, calls);
    }
}

fn run(driver: &Either, calls: usize) {
    let (gateway, start) = (Gateway::start(calls), Instant::now());
    let settings = settings(&gateway.origin).timeout(Duration::from_secs(3));
    let client = client(settings.backoff(Duration::from_millis(2)));
    let before = Resources::now();
    let (mut outcomes, mut samples) = (BTreeMap::<String, usize>::new(), Vec::new());
    let mut called_free = Vec::with_capacity(calls);

    let urls = (0..calls).map(|id| format!("https://shop.example/{id}"));
    for (count, (id, result)) in driver.batch(client.scrape_all(urls, CONCURRENCY)).enumerate() {
        let outcome = match result {
            Ok(page) => {
                assert_eq!(page.text(), page_of(id));
                "page".to_owned()
            }
            Err(error) => {
                called_free.extend((error.billing() == Billing::No).then_some(id));
                format!("{:?}", error.kind())
            }
        };
        *outcomes.entry(outcome).or_default() += 1;
        samples.extend(((count + 1) % (calls / 10) == 0).then(Resources::now));
    }

    let twice = (0..calls).filter(|&id| gateway.charges(id) > 1).count();
    let unannounced = called_free.iter().filter(|&&id| gateway.charges(id) > 0).count();
    println!("{}: {outcomes:?} in {:.1?}; {twice} charged twice", driver.name(), start.elapsed());
    samples.iter().for_each(|sample| println!("  {sample:?}"));
    assert_eq!((outcomes.values().sum::<usize>(), twice, unannounced), (calls, 0, 0));
    assert!(["page", "Transport", "Timeout"].iter().all(|kind| outcomes.contains_key(*kind)));
    assert_eq!(client.limiter().in_flight(), 0);

    // A pausing call makes room for another, up to four times the concurrency. The gateway's end
    // of each connection is in this process too.
    for sample in &samples {
        assert!(sample.threads <= before.threads + 4 * CONCURRENCY + 8, "{sample:?}");
        assert!(sample.descriptors <= before.descriptors + 4 * CONCURRENCY, "{sample:?}");
        assert!(sample.memory_kb <= samples[2].memory_kb + 32_000, "{sample:?}");
    }
    eventually("the batch's threads end", || Resources::now().threads <= before.threads + 2);
}

/// All zero on a system without `/proc`.
#[derive(Debug)]
struct Resources {
    memory_kb: usize,
    threads: usize,
    descriptors: usize,
}

impl Resources {
    fn now() -> Self {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let field = |name| {
            let value = status.lines().find_map(|line| line.strip_prefix(name));
            value.map_or(0, |value| value.trim_end_matches("kB").trim().parse().unwrap())
        };
        let descriptors = fs::read_dir("/proc/self/fd").map_or(0, Iterator::count);
        Resources { memory_kb: field("VmRSS:"), threads: field("Threads:"), descriptors }
    }
}
