//! From options to the request.

mod pages;
mod routes;

use std::collections::BTreeMap;

use sdo_proto::machine::{Call, Step, Tick, Time};
use sdo_proto::{ErrorKind, Request, Settings};
use url::Url;

use crate::Input;
use crate::token::{Token, assert_hidden, unmarked};

/// Whatever could end a value or a segment, or start another.
const TRICKS: &[&str] = &[
    "a",
    "b-c",
    "7",
    "&",
    "=",
    "&token=x",
    "&url=",
    "#",
    "?",
    "/",
    "..",
    ".",
    "%2F",
    "%",
    "+",
    " ",
    "\r\nHost: b.example",
    "\0",
    "é",
    "\\",
    "\"",
    "@",
    ":",
    ";",
    "/ack/?",
];

/// Another parser gets back from each request just the values that were given. No text of the
/// user's adds a parameter, a header or a path segment, and a refusal never shows the token.
pub fn request(input: &mut Input<'_>) {
    let token = Token::new(input);
    let mut case = Case { input, token };
    let check = case.input.pick::<fn(&mut Case<'_, '_>)>(&[
        pages::scrape_do,
        pages::zenrows,
        pages::direct,
        routes::plugin,
        routes::job_path,
        routes::job_body,
        routes::gofetch,
    ]);
    check(&mut case);
}

struct Case<'a, 'b> {
    input: &'a mut Input<'b>,
    token: Token,
}

/// A request as a server would read it.
#[derive(Debug, Default, PartialEq, Eq)]
struct Seen {
    /// The URL up to its query.
    address: String,
    query: Vec<(String, String)>,
    /// Without the two that every request has, unless the user set them.
    headers: BTreeMap<String, String>,
    body: Vec<u8>,
}

impl Case<'_, '_> {
    fn settings(&self) -> Settings {
        Settings::new().token(&self.token.0)
    }

    /// Text that now and then has the token in it, as after a slip in pasting.
    fn text(&mut self) -> String {
        let text = unmarked(self.input.text(4, TRICKS));
        if self.input.one_in(16) { text + &self.token.0 } else { text }
    }

    /// `usual`, or now and then any text.
    fn or_text(&mut self, usual: &[&'static str]) -> String {
        if self.input.one_in(6) { self.text() } else { self.input.pick(usual).to_owned() }
    }

    fn headers(&mut self) -> BTreeMap<String, String> {
        let names = ["x-one", "cookie", "user-agent", "accept-encoding", "x-two", "host"];
        let count = self.input.pick(&[0, 0, 1, 2]);
        (0..count)
            .map(|_| {
                (self.or_text(&names).to_ascii_lowercase(), self.or_text(&["1", "a=b; c", ""]))
            })
            .collect()
    }

    /// The call's first request, unless it refuses its input.
    fn first<T>(&mut self, call: Call<T>) -> Option<Request> {
        match call.step(&Tick::new(Time::EPOCH, 0)) {
            Step::Send(request, ..) => return Some(request),
            Step::Done(Err(error)) => {
                assert!(matches!(error.kind(), ErrorKind::Config(_)), "{error:?}");
                assert_hidden(&error);
            }
            _ => panic!("neither a request nor a refusal"),
        }
        self.input.reach("refused");
        None
    }

    #[track_caller]
    fn check<T>(&mut self, state: &'static str, call: Call<T>, mut expected: Seen) {
        let Some(request) = self.first(call) else { return };
        let mut seen = Seen::of(&request);
        for own in ["user-agent", "accept-encoding"] {
            if !expected.headers.contains_key(own) {
                seen.headers.remove(own).expect(own);
            }
        }
        seen.query.sort();
        expected.query.sort();
        assert_eq!(seen, expected);
        self.input.reach(state);
    }
}

impl Seen {
    fn of(request: &Request) -> Self {
        let sent = request.uri().to_string();
        let url = Url::parse(&sent).expect(&sent);
        assert_eq!(url.as_str(), sent, "an HTTP stack would rewrite it");
        let text = |value: &[u8]| String::from_utf8_lossy(value).into_owned();
        let headers = request
            .headers()
            .iter()
            .map(|(name, value)| (name.to_string(), text(value.as_bytes())));
        let headers = BTreeMap::from_iter(headers);
        assert_eq!(headers.len(), request.headers().len(), "a header is repeated");
        Seen {
            address: url[..url::Position::AfterPath].to_owned(),
            query: url.query_pairs().into_owned().collect(),
            headers,
            body: request.body().clone(),
        }
    }

    fn at(address: impl Into<String>) -> Self {
        Seen { address: address.into(), ..Seen::default() }
    }

    fn pair(mut self, key: &str, value: &str) -> Self {
        self.query.push((key.to_owned(), value.to_owned()));
        self
    }

    fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.to_owned(), value.to_owned());
        self
    }
}
