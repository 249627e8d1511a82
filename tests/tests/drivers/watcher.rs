//! A watcher on the blocking driver may block.

use std::thread;
use std::time::Duration;

use sdo_mock::{Reply, Sandbox};
use sdo_proto::machine::{Step, Tick, Time};
use sdo_proto::{Billing, Error, SansIo, ScrapeDo};
use sdo_ureq::{Blocking, Event};

use crate::support::TARGET;

#[test]
fn a_watcher_that_parks_its_thread_does_not_lose_the_calls_turn() {
    let sandbox = Sandbox::start().unwrap();
    let client = ScrapeDo::new(SansIo, sandbox.settings().max_concurrency(1)).unwrap();
    // The only slot is taken between two pages, and comes back while the watcher runs.
    let (holder, held) = std::sync::mpsc::channel();
    let call = client.scrape(TARGET).and_then(move |_| {
        let step = client.scrape(TARGET).step(&Tick::new(Time::EPOCH, 0));
        assert!(matches!(step, Step::Send(..)));
        holder.send(step).unwrap();
        client.scrape(TARGET)
    });
    let page = Blocking::new().run_watched(call, |event| {
        if let Event::Waiting(_) = event {
            drop(held.recv().unwrap());
            thread::park_timeout(Duration::ZERO);
        }
        Ok(())
    });
    assert!(page.unwrap().is_success());
}

#[test]
fn a_watcher_hears_of_each_send_and_can_refuse_it() {
    let sandbox = Sandbox::builder().fault(TARGET, Reply::new(502)).start().unwrap();
    let client = ScrapeDo::new(SansIo, sandbox.settings().backoff(Duration::ZERO)).unwrap();
    let mut answers = [Ok(()), Err(Error::invalid("the disk is full"))].into_iter();
    let outcome = Blocking::new().run_watched(client.scrape(TARGET), |event| {
        assert_eq!(event, Event::Sending(Billing::No));
        answers.next().unwrap()
    });
    assert_eq!(outcome.unwrap_err().to_string(), "the disk is full");
    assert_eq!((sandbox.books().requests, client.limiter().spent()), (1, 0));
}
