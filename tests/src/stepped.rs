//! The core stepped by hand, as a user with neither driver would, against the script in memory.

use std::collections::BTreeMap;
use std::iter;
use std::sync::Arc;

use sdo_mock::Played;
use sdo_proto::http::header::{CONTENT_LENGTH, HOST};
use sdo_proto::http::{HeaderValue, Method, Response};
use sdo_proto::machine::{Attempt, Call, Clock, Fault, Flow, Pager, Step, Tick, Timeout};
use sdo_proto::{Request, Result};

use crate::script::Script;

/// Short and odd, so that the borders fall elsewhere than on a socket.
const CHUNK: usize = 7;

#[derive(Clone)]
pub(crate) struct Stepped {
    pub(crate) script: Arc<Script>,
    pub(crate) env: BTreeMap<String, String>,
}

impl Stepped {
    pub(crate) fn run<T>(&self, mut call: Call<T>, sink: &mut Vec<u8>) -> Result<T> {
        let clock = &self.script.clock;
        let mut random = 0u128;
        loop {
            random = random.wrapping_add(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
            call = match call.step(&Tick::new(clock.now(), random)) {
                Step::Done(result) => return result,
                Step::Wait(until, call) => {
                    clock.skip_to(until.expect("a lone call never waits for another"));
                    call
                }
                Step::Send(request, timeout, attempt) => match self.send(request, timeout) {
                    Ok(response) => receive(attempt, response, sink),
                    Err(fault) => attempt.fail(fault),
                },
            };
        }
    }

    pub(crate) fn items<T: Send + 'static>(
        self,
        pages: Pager<T>,
    ) -> impl Iterator<Item = Result<T>> {
        let mut rest = Some(pages);
        iter::from_fn(move || {
            let next = self.run(rest.take()?.next(), &mut Vec::new()).transpose()?;
            Some(next.and_then(|(item, more)| {
                rest = Some(more);
                item
            }))
        })
    }

    fn send(&self, mut request: Request, timeout: Timeout) -> Result<Response<Played>, Fault> {
        let method = request.method().clone();
        if self.script.depart(&request, timeout)? {
            return sdo_mock::Reply::refuse().play(&method);
        }
        // What any HTTP stack adds.
        let host = request.uri().authority().map(|host| HeaderValue::from_str(host.as_str()));
        request.headers_mut().extend(host.and_then(|host| Some((HOST, host.ok()?))));
        let length = request.body().len();
        if length > 0 || matches!(method, Method::POST | Method::PUT | Method::PATCH) {
            request.headers_mut().insert(CONTENT_LENGTH, length.into());
        }
        self.script.answer(request).play(&method)
    }
}

fn receive<T>(attempt: Attempt<T>, response: Response<Played>, sink: &mut Vec<u8>) -> Call<T> {
    let (head, Played { bytes, end, .. }) = response.into_parts();
    let mut receiving = attempt.head(head);
    for chunk in bytes.chunks(CHUNK.max(bytes.len() / 1000)) {
        match receiving.push(chunk) {
            Flow::More => {}
            Flow::Write => sink.extend_from_slice(chunk),
            Flow::Stop => return receiving.finish(Ok(())),
        }
    }
    receiving.finish(end)
}
