//! One run of the comparison. The peers share this file, so that all do the same around a fetch.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

pub(crate) type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Debug, clap::Args)]
pub(crate) struct Job {
    /// Which client fetches
    #[arg(long)]
    pub(crate) driver: String,
    /// The gateway
    #[arg(long)]
    pub(crate) base: String,
    /// A file of targets, used in rotation
    #[arg(long)]
    urls: PathBuf,
    /// Pages to fetch
    #[arg(short = 'n', default_value_t = 1000)]
    count: usize,
    /// Requests in flight
    #[arg(short = 'c', default_value_t = 1)]
    pub(crate) concurrency: usize,
    /// identity, gzip or br
    #[arg(long, default_value = "gzip")]
    pub(crate) encoding: String,
}

pub(crate) struct Targets {
    urls: Vec<String>,
    count: usize,
    taken: AtomicUsize,
}

impl Targets {
    pub(crate) fn take(&self) -> Option<&str> {
        let number = self.taken.fetch_add(1, Ordering::Relaxed);
        (number < self.count).then(|| self.urls[number % self.urls.len()].as_str())
    }
}

impl Job {
    pub(crate) fn targets(&self) -> Outcome<Targets> {
        let urls: Vec<_> = fs::read_to_string(&self.urls)?.lines().map(str::to_owned).collect();
        if urls.is_empty() {
            return Err("the file has no URLs".into());
        }
        Ok(Targets { urls, count: self.count, taken: AtomicUsize::new(0) })
    }

    /// `fetch` gives the length of a page's text, and this the sum.
    pub(crate) fn on_threads(
        &self,
        fetch: impl Fn(&str) -> Outcome<usize> + Sync,
    ) -> Outcome<usize> {
        let targets = self.targets()?;
        let work = || std::iter::from_fn(|| targets.take()).map(&fetch).sum::<Outcome<usize>>();
        thread::scope(|scope| {
            let workers: Vec<_> = (0..self.concurrency).map(|_| scope.spawn(work)).collect();
            workers.into_iter().map(|worker| worker.join().expect("no panic")).sum()
        })
    }

    /// The same on the runtime that `#[tokio::main]` makes.
    pub(crate) fn on_tasks<F>(
        &self,
        fetch: impl Fn(&str) -> F + Send + Sync + 'static,
    ) -> Outcome<usize>
    where
        F: Future<Output = Outcome<usize>> + Send,
    {
        let shared = Arc::new((self.targets()?, fetch));
        let work = || {
            let shared = shared.clone();
            async move {
                let ((targets, fetch), mut bytes) = (&*shared, 0);
                while let Some(target) = targets.take() {
                    bytes += fetch(target).await?;
                }
                Outcome::Ok(bytes)
            }
        };
        let runtime = tokio::runtime::Runtime::new()?;
        let workers: Vec<_> = (0..self.concurrency).map(|_| runtime.spawn(work())).collect();
        workers.into_iter().map(|worker| runtime.block_on(worker)?).sum()
    }

    pub(crate) fn report(&self, bytes: usize) {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let peak = peak.map_or("null", |peak| peak.trim_end_matches("kB").trim());
        println!(r#"{{"pages":{},"bytes":{bytes},"max_rss_kb":{peak}}}"#, self.count);
    }
}
