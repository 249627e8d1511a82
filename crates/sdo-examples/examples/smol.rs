//! The pure core on another runtime and HTTP stack, smol and hyper, with its retries and limits.
//!
//! To stay short, it speaks plain HTTP on a new connection each time, and reads a body whole.
//! `Attempt::head` and `Receiving::push` would keep to the size cap while the body comes in.

use std::task::Poll;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use sdo_host::Host;
use sdo_mock::{Reply, Sandbox};
use sdo_proto::machine::{Call, Fault, FaultKind, Step};
use sdo_proto::{Request, Result, SansIo, ScrapeDo, http};
use smol::future::{FutureExt, poll_fn};
use smol::{Timer, net::TcpStream};
use smol_hyper::rt::FuturesIo;

/// Steps a call to its end.
async fn run<T>(host: Host, mut call: Call<T>) -> Result<T> {
    let timer = |time: Option<Duration>| time.map_or_else(Timer::never, Timer::after);
    loop {
        let waker = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
        call = match call.step(&host.tick(&waker)) {
            Step::Send(request, timeout, attempt) => {
                let deadline = async {
                    timer(timeout.limit()).await;
                    Err(FaultKind::Timeout.into())
                };
                match send(request).or(deadline).await {
                    Ok(response) => attempt.reply(response),
                    Err(fault) => attempt.fail(fault),
                }
            }
            Step::Wait(until, call) => {
                // Any wake-up ends the wait: the timer's, or the limiter's when a slot is free.
                let (mut timer, mut slept) = (timer(until.map(|at| host.time_to(at))), false);
                poll_fn(|context| match std::mem::replace(&mut slept, true) {
                    false => timer.poll(context).map(drop),
                    true => Poll::Ready(()),
                })
                .await;
                call
            }
            Step::Done(result) => return result,
        };
    }
}

/// Sends once. Only a failure to connect is `NotSent`, which allows a retry.
async fn send(mut request: Request) -> Result<http::Response<Bytes>, Fault> {
    let unusable = |why| Fault::new(FaultKind::Unusable, why);
    let lost = |error: hyper::Error| Fault::new(FaultKind::Lost, error);

    let uri = std::mem::take(request.uri_mut()).into_parts();
    let address = uri.authority.ok_or(unusable("no host"))?.to_string();
    *request.uri_mut() = uri.path_and_query.ok_or(unusable("no path"))?.into();
    request.headers_mut().insert("host", address.parse().map_err(|_| unusable("a bad host"))?);

    let socket = TcpStream::connect(address).await;
    let socket = FuturesIo::new(socket.map_err(|error| Fault::new(FaultKind::NotSent, error))?);
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(socket).await.map_err(lost)?;
    let _connection = smol::spawn(connection);
    let reply = sender.send_request(request.map(Full::<Bytes>::from)).await;
    let (head, body) = reply.map_err(lost)?.into_parts();
    Ok(http::Response::from_parts(head, body.collect().await.map_err(lost)?.to_bytes()))
}

fn main() -> Result<()> {
    let sandbox =
        Sandbox::builder().slots(3).fault("https://shop.example/2", Reply::new(502)).start()?;
    let client = ScrapeDo::new(SansIo, sandbox.settings())?;

    // All eight are spawned, and the core lets three send at once.
    let urls = (0..8).map(|number| format!("https://shop.example/{number}"));
    let calls = client.scrape_all(urls, 3);
    let tasks: Vec<_> = calls.map(|(_, call)| smol::spawn(run(Host::default(), call))).collect();
    for task in tasks {
        println!("{:?}", smol::block_on(task)?);
    }

    let books = sandbox.books();
    assert_eq!((books.requests, books.credits_spent), (9, 8)); // The 502 was retried, and was free.
    Ok(())
}
