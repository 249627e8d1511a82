//! A failure below HTTP, as a transport reports it.

use std::fmt::Display;
use std::io;

use http::Uri;

use crate::machine::time::Timeout;
use crate::{Error, ErrorKind};

/// Why an attempt got no whole reply.
///
/// It keeps text and not the HTTP stack's error, because those quote the URL and so the token.
/// The text is redacted before a caller sees it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{text}")]
pub struct Fault {
    kind: FaultKind,
    text: String,
}

/// The kinds of [`Fault`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// The name lookup, connection, proxy or TLS failed. Report it only when it is certain that
    /// no byte of the request went out, since the request may then be sent again.
    NotSent,
    /// As [`NotSent`](FaultKind::NotSent), because time ran out.
    ConnectTimeout,
    /// The connection broke after the request may have gone out. When in doubt, report this.
    Lost,
    /// Time ran out after the request may have gone out.
    Timeout,
    /// The caller cancelled after the request may have gone out.
    Cancelled,
    /// The caller cancelled before the request went out.
    Withheld,
    /// The transport cannot ever send this request, so that retrying is useless.
    Unusable,
    /// A download's writer failed.
    Sink,
}

impl FaultKind {
    /// Whether the server may have seen the request.
    pub fn may_have_sent(self) -> bool {
        use FaultKind::{ConnectTimeout, NotSent, Unusable, Withheld};
        !matches!(self, NotSent | ConnectTimeout | Withheld | Unusable)
    }

    /// Whether the network is to blame. No other fault is ever retried.
    pub(crate) fn is_network(self) -> bool {
        use FaultKind::{ConnectTimeout, Lost, NotSent, Timeout};
        matches!(self, NotSent | ConnectTimeout | Lost | Timeout)
    }
}

impl Fault {
    /// A fault that shows `cause`.
    pub fn new(kind: FaultKind, cause: impl Display) -> Self {
        Fault { kind, text: cause.to_string() }
    }

    /// Which kind it is.
    pub fn kind(&self) -> FaultKind {
        self.kind
    }

    pub(crate) fn into_error(self, target: &Uri, timeout: Timeout) -> Error {
        let port = target.port().map(|port| format!(":{port}")).unwrap_or_default();
        let host = target.host().unwrap_or_default().to_owned() + &port;
        let Fault { kind, text } = self;
        let limit = match timeout {
            Timeout::Total(limit) => format!("the deadline of {limit:?}"),
            Timeout::Idle(limit) => format!("the limit of {limit:?} without progress"),
            Timeout::Never => "the connection's own limit".to_owned(),
        };
        match kind {
            FaultKind::NotSent => {
                Error::new(ErrorKind::Transport, format!("cannot connect to {host}: {text}"))
            }
            FaultKind::Lost => Error::new(ErrorKind::Transport, format!("connection lost: {text}")),
            FaultKind::Unusable => Error::new(ErrorKind::Transport, text),
            FaultKind::ConnectTimeout => Error::new(
                ErrorKind::Timeout,
                format!("timed out connecting to {host}, under {limit}"),
            ),
            FaultKind::Timeout => Error::new(ErrorKind::Timeout, format!("timed out at {limit}")),
            FaultKind::Cancelled | FaultKind::Withheld => Error::new(ErrorKind::Cancelled, text),
            FaultKind::Sink => {
                Error::new(ErrorKind::Io, format!("cannot write the download: {text}"))
            }
        }
    }
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Self {
        let text = match kind {
            FaultKind::NotSent => "connection refused",
            FaultKind::ConnectTimeout | FaultKind::Timeout => "timed out",
            FaultKind::Lost => "closed by the other side",
            FaultKind::Cancelled | FaultKind::Withheld => "cancelled",
            FaultKind::Unusable => "the transport cannot send this request",
            FaultKind::Sink => "the writer failed",
        };
        Fault::new(kind, text)
    }
}

/// A failed read or write, which is never proof that nothing was sent.
impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Fault>() {
            Ok(fault) => fault,
            Err(error)
                if matches!(error.kind(), io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock) =>
            {
                Fault::new(FaultKind::Timeout, error)
            }
            Err(error) => Fault::new(FaultKind::Lost, error),
        }
    }
}
