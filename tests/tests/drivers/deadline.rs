//! A deadline does not throw away a page that is paid for.

use std::io::Write;
use std::thread;
use std::time::Duration;

use sdo_proto::{Billing, Direct, ErrorKind, SansIo};

use crate::support::{TARGET, client, listen, on_both, read_head, settings};

const LIMIT: Duration = Duration::from_secs(2);

/// The origin of a server that takes longer than the limit over 50 bytes of a billed body.
fn trickling(length: usize) -> String {
    let address = listen(move |mut stream| {
        read_head(&mut stream);
        let head = "HTTP/1.1 200 OK\r\nScrape.do-Request-Cost: 5\r\nContent-Length:";
        stream.write_all(format!("{head} {length}\r\n\r\n").as_bytes()).unwrap();
        for _ in 0..50 {
            thread::sleep(LIMIT / 30);
            let _ = stream.write_all(b"x");
        }
        read_head(&mut stream);
    });
    format!("http://{address}")
}

#[test]
fn a_paid_body_may_outlast_the_deadline() {
    let client = client(settings(&trickling(50)).timeout(LIMIT));
    on_both(|driver| assert_eq!(driver.run(client.scrape(TARGET)).unwrap().bytes(), [b'x'; 50]));
}

#[test]
fn a_paid_body_that_stalls_times_out() {
    let client = client(settings(&trickling(51)).timeout(LIMIT));
    on_both(|driver| {
        let error = driver.run(client.scrape(TARGET)).unwrap_err();
        assert_eq!((error.kind(), error.billing()), (ErrorKind::Timeout, Billing::Yes(5)));
    });
}

#[test]
fn a_free_body_keeps_to_the_deadline() {
    let direct = Direct::new(SansIo, sdo_proto::Settings::new().timeout(LIMIT).retries(0)).unwrap();
    let url = trickling(50);
    on_both(|driver| {
        assert_eq!(driver.run(direct.scrape(&url)).unwrap_err().kind(), ErrorKind::Timeout);
    });
}

/// To a runtime, a task that blocks its only thread is the same as a suspended process.
#[test]
fn a_reply_that_waits_in_the_socket_is_read_after_the_deadline() {
    let (asked, mut has_asked) = tokio::sync::mpsc::unbounded_channel();
    let address = listen(move |mut stream| {
        read_head(&mut stream);
        asked.send(()).unwrap();
        thread::sleep(LIMIT / 10);
        stream.write_all(crate::support::OK.as_bytes()).unwrap();
    });
    let call = client(settings(&format!("http://{address}")).timeout(LIMIT)).scrape(TARGET);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.spawn(async move {
        has_asked.recv().await;
        thread::sleep(LIMIT + LIMIT / 2);
    });
    let reply = sdo_proto::Driver::run(&sdo_reqwest::Async::new(), call);
    assert_eq!(runtime.block_on(reply).unwrap().text(), "ok");
}
