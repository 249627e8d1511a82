//! A transport that answers from memory.

#[cfg(feature = "reqwest")]
mod asynchronous;
#[cfg(feature = "ureq")]
mod blocking;
mod recording;

use std::collections::VecDeque;
use std::ops::Deref;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use http::Response;
use sdo_proto::Request;
use sdo_proto::machine::{Fault, FaultKind};

pub use self::recording::{Recorder, Recording};

use self::recording::{Asked, Replay};
use crate::params::Params;
use crate::{FakeClock, Played, Reply, TOKEN, lock};

/// A transport that opens no connection: it answers from a script, a function or a recording,
/// and keeps the requests. Clones share everything.
///
/// A request that it has no answer for fails its call with an error that says so, and is not
/// retried.
#[derive(Clone)]
pub struct Mock(Arc<Shared>);

struct Shared {
    source: Source,
    requests: Mutex<Vec<Sent>>,
    clock: FakeClock,
}

enum Source {
    Script(Mutex<VecDeque<Reply>>),
    Function(Box<dyn Fn(&Sent) -> Reply + Send + Sync>),
    Replay(Mutex<Replay>),
}

impl Mock {
    /// Plays `replies` in order, one for each attempt.
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        Mock::of(Source::Script(Mutex::new(replies.into_iter().collect())))
    }

    /// Asks `answer` for each reply. It suits batches, whose requests come in any order.
    pub fn answering(answer: impl Fn(&Sent) -> Reply + Send + Sync + 'static) -> Self {
        Mock::of(Source::Function(Box::new(answer)))
    }

    /// Plays the file that a [`Recorder`] wrote.
    ///
    /// A request is known by its method, URL and body, whatever its headers and credentials.
    /// Each recorded reply is played once, and those for one request in their order.
    pub fn replay(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Mock::of(Source::Replay(Mutex::new(Replay::read(path.as_ref())?))))
    }

    /// Every attempt so far, in order.
    pub fn requests(&self) -> Vec<Sent> {
        lock(&self.0.requests).clone()
    }

    /// How many replies of the script or the recording have not been played.
    pub fn unplayed(&self) -> usize {
        match &self.0.source {
            Source::Script(replies) => lock(replies).len(),
            Source::Function(_) => 0,
            Source::Replay(replay) => lock(replay).unplayed(),
        }
    }

    /// The clock of the drivers that it makes.
    pub fn clock(&self) -> FakeClock {
        self.0.clock.clone()
    }

    fn of(source: Source) -> Self {
        Mock(Arc::new(Shared { source, requests: Mutex::default(), clock: FakeClock::new() }))
    }

    fn play(&self, request: Request) -> Result<Response<Played>, Fault> {
        let sent = Sent(Arc::new(request));
        lock(&self.0.requests).push(sent.clone());
        let reply = match &self.0.source {
            Source::Script(replies) => lock(replies)
                .pop_front()
                .ok_or_else(|| format!("the mock has no reply left for {sent:?}")),
            Source::Function(answer) => Ok(answer(&sent)),
            Source::Replay(replay) => lock(replay).next(&sent),
        };
        reply.map_err(|why| Fault::new(FaultKind::Unusable, why))?.play(sent.method())
    }
}

impl fmt::Debug for Mock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mock").field("unplayed", &self.unplayed()).finish_non_exhaustive()
    }
}

/// The environment of a mock's drivers, so that a test never picks up a real credential.
fn variable(name: &str) -> Option<String> {
    ["SDO_TOKEN", "ZENROWS_API_KEY", "GOFETCH_API_KEY"].contains(&name).then(|| TOKEN.to_owned())
}

/// A request that a [`Mock`] was given. It derefs to the `http::Request`, and prints without its
/// credentials.
#[derive(Clone)]
pub struct Sent(Arc<Request>);

impl Sent {
    /// A query parameter, decoded. As at the gateways, names match in any case and the first counts.
    pub fn param(&self, name: &str) -> Option<String> {
        Params::of(self).get(name).map(str::to_owned)
    }

    /// The page that is wanted: the `url` that a service is asked for, or a direct fetch's own.
    pub fn target(&self) -> String {
        let is_for_service = self.param("token").or(self.param("apikey")).is_some();
        self.param("url").filter(|_| is_for_service).unwrap_or_else(|| self.uri().to_string())
    }
}

impl Deref for Sent {
    type Target = Request;

    fn deref(&self) -> &Request {
        &self.0
    }
}

impl fmt::Debug for Sent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&Asked::of(self, &[]), f)
    }
}
