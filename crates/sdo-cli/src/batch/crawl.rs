//! `sdo crawl`.

use std::time::Duration;

use sdo_batch::{Batch, Crawl};

use super::session::RunFlags;
use crate::console;
use crate::context::Global;
use crate::engine::interval;
use crate::failure::Outcome;

const LINKS: &str = "Which links";

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// Where to start: a page, a sitemap or an index of them, a robots.txt or a feed
    #[arg(value_name = "URL", required = true)]
    starts: Vec<String>,
    /// The most pages to fetch, over all runs on the store; this or --max-credits is needed
    #[arg(long, value_name = "N")]
    max_pages: Option<u64>,
    /// Fetch only the sitemaps or feeds, and tell the count and price of their pages
    #[arg(long, conflicts_with = "dry_run")]
    list_only: bool,

    /// Follow only the links at or inside these elements
    #[arg(long, value_name = "CSS", help_heading = LINKS)]
    follow: Option<String>,
    /// Follow this link to a listing's next page, until one lists nothing new
    #[arg(long, value_name = "CSS", help_heading = LINKS)]
    next: Option<String>,
    /// Keep only the found pages whose URL matches; repeat for more
    #[arg(long, value_name = "REGEX", help_heading = LINKS)]
    include: Vec<String>,
    /// Leave out the found pages whose URL matches; repeat for more
    #[arg(long, value_name = "REGEX", help_heading = LINKS)]
    exclude: Vec<String>,
    /// The most links between a start page and any other
    #[arg(long, value_name = "N", help_heading = LINKS)]
    max_depth: Option<u32>,
    /// Also follow links to the subdomains of the start URLs' hosts
    #[arg(long, help_heading = LINKS)]
    subdomains: bool,
    /// Neither fetch nor obey robots.txt
    #[arg(long, help_heading = LINKS)]
    ignore_robots: bool,

    #[command(flatten)]
    run: RunFlags,
    /// The pause between two direct fetches from one host [default: 500ms]
    #[arg(long, value_name = "TIME", value_parser = interval)]
    host_interval: Option<Duration>,
}

impl Command {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let (session, batch) = self.run.begin_with(global, |engine, _| Ok(engine))?;
        let crawl = self.crawl(batch, global.sandbox)?;
        if self.run.dry_run {
            session.forecast(&crawl.dry_run(&self.starts, &self.run.out)?)?;
            console::say(
                "these are the pages known so far, and each may link to more; --list-only reads a sitemap",
            );
            return Ok(());
        }
        let prepared =
            crawl.clone().list_only(self.list_only).prepare(&self.starts, &self.run.out)?;
        session.spend(|observer| {
            let mut summary = prepared.run_with(observer)?;
            // The entries are meant to stay pending, and the forecast counts them.
            if self.list_only && summary.halt.is_none() {
                summary.rows.pending = 0;
            }
            Ok(summary)
        })?;
        match self.list_only {
            true => session.forecast(&crawl.dry_run(&self.starts, &self.run.out)?),
            false => Ok(()),
        }
    }

    fn crawl(&self, batch: Batch, is_sandbox: bool) -> sdo_batch::Result<Crawl> {
        let mut crawl = Crawl::new(batch)
            .max_pages(self.max_pages)
            .max_depth(self.max_depth)
            .subdomains(self.subdomains)
            .ignore_robots(self.ignore_robots);
        if let Some(interval) = self.host_interval.or(is_sandbox.then_some(Duration::ZERO)) {
            crawl = crawl.host_interval(interval);
        }
        crawl = self.follow.iter().try_fold(crawl, |crawl, css| crawl.follow(css))?;
        crawl = self.next.iter().try_fold(crawl, |crawl, css| crawl.next(css))?;
        crawl = self.include.iter().try_fold(crawl, |crawl, pattern| crawl.include(pattern))?;
        self.exclude.iter().try_fold(crawl, |crawl, pattern| crawl.exclude(pattern))
    }
}
