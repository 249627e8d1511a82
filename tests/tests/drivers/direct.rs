use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use sdo_mock::{Reply, Server};
use sdo_proto::{Direct, Fetch, SansIo, Settings};

use crate::support::both;

#[test]
fn credentials_stay_with_their_origin() {
    let echo = |request: sdo_proto::Request| {
        let names = ["authorization", "cookie", "accept-language"];
        let seen = names.into_iter().filter(|name| request.headers().contains_key(*name));
        Reply::text(seen.collect::<Vec<_>>().join(" "))
    };
    let other = Server::start(echo).unwrap();
    let elsewhere = other.url();
    let home = Server::start(move |request| match request.uri().path() {
        "/near" => Reply::new(302).header("Location", "/echo"),
        "/far" => Reply::new(302).header("Location", &elsewhere),
        _ => echo(request),
    });
    let (home, client) = (home.unwrap(), Direct::new(SansIo, Settings::new()).unwrap());
    for driver in both() {
        let seen = |path| {
            let url = home.url().replace("://", "://user:secret@") + path;
            let fetch = Fetch::new(url).header("Cookie", "a=1").header("Accept-Language", "de");
            driver.run(client.scrape(fetch)).unwrap().text().into_owned()
        };
        assert_eq!(seen("/near"), "authorization cookie accept-language");
        assert_eq!(seen("/far"), "accept-language");
    }
}

/// Only lower bounds, which no slow machine can break: the nth request cannot arrive before n
/// intervals have passed.
#[test]
fn sixteen_threads_keep_one_interval_over_retries_and_redirects() {
    const INTERVAL: Duration = Duration::from_millis(5);
    for driver in both() {
        let (start, arrivals) = (Instant::now(), Arc::new(Mutex::new(Vec::new())));
        let noted = arrivals.clone();
        let server = Server::start(move |request| {
            let mut arrivals = noted.lock().unwrap();
            arrivals.push(start.elapsed());
            match request.uri().path() {
                _ if arrivals.len() == 1 => Reply::new(503),
                "/" => Reply::new(301).header("Location", "/moved"),
                _ => Reply::text("ok"),
            }
        });
        let settings = Settings::new().min_interval(INTERVAL).backoff(Duration::ZERO);
        let (server, client) = (server.unwrap(), Direct::new(SansIo, settings).unwrap());
        thread::scope(|scope| {
            for client in vec![client; 16] {
                let (driver, url) = (&driver, server.url());
                scope.spawn(move || driver.run(client.scrape(url)).unwrap());
            }
        });
        let arrivals = arrivals.lock().unwrap();
        assert_eq!(arrivals.len(), 33);
        assert!((0..).zip(&*arrivals).all(|(nth, at)| *at >= INTERVAL * nth), "{arrivals:?}");
    }
}
