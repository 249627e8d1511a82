//! A request's body, which reports its progress when the timeout is an idle one.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::{Frame, SizeHint};

use crate::watchdog::Progress;

const PIECE: usize = 64 << 10;

pub(super) fn body(bytes: Vec<u8>, progress: Option<Progress>) -> reqwest::Body {
    match progress {
        Some(progress) if bytes.len() > PIECE => {
            reqwest::Body::wrap(Pieces { rest: bytes.into(), progress })
        }
        _ => bytes.into(),
    }
}

/// hyper asks for the next piece only when the socket has taken earlier ones.
struct Pieces {
    rest: Bytes,
    progress: Progress,
}

impl http_body::Body for Pieces {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.progress.note();
        let length = self.rest.len().min(PIECE);
        Poll::Ready((length > 0).then(|| Ok(Frame::data(self.rest.split_to(length)))))
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.rest.len() as u64)
    }
}
