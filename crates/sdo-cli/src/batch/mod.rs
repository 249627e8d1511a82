//! The commands that fill a store, and those that read one.

mod account;
mod crawl;
mod export;
mod report;
mod run;
mod session;

use crate::context::Global;
use crate::failure::Outcome;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Fetch a list or spreadsheet of URLs into one file; run it again to resume
    Batch(Box<run::Command>),
    /// Fetch a site's pages by its links or its sitemap; run it again to resume
    Crawl(Box<crawl::Command>),
    /// Print a store's rows, with fields taken from their pages, for free
    Export(export::Command),
    /// Show where a store's credits went, by site, route and run
    Report(report::ReportCommand),
    /// Drop a store's older pages, and keep its accounts
    Prune(report::PruneCommand),
}

impl Command {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        match self {
            Command::Batch(batch) => batch.run(global),
            Command::Crawl(crawl) => crawl.run(global),
            Command::Export(export) => export.run(),
            Command::Report(report) => report.run(),
            Command::Prune(prune) => prune.run(),
        }
    }
}
