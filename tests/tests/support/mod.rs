//! What the drivers' tests share: one face for both drivers, and servers made of bare sockets.
#![allow(dead_code)] // Each test program uses a part.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;
use std::{iter, thread};

use sdo_proto::machine::{Batch, Call};
use sdo_proto::{Driver, Page, Result, SansIo, ScrapeDo, Settings};
use sdo_reqwest::Async;
use sdo_ureq::{Blocking, Network, Stop};
use tokio::runtime::{Builder, Runtime};

pub(crate) const TOKEN: &str = "5ec2e7f00d5ec2e7f00d5ec2e7f00d5ec2e7f00d";
pub(crate) const TARGET: &str = "https://shop.example/kettle";
pub(crate) const OK: &str =
    "HTTP/1.1 200 OK\r\nScrape.do-Request-Cost: 1\r\nContent-Length: 2\r\n\r\nok";

#[derive(Clone)]
pub(crate) enum Either {
    Blocking(Blocking),
    Async(Async, Arc<Runtime>),
}

pub(crate) fn both() -> [Either; 2] {
    both_on(&Network::new().no_proxy())
}

/// Runs the test on both drivers at once, for one that mostly waits.
pub(crate) fn on_both(test: impl Fn(Either) + Sync) {
    thread::scope(|scope| both().map(|driver| scope.spawn(|| test(driver))).map(drop));
}

pub(crate) fn both_on(network: &Network) -> [Either; 2] {
    let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
    [
        Either::Blocking(Blocking::new().with_network(network.clone())),
        Either::Async(Async::new().with_network(network.clone()), runtime.into()),
    ]
}

impl Either {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Either::Blocking(_) => "ureq",
            Either::Async(..) => "reqwest",
        }
    }

    pub(crate) fn cancel_on(self, stop: &Stop) -> Self {
        match self {
            Either::Blocking(driver) => Either::Blocking(driver.cancel_on(stop)),
            Either::Async(driver, runtime) => Either::Async(driver.cancel_on(stop), runtime),
        }
    }

    pub(crate) fn drain_on(self, stop: &Stop) -> Self {
        match self {
            Either::Blocking(driver) => Either::Blocking(driver.drain_on(stop)),
            Either::Async(driver, runtime) => Either::Async(driver.drain_on(stop), runtime),
        }
    }

    pub(crate) fn run<T: Send + 'static>(&self, call: Call<T>) -> Result<T> {
        match self {
            Either::Blocking(driver) => driver.run(call),
            Either::Async(driver, runtime) => runtime.block_on(driver.run(call)),
        }
    }

    /// Scrapes [`TARGET`] through the gateway at `base_url`.
    pub(crate) fn scrape(&self, base_url: &str) -> Result<Page> {
        self.run(client(settings(base_url)).scrape(TARGET))
    }

    pub(crate) fn batch<'a, T: Send + 'static>(
        &'a self,
        batch: Batch<impl Iterator<Item = Call<T>> + 'a>,
    ) -> Box<dyn Iterator<Item = (usize, Result<T>)> + 'a> {
        match self {
            Either::Blocking(driver) => Box::new(driver.batch(batch)),
            Either::Async(driver, runtime) => {
                let mut results = driver.batch(batch);
                Box::new(iter::from_fn(move || runtime.block_on(results.next())))
            }
        }
    }

    pub(crate) fn download(&self, call: Call<u64>, sink: &mut [u8]) -> Result<u64> {
        let sink = std::io::Cursor::new(sink);
        match self {
            Either::Blocking(driver) => driver.download(call).to_writer(sink),
            Either::Async(driver, runtime) => {
                runtime.block_on(driver.download(call).to_writer(sink))
            }
        }
    }
}

pub(crate) fn settings(base_url: &str) -> Settings {
    Settings::new().token(TOKEN).base_url(base_url).async_base_url(base_url).backoff(Duration::ZERO)
}

pub(crate) fn client(settings: Settings) -> ScrapeDo<SansIo> {
    ScrapeDo::new(SansIo, settings).unwrap()
}

/// Runs `handler` on a thread for each connection, for as long as the test program lives.
pub(crate) fn listen(handler: impl Fn(TcpStream) + Send + Sync + 'static) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, handler) = (listener.local_addr().unwrap(), Arc::new(handler));
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let handler = handler.clone();
            thread::spawn(move || handler(stream));
        }
    });
    address
}

/// The origin of a server that answers one request on each connection with these bytes.
pub(crate) fn answering(reply: impl Into<Vec<u8>>) -> String {
    let reply = reply.into();
    let address = listen(move |mut stream| {
        read_head(&mut stream);
        let _ = stream.write_all(&reply);
    });
    format!("http://{address}")
}

/// A request's head, or none if the connection ends first.
pub(crate) fn read_head(stream: &mut impl Read) -> Option<String> {
    let (mut head, mut byte) = (Vec::new(), [0]);
    while !head.ends_with(b"\r\n\r\n") {
        stream.read_exact(&mut byte).ok()?;
        head.extend(byte);
    }
    Some(String::from_utf8(head).unwrap())
}

/// Waits for another thread's work. Only a hang reaches the limit.
pub(crate) fn eventually(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..60_000 {
        if holds() {
            return;
        }
        thread::sleep(Duration::from_millis(1));
    }
    panic!("never happened: {what}");
}
