//! sdo's side of the comparison: scrape, then text, with default settings.

use std::iter;

use sdo_reqwest::Async;
use sdo_ureq::{Blocking, Page, Result, ScrapeDo, Settings};

use crate::job::{Job, Outcome};

pub(crate) fn run(job: &Job) -> Outcome {
    let settings =
        Settings::new().token("TOKEN").base_url(&job.base).accept_encoding(&job.encoding);
    let blocking = ScrapeDo::new(Blocking::new(), settings)?;
    let asynchronous = blocking.with_driver(Async::new());
    let targets = job.targets()?;
    let urls = iter::from_fn(|| targets.take());

    let bytes = match job.driver.as_str() {
        "ureq" => job.on_threads(|url| text_length(blocking.scrape(url)))?,
        "reqwest" => job.on_tasks(move |url| {
            let page = asynchronous.scrape(url);
            async { text_length(page.await) }
        })?,
        "ureq-all" => {
            let pages = blocking.scrape_all(urls, job.concurrency);
            pages.map(|(_, page)| text_length(page)).sum::<Outcome<_>>()?
        }
        "reqwest-all" => tokio::runtime::Runtime::new()?.block_on(async {
            let (mut pages, mut bytes) = (asynchronous.scrape_all(urls, job.concurrency), 0);
            while let Some((_, page)) = pages.next().await {
                bytes += text_length(page)?;
            }
            Outcome::Ok(bytes)
        })?,
        _ => return Err("--driver is ureq, reqwest, ureq-all or reqwest-all".into()),
    };
    job.report(bytes);
    Ok(())
}

fn text_length(page: Result<Page>) -> Outcome<usize> {
    match page? {
        page if page.is_success() && page.cost().is_some() => Ok(page.text().len()),
        page => Err(format!("not the page that was expected: {page:?}").into()),
    }
}
