//! The seam for another HTTP stack.

use std::io::Read;
use std::sync::Arc;

use sdo_proto::machine::{Fault, Timeout};
use sdo_proto::{Request, http};

/// A reply's body, as it comes off the wire. A read that fails may wrap a [`Fault`].
pub type Body = Box<dyn Read + Send>;

/// An HTTP stack, for [`Blocking::with_transport`](crate::Blocking::with_transport).
///
/// ```
/// use sdo_ureq::machine::{Fault, Timeout};
/// use sdo_ureq::{Blocking, Body, Direct, Request, Settings, Transport, http};
///
/// struct Canned;
///
/// impl Transport for Canned {
///     fn send(&self, _: Request, _: Timeout) -> Result<http::Response<Body>, Fault> {
///         Ok(http::Response::new(Box::new("hello".as_bytes())))
///     }
/// }
///
/// let client = Direct::new(Blocking::new().with_transport(Canned), Settings::new())?;
/// assert_eq!(client.scrape("https://example.com")?.text(), "hello");
/// # Ok::<(), sdo_ureq::Error>(())
/// ```
pub trait Transport: Send + Sync + 'static {
    /// Sends the request once, keeps to the timeout, and returns when the head has arrived. A paid
    /// request has a [`BodyTimeout`](sdo_proto::machine::BodyTimeout) in its extensions, and
    /// `sdo_host::Deadline` keeps to both.
    ///
    /// It must not follow redirects, retry, decompress, keep cookies or log the request, which
    /// holds the credential. It reports [`NotSent`](sdo_proto::machine::FaultKind::NotSent) only
    /// when certain, since such a request is sent again.
    fn send(&self, request: Request, timeout: Timeout) -> Result<http::Response<Body>, Fault>;
}

impl<T: Transport + ?Sized> Transport for Arc<T> {
    fn send(&self, request: Request, timeout: Timeout) -> Result<http::Response<Body>, Fault> {
        (**self).send(request, timeout)
    }
}

#[cfg(feature = "ureq")]
pub(crate) fn built_in() -> impl Transport {
    crate::UreqTransport::new(&crate::Network::new())
}

#[cfg(not(feature = "ureq"))]
pub(crate) fn built_in() -> impl Transport {
    struct Missing;

    impl Transport for Missing {
        fn send(&self, _: Request, _: Timeout) -> Result<http::Response<Body>, Fault> {
            let text = "no HTTP stack: turn on the `ureq` feature, or call `with_transport`";
            Err(Fault::new(sdo_proto::machine::FaultKind::Unusable, text))
        }
    }
    Missing
}
