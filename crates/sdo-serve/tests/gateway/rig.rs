//! A running gateway, and a caller that writes its own HTTP.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use sdo_batch::{Engine, FetcherStatus, Halt};
use sdo_mock::{Sandbox, SandboxBuilder, TOKEN};
use sdo_serve::{Gateway, GatewaySettings, Key};
use sdo_ureq::service::encode;
use sdo_ureq::{Blocking, ScrapeDo, Settings, Stop};
use sdo_zenrows::ZenRows;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const KEY: &str = "local_0123456789abcdef";
pub(crate) const URL: &str = "https://shop.example/kettle";

pub(crate) fn scrapedo(settings: Settings) -> Engine {
    Engine::new(&ScrapeDo::new(Blocking::new(), settings.retries(0)).unwrap())
}

pub(crate) fn zenrows(settings: Settings) -> Engine {
    Engine::new(&ZenRows::new(Blocking::new(), settings).unwrap())
}

/// A request's target in Scrape.do's dialect.
pub(crate) fn root(url: &str, more: &str) -> String {
    format!("/?token={KEY}&url={}{more}", encode(url))
}

/// The same in ZenRows'.
pub(crate) fn v1(url: &str, more: &str) -> String {
    format!("/v1/?apikey={KEY}&url={}{more}", encode(url))
}

pub(crate) struct Rig {
    pub(crate) address: SocketAddr,
    pub(crate) stop: Stop,
    pub(crate) folder: TempDir,
    pub(crate) at_start: FetcherStatus,
    server: Option<JoinHandle<Option<Halt>>>,
}

pub(crate) struct Answer {
    pub(crate) status: u16,
    head: String,
    pub(crate) body: String,
}

impl Rig {
    pub(crate) fn on(sandbox: SandboxBuilder) -> (Sandbox, Rig) {
        let sandbox = sandbox.start().unwrap();
        let rig = Rig::new(scrapedo(sandbox.settings()));
        (sandbox, rig)
    }

    pub(crate) fn new(engine: Engine) -> Self {
        Rig::with(engine, |_| {})
    }

    pub(crate) fn with(engine: Engine, change: impl FnOnce(&mut GatewaySettings)) -> Self {
        let (folder, stop) = (TempDir::new().unwrap(), Stop::new());
        let mut settings = GatewaySettings::new(Key::new(KEY).unwrap());
        change(&mut settings);
        let engine = engine.max_age(Some(Duration::from_secs(3600)));
        let gateway =
            Gateway::open(&engine, &folder.path().join("run.db"), settings, &stop).unwrap();
        let (address, at_start) = (gateway.address(), gateway.status());
        Rig { address, stop, folder, at_start, server: Some(thread::spawn(|| gateway.serve())) }
    }

    pub(crate) fn get(&self, target: &str) -> Answer {
        self.call("GET", target, &[], "")
    }

    pub(crate) fn call(&self, method: &str, target: &str, headers: &[&str], body: &str) -> Answer {
        let length = format!("Content-Length: {}", body.len());
        let mut stream = self.open(method, target, &[headers, &[&length]].concat());
        stream.write_all(body.as_bytes()).unwrap();
        Answer::read(stream)
    }

    /// Sends a request's head.
    pub(crate) fn open(&self, method: &str, target: &str, headers: &[&str]) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).unwrap();
        let lines: String = headers.iter().flat_map(|line| [line, "\r\n"]).collect();
        let head =
            format!("{method} {target} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n{lines}\r\n");
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    pub(crate) fn end(&mut self) {
        self.stop.stop();
        let halt = self.server.take().and_then(|server| server.join().unwrap());
        assert!(halt.is_none(), "{halt:?}");
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if !thread::panicking() {
            self.end();
        }
    }
}

impl Answer {
    /// Whatever else a test checks, no caller sees the token, and the length is that of the body.
    pub(crate) fn read(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        assert!(!text.contains(TOKEN), "{text}");
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        let answer =
            Answer { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() };
        assert_eq!(answer.header("content-length"), Some(&*body.len().to_string()));
        answer
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let mut lines = self.head.lines().filter_map(|line| line.split_once(": "));
        lines.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub(crate) fn cost(&self) -> u64 {
        assert_eq!(self.status, 200, "{}", self.body);
        let cost = self.header("scrape.do-request-cost").or(self.header("x-request-credits"));
        cost.unwrap().parse().unwrap()
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}
