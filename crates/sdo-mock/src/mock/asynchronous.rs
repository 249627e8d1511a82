//! The mock and the recorder as transports of `sdo-reqwest`.

use std::task::{Poll, ready};

use futures_util::{StreamExt, stream};
use http::Response;
use sdo_proto::Request;
use sdo_proto::machine::Fault;
use sdo_reqwest::{Async, Body, BoxFuture, Transport};

use super::recording::Tape;
use super::{Mock, Recording, variable};
use crate::Played;

impl Mock {
    /// An async driver that sends to this mock and skips pauses on its [`clock`](Mock::clock).
    /// Its environment holds [`TOKEN`](crate::TOKEN) for each service, and nothing else.
    pub fn asynchronous(&self) -> Async {
        Async::new().with_transport(self.clone()).with_clock(self.clock()).with_env(variable)
    }
}

impl Transport for Mock {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        let body = |Played { bytes, end }| {
            let bytes = (!bytes.is_empty()).then(|| Ok(bytes.into()));
            stream::iter(bytes.into_iter().chain(end.err().map(Err))).boxed()
        };
        Box::pin(async move { Ok(self.play(request)?.map(body)) })
    }
}

impl<T: Transport> Transport for Recording<T> {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        Box::pin(async move {
            let mut tape = self.tape(&request);
            let outcome = self.transport.send(request).await;
            Ok(tape.head(outcome)?.map(|body| taped(body, tape)))
        })
    }
}

fn taped(mut body: Body, mut tape: Tape) -> Body {
    let chunks = stream::poll_fn(move |context| {
        let chunk = ready!(body.poll_next_unpin(context));
        match &chunk {
            Some(Ok(bytes)) => tape.push(bytes),
            Some(Err(fault)) => drop(tape.fail(fault.clone())),
            None => tape.end(),
        }
        Poll::Ready(chunk)
    });
    chunks.boxed()
}
