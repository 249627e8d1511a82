//! What the closures of a chain see, and when.

use std::sync::mpsc;

use sdo_proto::machine::{Call, Fault, FaultKind, Tick, Time};
use sdo_proto::{Billing, Error, ErrorKind, SansIo, ScrapeDo, Settings};

use crate::{COST, URL, client, done, reply, sent};

#[test]
fn no_closure_runs_before_a_step() {
    let (sender, ran) = mpsc::channel();
    let call = Call::done(Ok(1)).map(move |number| sender.send(number));
    assert_eq!(ran.try_iter().count(), 0);
    done(call).unwrap().unwrap();
    assert_eq!(ran.try_iter().count(), 1);
}

#[test]
fn a_loop_of_finished_calls_does_not_nest() {
    fn count_down(left: u32) -> Call<()> {
        Call::done(Ok(left)).and_then(|left| match left {
            0 => Call::done(Ok(())),
            _ => count_down(left - 1),
        })
    }
    done(count_down(200_000)).unwrap();
}

#[test]
fn closures_and_the_caller_see_no_secret_of_the_chain() {
    let second = ScrapeDo::new(SansIo, Settings::new().token("other-credential")).unwrap();
    let (sender, seen) = mpsc::channel();
    let note = move |error: Error| {
        sender.send(format!("{error:?} {:?}", error.body())).unwrap();
        error
    };
    let first = client(Settings::new()).scrape(URL).map_err(note.clone());
    let call = first.or_else(move |_| second.scrape(URL).map_err(note));
    let call = call.map_err(|error| error.with_note("secret-token other-credential"));

    let call = sent(call).reply(reply(401, &[], "no secret-token"));
    let call = sent(call).fail(Fault::new(FaultKind::Lost, "secret-token other-credential"));
    assert_eq!(done(call).unwrap_err().to_string().matches("*** ***").count(), 2);
    let [refusal, fault] = Vec::from_iter(seen.try_iter()).try_into().unwrap();
    assert!(refusal.contains("no ***") && fault.contains("*** ***"), "{refusal} {fault}");
}

#[test]
fn a_closure_gets_the_billing_of_the_call_that_it_follows() {
    let client = client(Settings::new());
    let (sender, seen) = mpsc::channel();
    let note = move |error: Error| {
        sender.send(error.billing()).unwrap();
        error
    };
    let unreadable = client.scrape(URL).try_map(|_| Err(Error::invalid("no price")));
    let call = unreadable.map_err(note.clone()).or_else(move |_| client.scrape(URL).map_err(note));

    let call = sent(call).reply(reply(200, &[(COST, "5")], ""));
    let error = done(sent(call).reply(reply(400, &[], ""))).unwrap_err();
    assert_eq!(Vec::from_iter(seen.try_iter()), [Billing::Yes(5), Billing::No]);
    assert_eq!(error.billing(), Billing::Yes(5));
}

#[test]
fn a_cancelled_call_tries_no_other() {
    let call = client(Settings::new()).scrape(URL).or_else(|_| panic!("it was cancelled"));
    assert_eq!(call.cancel(&Tick::new(Time::EPOCH, 0)).unwrap_err().kind(), ErrorKind::Cancelled);
}
