//! A user with an empty home, and a gateway that records what it is asked.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use sdo_mock::{Reply, Server, TOKEN};
use sdo_ureq::Request;
use sdo_ureq::service::parse_target;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const URL: &str = "https://shop.example/kettle";

pub(crate) struct User {
    home: TempDir,
    variables: BTreeMap<&'static str, String>,
}

#[derive(Debug)]
pub(crate) struct Ran {
    code: Option<i32>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl User {
    pub(crate) fn new() -> Self {
        User { home: TempDir::new().unwrap(), variables: BTreeMap::new() }
    }

    pub(crate) fn of(gateway: &str) -> Self {
        let user = User::new().with("SDO_TOKEN", TOKEN);
        user.with("SDO_BASE_URL", gateway).with("SDO_ASYNC_BASE_URL", gateway)
    }

    pub(crate) fn with(mut self, name: &'static str, value: &str) -> Self {
        self.variables.insert(name, value.to_owned());
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Ran {
        self.pipe(b"", arguments)
    }

    pub(crate) fn spawn(&self, arguments: &[&str]) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sdo"));
        command.args(arguments).current_dir(&self.home).env_clear();
        command.envs(["HOME", "TMPDIR"].map(|name| (name, self.home.path()))).envs(&self.variables);
        // Windows needs it for sockets.
        command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().unwrap()
    }

    /// Whatever else a test checks, no run may print the token.
    pub(crate) fn pipe(&self, stdin: &[u8], arguments: &[&str]) -> Ran {
        let mut child = self.spawn(arguments);
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it).into_owned());
        assert!(!out.contains(TOKEN) && !err.contains(TOKEN), "{out}\n{err}");
        Ran { code: output.status.code(), bytes: output.stdout, out, err }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.err);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        assert!(self.err.contains(words), "{words:?} is not in {:?}", self.err);
        self
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// Gives every request the same reply.
pub(crate) struct Gateway {
    server: Server,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Gateway {
    pub(crate) fn answering(reply: Reply) -> Self {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let record = seen.clone();
        let server = Server::start(move |request| {
            record.lock().unwrap().push(request);
            reply.clone()
        });
        Gateway { server: server.unwrap(), seen }
    }

    pub(crate) fn url(&self) -> String {
        self.server.url()
    }

    pub(crate) fn user(&self) -> User {
        User::of(&self.url())
    }

    /// The requests since the last look.
    pub(crate) fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }

    #[track_caller]
    pub(crate) fn request(&self) -> Request {
        let [request] = self.requests().try_into().unwrap();
        request
    }
}

/// The decoded pairs, sorted.
pub(crate) fn query(request: &Request) -> Vec<String> {
    let url = parse_target(&format!("http://host/?{}", request.uri().query().unwrap_or_default()));
    let mut pairs: Vec<_> =
        url.unwrap().query_pairs().map(|(key, value)| format!("{key}={value}")).collect();
    pairs.sort();
    pairs
}

/// What [`query`] gives for these pairs, which spaces separate.
pub(crate) fn pairs(text: &str) -> Vec<&str> {
    let mut pairs = words(text);
    pairs.sort();
    pairs
}

pub(crate) fn words(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}
