use std::io::Write;
use std::sync::{Arc, Barrier, mpsc};
use std::thread;
use std::time::Duration;

use sdo_proto::machine::{Fault, Timeout};
use sdo_proto::{Billing, Driver, Error, ErrorKind, Request, http};
use sdo_ureq::{Blocking, Body, Event, Stop, Transport};

use crate::support::{
    OK, TARGET, answering, both, client, eventually, listen, read_head, settings,
};

/// With this deadline or pause, a test that is not cancelled hangs.
const NEVER: Duration = Duration::from_secs(86_400);

#[test]
fn cancelling_closes_a_request_that_is_unanswered_or_half_answered() {
    for start in ["", "HTTP/1.1 200 OK\r\n\r\nthe start"] {
        for driver in both() {
            let (stop, (closed, has_closed)) = (Stop::new(), mpsc::channel());
            let signal = stop.clone();
            let address = listen(move |mut stream| {
                read_head(&mut stream);
                stream.write_all(start.as_bytes()).unwrap();
                thread::sleep(Duration::from_millis(20));
                signal.stop();
                closed.send(read_head(&mut stream)).unwrap();
            });
            let client = client(settings(&format!("http://{address}")).timeout(NEVER));
            let driver = driver.cancel_on(&stop);
            let error = driver.run(client.scrape(TARGET)).unwrap_err();
            assert_eq!((error.kind(), error.billing()), (ErrorKind::Cancelled, Billing::Maybe));
            assert_eq!((has_closed.recv().unwrap(), client.limiter().in_flight()), (None, 0));
        }
    }
}

#[test]
fn cancelling_ends_a_pause_and_a_wait_for_the_interval() {
    let busy = "HTTP/1.1 502 Bad\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
    let paused = settings(&answering(busy)).backoff(NEVER).max_backoff(NEVER);
    for settings in [paused, settings(&answering(busy)).min_interval(NEVER)] {
        for driver in both() {
            let (stop, client) = (Stop::new(), client(settings.clone()));
            let (driver, call) = (driver.drain_on(&stop), client.scrape(TARGET));
            let waiting = thread::spawn(move || driver.run(call));
            thread::sleep(Duration::from_millis(50));
            stop.stop();
            let error = waiting.join().unwrap().unwrap_err();
            assert_eq!((error.kind(), error.billing()), (ErrorKind::Cancelled, Billing::No));
            assert_eq!(client.limiter().waiting(), 0);
        }
    }
}

#[test]
fn draining_keeps_the_page_in_flight_and_sends_no_other() {
    for driver in both() {
        let stop = Stop::new();
        let signal = stop.clone();
        let address = listen(move |mut stream| {
            read_head(&mut stream);
            signal.stop();
            stream.write_all(OK.as_bytes()).unwrap();
        });
        let (driver, origin) = (driver.drain_on(&stop), format!("http://{address}"));
        assert_eq!(driver.scrape(&origin).unwrap().text(), "ok");
        let error = driver.scrape(&origin).unwrap_err();
        assert_eq!((error.kind(), error.billing()), (ErrorKind::Cancelled, Billing::No));
    }
}

#[test]
fn cancelling_leaves_a_transport_that_does_not_return() {
    struct Stuck(Stop, Arc<Barrier>);

    impl Transport for Stuck {
        fn send(&self, _: Request, _: Timeout) -> Result<http::Response<Body>, Fault> {
            self.0.stop();
            self.1.wait();
            Ok(http::Response::new(Box::new(std::io::empty())))
        }
    }
    let (stop, release) = (Stop::new(), Arc::new(Barrier::new(2)));
    let driver = Blocking::new().with_transport(Stuck(stop.clone(), release.clone()));
    let call = client(settings("https://gateway.test")).scrape(TARGET);
    assert_eq!(driver.cancel_on(&stop).run(call).unwrap_err().kind(), ErrorKind::Cancelled);
    release.wait();
}

#[test]
fn a_dropped_future_frees_its_slot_and_counts_as_spent() {
    let (arrived, has_arrived) = mpsc::channel();
    let address = listen(move |mut stream| {
        arrived.send(read_head(&mut stream)).unwrap();
        read_head(&mut stream);
    });
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let client = client(settings(&format!("http://{address}")).timeout(NEVER));
    let task = runtime.spawn(client.with_driver(sdo_reqwest::Async::new()).scrape(TARGET));
    has_arrived.recv().unwrap();
    assert_eq!(client.limiter().in_flight(), 1);
    task.abort();
    eventually("the slot is free", || client.limiter().in_flight() == 0);
    assert_eq!(client.limiter().spent(), 1);
}

#[test]
fn a_watcher_sees_each_send_and_can_withhold_one() {
    let server = sdo_mock::Server::start(|_| sdo_mock::Reply::new(502)).unwrap();
    let client = client(settings(&server.url()).backoff(Duration::from_millis(1)));
    let mut events = Vec::new();
    let error = Blocking::new().run_watched(client.scrape(TARGET), |event| {
        events.push(event);
        if events.len() < 3 { Ok(()) } else { Err(Error::new(ErrorKind::Io, "the disk is full")) }
    });
    assert_eq!(
        events,
        [Event::Sending, Event::Waiting, Event::Sending].map(|event| event(Billing::No))
    );
    assert_eq!(error.unwrap_err().to_string(), "the disk is full");
    assert_eq!((client.limiter().in_flight(), client.limiter().spent()), (0, 0));
}
