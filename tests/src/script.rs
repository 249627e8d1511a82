//! The scripted server, and the tap through which each request leaves for it.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sdo_mock::{FakeClock, Reply};
use sdo_proto::Request;
use sdo_proto::http::Response;
use sdo_proto::machine::{Fault, FaultKind, Timeout};
use sdo_reqwest::BoxFuture;
use socket2::{Domain, Socket, Type};

use crate::Checked;

/// A port that is ours and does not listen, so that a connection to it is really refused.
static CLOSED_PORT: LazyLock<(Socket, SocketAddr)> = LazyLock::new(|| {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).expect("a socket");
    socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into()).expect("a free port");
    let address = socket.local_addr().ok().and_then(|address| address.as_socket());
    (socket, address.expect("an IP address"))
});

#[derive(Default)]
pub(crate) struct Script {
    pub(crate) clock: FakeClock,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    origin: String,
    replies: VecDeque<Reply>,
    last_departure: Duration,
    trace: Trace,
    breach: Option<String>,
}

/// What a call did on the wire.
#[derive(Default)]
pub(crate) struct Trace {
    /// As the server saw them.
    pub(crate) requests: Vec<Request>,
    /// The time paused before each attempt, and then after the last.
    pub(crate) gaps: Vec<Duration>,
    pub(crate) first_timeout: Option<Timeout>,
}

impl Script {
    pub(crate) fn load(&self, origin: String, replies: Vec<Reply>) {
        let mut state = self.lock();
        (state.origin, state.replies) = (origin, replies.into());
    }

    /// Notes an attempt, and tells whether its connection is to be refused. One that is aimed at
    /// anything but the scripted server does not leave.
    pub(crate) fn depart(&self, request: &Request, timeout: Timeout) -> Result<bool, Fault> {
        let mut state = self.lock();
        state.note_gap(self.clock.elapsed());
        state.trace.first_timeout.get_or_insert(timeout);
        let uri = request.uri();
        let authority = uri.authority().map_or("", |authority| authority.as_str());
        let origin = format!("{}://{authority}", uri.scheme_str().unwrap_or_default());
        if origin != state.origin {
            state.breach = Some(format!("a request was aimed at {origin}"));
            return Err(FaultKind::Unusable.into());
        }
        let is_refused = state.replies.front() == Some(&Reply::refuse());
        Ok(is_refused && state.replies.pop_front().is_some())
    }

    pub(crate) fn answer(&self, request: Request) -> Reply {
        let mut state = self.lock();
        state.trace.requests.push(request);
        state.replies.pop_front().unwrap_or_else(|| {
            state.breach = Some("a request came after the last reply".to_owned());
            Reply::new(400)
        })
    }

    pub(crate) fn finish(&self) -> Checked<Trace> {
        let mut state = std::mem::take(&mut *self.lock());
        state.note_gap(self.clock.elapsed());
        state.breach.map_or(Ok(state.trace), Err)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn note_gap(&mut self, now: Duration) {
        self.trace.gaps.push(now - std::mem::replace(&mut self.last_departure, now));
    }
}

/// A real transport, whose requests pass the script on their way out.
pub(crate) struct Tap<T>(pub(crate) Arc<Script>, pub(crate) T);

impl<T> Tap<T> {
    fn route(&self, mut request: Request, timeout: Timeout) -> Result<Request, Fault> {
        if self.0.depart(&request, timeout)? {
            let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
            let uri = format!("http://{}{path}", CLOSED_PORT.1).parse();
            *request.uri_mut() = uri.map_err(|why| Fault::new(FaultKind::Unusable, why))?;
        }
        Ok(request)
    }
}

impl<T: sdo_ureq::Transport> sdo_ureq::Transport for Tap<T> {
    fn send(&self, request: Request, timeout: Timeout) -> Result<Response<sdo_ureq::Body>, Fault> {
        self.1.send(self.route(request, timeout)?, timeout)
    }
}

impl<T: sdo_reqwest::Transport> sdo_reqwest::Transport for Tap<T> {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response<sdo_reqwest::Body>, Fault>> {
        let timeout = *request.extensions().get().expect("the driver states the timeout");
        Box::pin(async move { self.1.send(self.route(request, timeout)?).await })
    }
}
