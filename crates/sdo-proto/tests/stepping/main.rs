//! Calls stepped by hand, through the public API.

mod bodies;
mod chains;
mod harvest;
mod limits;
mod refusals;
mod resends;
mod tasks;

use sdo_proto::http::Response;
use sdo_proto::machine::{Attempt, Call, Step, Tick, Time};
use sdo_proto::{Result, SansIo, ScrapeDo, Settings};

const URL: &str = "https://a.example/";
const COST: &str = "scrape.do-request-cost";

fn client(settings: Settings) -> ScrapeDo<SansIo> {
    ScrapeDo::new(SansIo, settings.token("secret-token")).unwrap()
}

fn reply<B>(status: u16, headers: &[(&str, &str)], body: B) -> Response<B> {
    let reply = Response::builder().status(status);
    headers
        .iter()
        .fold(reply, |reply, &(name, value)| reply.header(name, value))
        .body(body)
        .unwrap()
}

fn step<T>(call: Call<T>) -> Step<T> {
    call.step(&Tick::new(Time::EPOCH, 0))
}

#[track_caller]
fn sent<T>(call: Call<T>) -> Attempt<T> {
    let Step::Send(.., attempt) = step(call) else { panic!("the call did not send") };
    attempt
}

#[track_caller]
fn waiting<T>(call: Call<T>) -> Call<T> {
    let Step::Wait(_, call) = step(call) else { panic!("the call did not wait") };
    call
}

#[track_caller]
fn done<T>(call: Call<T>) -> Result<T> {
    let Step::Done(outcome) = step(call) else { panic!("the call did not end") };
    outcome
}
