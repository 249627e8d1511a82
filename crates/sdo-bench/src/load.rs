//! Heavy uses of both drivers. The servers run in this process, so the figures are wall time.

use std::time::{Duration, Instant};

use sdo_mock::{Reply, Sandbox};
use sdo_reqwest::Async;
use sdo_ureq::scrapedo::jobs::JobOptions;
use sdo_ureq::{Blocking, ScrapeDo, Wait};
use tokio::runtime::{Builder, Runtime};

use crate::job::Outcome;
use crate::parts::filled;

pub(crate) fn run(pages: &[String]) -> Outcome {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    println!("| | Blocking | Async | Longest stall of the runtime |\n| --- | ---: | ---: | ---: |");
    large_pages(&runtime, pages)?;
    many_calls(&runtime)?;
    jobs(&runtime)
}

fn large_pages(runtime: &Runtime, pages: &[String]) -> Outcome {
    let page = Reply::html(filled(&pages.concat(), 30_000_000));
    for (coding, page) in [("gzip", page.clone().gzip()), ("brotli", page.brotli())] {
        let server = sdo_mock::Server::start(move |_| page.clone())?;
        let settings = sdo_ureq::Settings::new().token("TOKEN").base_url(server.url());
        let client = ScrapeDo::new(Blocking::new(), settings)?;
        let call = client.with_driver(Async::new()).scrape("https://e.com");
        let blocking = || Ok(client.scrape("https://e.com").map(drop)?);
        row(runtime, &format!("A 30 MB page, {coding}"), blocking, async {
            Ok(call.await.map(drop)?)
        })?;
    }
    Ok(())
}

fn many_calls(runtime: &Runtime) -> Outcome {
    let sandbox = Sandbox::builder().slots(1000).latency(Duration::from_secs(1)).start()?;
    let client = ScrapeDo::new(Blocking::new(), sandbox.settings())?;
    let urls = || (0..5000).map(|number| format!("https://e.com/{number}"));
    let blocking =
        || Ok(client.scrape_all(urls(), 1000).try_for_each(|(_, page)| page.map(drop))?);
    row(runtime, "5,000 calls of 1 s, 1,000 in flight", blocking, async {
        let mut pages = client.with_driver(Async::new()).scrape_all(urls(), 1000);
        while let Some((_, page)) = pages.next().await {
            page?;
        }
        Ok(())
    })
}

fn jobs(runtime: &Runtime) -> Outcome {
    for count in [1000, 20_000] {
        let sandbox = Sandbox::builder().job_polls(1).without_books().start()?;
        let client = ScrapeDo::new(Blocking::new(), sandbox.settings())?;
        let urls: Vec<_> = (0..count).map(|number| format!("https://e.com/{number}")).collect();
        let (options, wait) = (JobOptions::new(), Wait::default());
        let blocking =
            || Ok(client.jobs().run(&urls, &options, wait).try_for_each(|it| it.map(drop))?);
        row(runtime, &format!("{count} job results"), blocking, async {
            let mut results = client.with_driver(Async::new()).jobs().run(&urls, &options, wait);
            while results.next().await.transpose()?.is_some() {}
            Ok(())
        })?;
    }
    Ok(())
}

fn row(
    runtime: &Runtime,
    name: &str,
    blocking: impl FnOnce() -> Outcome,
    asynchronous: impl Future<Output = Outcome>,
) -> Outcome {
    let start = Instant::now();
    blocking()?;
    let blocking = start.elapsed();

    let (gaps, seen) = std::sync::mpsc::channel();
    let ticker = runtime.spawn(async move {
        loop {
            let asleep = Instant::now();
            tokio::time::sleep(Duration::from_millis(1)).await;
            let _ = gaps.send(asleep.elapsed());
        }
    });
    let start = Instant::now();
    runtime.block_on(asynchronous)?;
    let asynchronous = start.elapsed();
    // One more tick, to see a stall at the very end.
    runtime.block_on(async { tokio::time::sleep(Duration::from_millis(3)).await });
    ticker.abort();
    let stall = seen.try_iter().max().unwrap_or_default();
    println!("| {name} | {blocking:.2?} | {asynchronous:.2?} | {stall:.0?} |");
    Ok(())
}
