//! What passes between `send` and the connection, around ureq.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use fastrand::Rng;
use sdo_host::{Deadline, Stops, connect_limit};
use sdo_proto::Request;
use sdo_proto::http::response::Parts;
use sdo_proto::machine::{Fault, Timeout};
use ureq::unversioned::transport::NextTimeout;
use url::Url;

use super::{head, veil};

thread_local! {
    /// ureq does all up to the reply's head on the caller's thread.
    static CURRENT: RefCell<Option<Attempt>> = const { RefCell::new(None) };
}

pub(super) struct Attempt {
    /// The guard takes it just before the first byte goes out.
    pub(super) unsent: Option<Outgoing>,
    pub(super) connect_by: Instant,
    pub(super) head: Option<Parts>,
    pub(super) veil: Option<Rng>,
}

pub(super) struct Outgoing {
    pub(super) head: Vec<u8>,
    pub(super) body: Vec<u8>,
    pub(super) deadline: Deadline,
    pub(super) stops: Stops,
}

impl Attempt {
    pub(super) fn new(mut request: Request, proxy: Option<&Url>, timeout: Timeout) -> Self {
        let start = Instant::now();
        let outgoing = Outgoing {
            head: head::write(&request, proxy),
            deadline: Deadline::new(&request, timeout, start),
            stops: request.extensions_mut().remove().unwrap_or_default(),
            body: request.into_body(),
        };
        let connect_by = start + connect_limit(timeout);
        Attempt { unsent: Some(outgoing), connect_by, head: None, veil: veil::key() }
    }

    /// Makes this the thread's attempt while `run` runs.
    pub(super) fn during<T>(self, run: impl FnOnce() -> T) -> (T, Self) {
        // A logger that scrapes would start an attempt inside another.
        let outer = CURRENT.replace(Some(self));
        let outcome = run();
        (outcome, CURRENT.replace(outer).expect("nothing else takes the attempt"))
    }

    pub(super) fn with_current<T>(read: impl FnOnce(&mut Attempt) -> T) -> Option<T> {
        CURRENT.with_borrow_mut(|current| current.as_mut().map(read))
    }

    pub(super) fn time_to_connect() -> NextTimeout {
        let by = Attempt::with_current(|attempt| attempt.connect_by).unwrap_or_else(Instant::now);
        let after = by.saturating_duration_since(Instant::now()).into();
        NextTimeout { after, reason: ureq::Timeout::Connect, ..NextTimeout::default() }
    }
}

/// The limit for one read or write. Changing a socket's timeout is a system call, so it is cut to
/// whole seconds. A read that times out is repeated for as long as the deadline allows.
pub(super) fn next_timeout(deadline: &mut Deadline) -> Result<NextTimeout, Fault> {
    let Some(left) = deadline.next_wait(Instant::now())? else { return Ok(NextTimeout::default()) };
    let steady = (left.as_secs() > 1).then(|| Duration::from_secs(left.as_secs()).into());
    Ok(NextTimeout {
        after: left.into(),
        per_read: steady,
        per_write: steady,
        ..Default::default()
    })
}
