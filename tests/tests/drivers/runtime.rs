//! The async driver's dealings with Tokio.

use std::io::Write;
use std::sync::mpsc;
use std::time::Duration;

use futures_util::FutureExt;
use sdo_mock::{Reply, Sandbox, Server};
use sdo_reqwest::{Async, Network, ReqwestTransport, ScrapeDo};
use tokio::runtime::{Builder, Runtime};

use crate::support::{OK, TARGET, listen, read_head, settings};

fn current_thread() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

#[test]
fn outside_tokio_a_call_is_an_error_and_no_panic() {
    let client = ScrapeDo::new(Async::new(), settings("http://127.0.0.1:9")).unwrap();
    let error = client.scrape(TARGET).now_or_never().unwrap().unwrap_err();
    assert!(error.to_string().contains("inside a Tokio runtime"), "{error}");
    let (_, result) = client.scrape_all([TARGET], 2).next().now_or_never().unwrap().unwrap();
    assert_eq!(result.unwrap_err().to_string(), error.to_string());
}

#[test]
fn one_client_serves_runtimes_that_take_turns() {
    let sandbox = Sandbox::start().unwrap();
    let client = ScrapeDo::new(Async::new(), sandbox.settings()).unwrap();
    for runtime in [current_thread(), current_thread()].iter().cycle().take(6) {
        runtime.block_on(client.scrape(TARGET)).unwrap();
    }
    assert_eq!(sandbox.connections(), 2);
}

#[test]
fn a_connection_that_closed_while_the_caller_was_away_is_not_used() {
    let (close, should_close) = mpsc::channel();
    let ((closed, has_closed), should_close) =
        (mpsc::channel(), std::sync::Mutex::new(should_close));
    let address = listen(move |mut stream| {
        read_head(&mut stream);
        stream.write_all(OK.as_bytes()).unwrap();
        let () = should_close.lock().unwrap().recv().unwrap();
        drop(stream);
        closed.send(()).unwrap();
    });
    let client = ScrapeDo::new(Async::new(), settings(&format!("http://{address}"))).unwrap();
    let (runtime, blocking) = (current_thread(), client.with_driver(sdo_ureq::Blocking::new()));
    let close_idle = || {
        close.send(()).unwrap();
        has_closed.recv().unwrap();
        std::thread::sleep(Duration::from_millis(5));
    };
    for _ in 0..5 {
        runtime.block_on(client.scrape(TARGET)).unwrap();
        close_idle();
        blocking.scrape(TARGET).unwrap();
        close_idle();
    }
}

#[test]
fn a_users_builder_options_apply_but_cannot_bring_redirects_back() {
    let server = Server::start(|request| {
        Reply::new(302).header("Location", "/elsewhere").body(request.headers()["host"].as_bytes())
    });
    let address = server.as_ref().unwrap().address();
    let transport = ReqwestTransport::new(&Network::new().no_proxy()).configure(move |builder| {
        builder.resolve("gateway.localhost", address).redirect(Default::default())
    });
    let origin = format!("gateway.localhost:{}", address.port());
    let settings = settings(&format!("http://{origin}")).allow_insecure_http();
    let client = ScrapeDo::new(Async::new().with_transport(transport), settings).unwrap();
    let page = current_thread().block_on(client.scrape(TARGET)).unwrap();
    assert_eq!((page.status().as_u16(), &*page.text()), (302, &*origin));
}

#[test]
fn a_page_too_large_to_decode_inline_comes_whole() {
    let body = "<p>kettle</p>".repeat(400_000);
    let pages = [Reply::html(&body).gzip(), Reply::html(&body).brotli()];
    for page in pages {
        let server = Server::start(move |_| page.clone()).unwrap();
        let client = ScrapeDo::new(Async::new(), settings(&server.url())).unwrap();
        assert!(current_thread().block_on(client.scrape(TARGET)).unwrap().text() == body);
    }
}
