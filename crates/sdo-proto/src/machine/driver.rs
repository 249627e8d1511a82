//! What makes one client blocking, async or hand-stepped.

use crate::machine::batch::Batch;
use crate::machine::call::Call;
use crate::machine::pager::Pager;

/// Decides what a client's methods return. A driver moves bytes and time, and knows no service.
///
/// | | `sdo_ureq::Blocking` | `sdo_reqwest::Async` | [`SansIo`] |
/// | --- | --- | --- | --- |
/// | `Reply<T>` | `Result<T>` | a future | [`Call<T>`] |
/// | `Items<T>` | an iterator | a stream | [`Pager<T>`] |
/// | `Batch<I, T>` | an iterator | a stream | an iterator of calls |
/// | `Download` | into a file or `Write` | into a file or `AsyncWrite` | [`Call<u64>`] |
#[diagnostic::on_unimplemented(
    note = "pass a driver: `sdo_ureq::Blocking::new()`, `sdo_reqwest::Async::new()` or `sdo_proto::SansIo`"
)]
pub trait Driver: Clone {
    /// One value.
    type Reply<T: Send + 'static>;
    /// A lazy list of `Result<T>`.
    type Items<T: Send + 'static>;
    /// Each call's index and `Result<T>`, in the order in which they finish.
    type Batch<I: Iterator<Item = Call<T>>, T: Send + 'static>;
    /// A body that goes to a sink, and then gives its length.
    type Download;

    /// Runs one call.
    fn run<T: Send + 'static>(&self, call: Call<T>) -> Self::Reply<T>;

    /// Reads a lazy list.
    fn items<T: Send + 'static>(&self, pager: Pager<T>) -> Self::Items<T>;

    /// Runs many calls, a few at a time.
    fn batch<I: Iterator<Item = Call<T>>, T: Send + 'static>(
        &self,
        batch: Batch<I>,
    ) -> Self::Batch<I, T>;

    /// Runs a call that streams a body.
    fn download(&self, call: Call<u64>) -> Self::Download;

    /// An environment variable.
    fn var(&self, name: &str) -> Option<String>;
}

/// The driver that does nothing: methods return the [`Call`] itself. It sees no environment.
#[derive(Debug, Clone, Copy, Default)]
pub struct SansIo;

impl Driver for SansIo {
    type Reply<T: Send + 'static> = Call<T>;
    type Items<T: Send + 'static> = Pager<T>;
    type Batch<I: Iterator<Item = Call<T>>, T: Send + 'static> = Batch<I>;
    type Download = Call<u64>;

    fn run<T: Send + 'static>(&self, call: Call<T>) -> Call<T> {
        call
    }

    fn items<T: Send + 'static>(&self, pager: Pager<T>) -> Pager<T> {
        pager
    }

    fn batch<I: Iterator<Item = Call<T>>, T: Send + 'static>(&self, batch: Batch<I>) -> Batch<I> {
        batch
    }

    fn download(&self, call: Call<u64>) -> Call<u64> {
        call
    }

    fn var(&self, _name: &str) -> Option<String> {
        None
    }
}
