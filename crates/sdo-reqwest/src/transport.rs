//! The seam for another HTTP stack.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use sdo_proto::machine::Fault;
use sdo_proto::{Request, http};

/// A reply's body, as it comes off the wire.
pub type Body = BoxStream<'static, Result<Bytes, Fault>>;

/// An HTTP stack, for [`Async::with_transport`](crate::Async::with_transport).
///
/// ```
/// use futures_util::{StreamExt, stream};
/// use sdo_reqwest::machine::Fault;
/// use sdo_reqwest::{Async, Body, BoxFuture, Direct, Request, Settings, Transport, http};
///
/// struct Canned;
///
/// impl Transport for Canned {
///     fn send(&self, _: Request) -> BoxFuture<'_, Result<http::Response<Body>, Fault>> {
///         Box::pin(async { Ok(http::Response::new(stream::iter([Ok("hello".into())]).boxed())) })
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> sdo_reqwest::Result<()> {
/// let client = Direct::new(Async::new().with_transport(Canned), Settings::new())?;
/// assert_eq!(client.scrape("https://example.com").await?.text(), "hello");
/// # Ok(())
/// # }
/// ```
pub trait Transport: Send + Sync + 'static {
    /// Sends the request once, and is ready when the head has arrived. The driver enforces the
    /// [`Timeout`](sdo_proto::machine::Timeout), which is also in the request's extensions.
    ///
    /// It must not follow redirects, retry, decompress, keep cookies or log the request, which
    /// holds the credential. It reports [`NotSent`](sdo_proto::machine::FaultKind::NotSent) only
    /// when certain, since such a request is sent again.
    fn send(&self, request: Request) -> BoxFuture<'_, Result<http::Response<Body>, Fault>>;
}

impl<T: Transport + ?Sized> Transport for Arc<T> {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<http::Response<Body>, Fault>> {
        (**self).send(request)
    }
}

#[cfg(feature = "reqwest")]
pub(crate) fn built_in() -> impl Transport {
    crate::ReqwestTransport::new(&crate::Network::new())
}

#[cfg(not(feature = "reqwest"))]
pub(crate) fn built_in() -> impl Transport {
    struct Missing;

    impl Transport for Missing {
        fn send(&self, _: Request) -> BoxFuture<'_, Result<http::Response<Body>, Fault>> {
            let text = "no HTTP stack: turn on the `reqwest` feature, or call `with_transport`";
            Box::pin(async move { Err(Fault::new(sdo_proto::machine::FaultKind::Unusable, text)) })
        }
    }
    Missing
}
