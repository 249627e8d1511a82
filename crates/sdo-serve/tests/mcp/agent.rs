//! A running server, and a client that writes its own JSON-RPC.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use sdo_batch::{Engine, Halt};
use sdo_mock::{Sandbox, TOKEN};
use sdo_serve::{McpServer, McpSettings};
use sdo_ureq::{Blocking, ScrapeDo, Stop};
use serde_json::{Value, json};

pub(crate) const URL: &str = "https://shop.example/kettle";

pub(crate) struct Agent {
    pub(crate) stop: Stop,
    stream: BufReader<TcpStream>,
    server: JoinHandle<io::Result<Option<Halt>>>,
    calls: u64,
}

/// A tool's result.
#[derive(Debug)]
pub(crate) struct Told(pub(crate) Value);

pub(crate) fn client(sandbox: &Sandbox) -> ScrapeDo<Blocking> {
    ScrapeDo::new(Blocking::new(), sandbox.settings().retries(0)).unwrap()
}

impl Agent {
    pub(crate) fn new(sandbox: &Sandbox, cap: u64, store: Option<&Path>) -> Self {
        let (client, stop) = (client(sandbox), Stop::new());
        let engine = Engine::new(&client).max_age(Some(Duration::from_secs(3600)));
        let mut settings = McpSettings::default();
        (settings.max_credits, settings.jobs) = (Some(cap), Some(client));
        settings.store = store.map(Path::to_owned);
        let server = McpServer::open(&engine, settings, &stop).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let theirs = listener.accept().unwrap().0;
        theirs.set_nonblocking(true).unwrap();
        let server = thread::spawn(move || {
            let sockets = tokio::runtime::Runtime::new()?;
            let theirs = sockets.block_on(async { tokio::net::TcpStream::from_std(theirs) })?;
            let (input, output) = theirs.into_split();
            server.serve(input, output)
        });
        let mut agent = Agent { stop, stream: BufReader::new(stream), server, calls: 0 };
        let hello = json!({
            "protocolVersion": "2024-11-05",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"},
        });
        assert_eq!(agent.ask("initialize", hello)["protocolVersion"], "2024-11-05");
        agent.notify("notifications/initialized", json!({}));
        agent
    }

    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Told {
        Told(self.ask("tools/call", json!({"name": tool, "arguments": arguments})))
    }

    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        loop {
            let mut line = String::new();
            self.stream.read_line(&mut line).unwrap();
            assert!(!line.contains(TOKEN), "{line}");
            let mut message: Value = serde_json::from_str(&line).unwrap();
            if message["id"] == id {
                return message["result"].take();
            }
        }
    }

    /// Gives the request's id, and does not wait for its answer.
    pub(crate) fn send(&mut self, method: &str, params: Value) -> u64 {
        self.calls += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params}));
        self.calls
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Closes the server's input, unless it has been told to stop, and waits for its end.
    pub(crate) fn leave(self) {
        if !self.stop.is_stopped() {
            self.stream.get_ref().shutdown(Shutdown::Write).unwrap();
        }
        assert!(self.server.join().unwrap().unwrap().is_none());
    }

    fn write(&mut self, message: Value) {
        self.stream.get_mut().write_all(format!("{message}\n").as_bytes()).unwrap();
    }
}

impl Told {
    pub(crate) fn is_error(&self) -> bool {
        self.0["isError"] == true
    }

    pub(crate) fn fact(&self, name: &str) -> &str {
        let found = self.item(0).lines().find_map(|it| it.strip_prefix(name)?.strip_prefix(": "));
        found.unwrap_or_else(|| panic!("no {name} in {self:?}"))
    }

    /// What the call cost, and what is left.
    pub(crate) fn credits(&self) -> (u64, u64) {
        (self.fact("cost").parse().unwrap(), self.fact("credits left").parse().unwrap())
    }

    /// The text inside the fence, and what follows the fence.
    pub(crate) fn outside(&self) -> (&str, &str) {
        let (begin, rest) = self.item(1).split_once('\n').unwrap();
        rest.split_once(&format!("\n{}", begin.replace("BEGIN", "END"))).unwrap()
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(self.outside().0).unwrap()
    }

    pub(crate) fn item(&self, index: usize) -> &str {
        self.0["content"][index]["text"].as_str().unwrap_or_else(|| panic!("{self:?}"))
    }
}
