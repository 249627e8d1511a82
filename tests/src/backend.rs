//! Any driver behind one blocking face, so that an op or a test is written once.

use std::sync::{Arc, LazyLock};
use std::{fmt, iter};

use sdo_proto::machine::{Batch, Call, Pager};
use sdo_proto::{Driver, Result};
use sdo_reqwest::Async;
use sdo_ureq::Blocking;
use tokio::runtime::{Builder, Runtime};

use crate::stepped::Stepped;

/// A driver whose methods block, whichever one does the work.
#[derive(Clone)]
pub struct Backend(Inner);

#[derive(Clone)]
enum Inner {
    Stepped(Stepped),
    Blocking(Blocking),
    Async(Async, Arc<LazyLock<Runtime>>),
}

impl Backend {
    pub(crate) fn stepped(driver: Stepped) -> Self {
        Backend(Inner::Stepped(driver))
    }
}

impl From<Blocking> for Backend {
    fn from(driver: Blocking) -> Self {
        Backend(Inner::Blocking(driver))
    }
}

/// The driver gets a runtime of its own.
impl From<Async> for Backend {
    fn from(driver: Async) -> Self {
        let runtime = || Builder::new_current_thread().enable_all().build().expect("a runtime");
        Backend(Inner::Async(driver, Arc::new(LazyLock::new(runtime))))
    }
}

impl Driver for Backend {
    type Reply<T: Send + 'static> = Result<T>;
    type Items<T: Send + 'static> = Box<dyn Iterator<Item = Result<T>>>;
    type Batch<I: Iterator<Item = Call<T>>, T: Send + 'static> = Vec<(usize, Result<T>)>;
    /// The length that the call reports, and the bytes that it wrote.
    type Download = Result<(u64, Vec<u8>)>;

    fn run<T: Send + 'static>(&self, call: Call<T>) -> Result<T> {
        match &self.0 {
            Inner::Stepped(driver) => driver.run(call, &mut Vec::new()),
            Inner::Blocking(driver) => driver.run(call),
            Inner::Async(driver, runtime) => runtime.block_on(driver.run(call)),
        }
    }

    fn items<T: Send + 'static>(&self, pages: Pager<T>) -> Self::Items<T> {
        match self.0.clone() {
            Inner::Stepped(driver) => Box::new(driver.items(pages)),
            Inner::Blocking(driver) => Box::new(driver.items(pages)),
            Inner::Async(driver, runtime) => {
                let mut items = driver.items(pages);
                Box::new(iter::from_fn(move || runtime.block_on(items.next())))
            }
        }
    }

    fn batch<I: Iterator<Item = Call<T>>, T: Send + 'static>(
        &self,
        batch: Batch<I>,
    ) -> Self::Batch<I, T> {
        match &self.0 {
            Inner::Stepped(_) => batch.map(|(index, call)| (index, self.run(call))).collect(),
            Inner::Blocking(driver) => driver.batch(batch).collect(),
            Inner::Async(driver, runtime) => {
                let mut results = driver.batch(batch);
                iter::from_fn(|| runtime.block_on(results.next())).collect()
            }
        }
    }

    fn download(&self, call: Call<u64>) -> Self::Download {
        let mut sink = Vec::new();
        let length = match &self.0 {
            Inner::Stepped(driver) => driver.run(call, &mut sink),
            Inner::Blocking(driver) => driver.download(call).to_writer(&mut sink),
            Inner::Async(driver, runtime) => {
                runtime.block_on(driver.download(call).to_writer(&mut sink))
            }
        };
        Ok((length?, sink))
    }

    fn var(&self, name: &str) -> Option<String> {
        match &self.0 {
            Inner::Stepped(driver) => driver.env.get(name).cloned(),
            Inner::Blocking(driver) => driver.var(name),
            Inner::Async(driver, _) => driver.var(name),
        }
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Inner::Stepped(_) => f.write_str("Stepped"),
            Inner::Blocking(driver) => driver.fmt(f),
            Inner::Async(driver, _) => driver.fmt(f),
        }
    }
}
