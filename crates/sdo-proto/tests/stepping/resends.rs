//! The machine does not pay twice, even for a classifier that would.

use std::time::Duration;

use sdo_proto::http::Method;
use sdo_proto::http::response::Parts;
use sdo_proto::machine::{Attempt, Call, Charge, FaultKind, Step, Time};
use sdo_proto::service::{Classifier, Defaults, Dialect, Price, Ruling, Session};
use sdo_proto::{Billing, Error, Page, Request, Response, Secret, Settings};

use crate::{done, reply, sent, step};

/// Judges every reply to have been charged like this, and always wants another send.
struct Reckless(Billing);

impl Classifier for Reckless {
    fn head(&self, request: &Request, head: &Parts) -> Ruling {
        match head.status.as_u16() {
            200 => Ruling::deliver(),
            302 => Ruling::follow(request.clone()),
            _ => Ruling::refuse().retry_if(true),
        }
        .billed(self.0)
    }

    fn retries(&self, _: &Method, _: FaultKind) -> bool {
        true
    }

    fn error(&self, _: &Response, _: Time) -> Error {
        Error::invalid("refused")
    }

    fn max_redirects(&self) -> u32 {
        10
    }
}

fn paid(settings: &Settings, billing: Billing, is_idempotent: bool) -> Call<Response> {
    let defaults = Defaults::new(Duration::from_secs(1), 3, Duration::ZERO);
    let session = Session::new(settings, defaults, Secret::default()).unwrap();
    let exchange = session.exchange(Request::default(), Reckless(billing));
    let exchange = exchange.costs(Charge::new("a.example", Price::fixed(1)));
    if is_idempotent { exchange.idempotent() } else { exchange }.call()
}

type Ending = fn(Attempt<Response>) -> Call<Response>;

const ANSWERS: [Ending; 3] = [
    |attempt| attempt.reply(reply(503, &[], "")),
    |attempt| attempt.reply(reply(302, &[], "")),
    |attempt| attempt.head(reply(200, &[], ()).into_parts().0).finish(Err(FaultKind::Lost.into())),
];

fn sends_again(call: Call<Response>, ending: Ending) -> bool {
    matches!(step(ending(sent(call))), Step::Send(..))
}

#[test]
fn an_answer_that_may_be_billed_is_followed_only_in_an_idempotent_exchange() {
    let settings = Settings::new().resend_unanswered();
    for (billing, is_idempotent, again) in [
        (Billing::No, false, true),
        (Billing::Maybe, false, false),
        (Billing::Maybe, true, true),
        (Billing::Yes(0), true, false),
    ] {
        let sends = ANSWERS.map(|end| sends_again(paid(&settings, billing, is_idempotent), end));
        assert_eq!(sends, [again; 3], "{billing:?}, idempotent: {is_idempotent}");
    }
}

#[test]
fn an_unanswered_request_is_sent_again_only_if_that_was_asked_for() {
    let lost: Ending = |attempt| attempt.fail(FaultKind::Lost.into());
    let unsent: Ending = |attempt| attempt.fail(FaultKind::NotSent.into());
    let (usual, resending) = (Settings::new(), Settings::new().resend_unanswered());
    assert!(!sends_again(paid(&usual, Billing::No, false), lost));
    assert!(sends_again(paid(&usual, Billing::No, false), unsent));
    assert!(sends_again(paid(&usual, Billing::No, true), lost));
    assert!(sends_again(paid(&resending, Billing::No, false), lost));
}

#[test]
fn a_page_has_the_billing_of_all_its_attempts() {
    let call = paid(&Settings::new().resend_unanswered(), Billing::No, false);
    let call = sent(call).fail(FaultKind::Timeout.into());
    let response = done(sent(call).reply(reply(200, &[], ""))).unwrap();
    let page = Page::delivered(response, &Dialect::NONE, Secret::default());
    assert_eq!(page.billing(), Billing::Maybe);
}
