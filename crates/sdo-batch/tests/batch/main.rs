//! Batches from input to export, against a sandbox on loopback.

mod common;
mod crawl;
mod export;
mod fetcher;
mod format_1;
mod history;
mod input;
mod losses;
mod queue;
mod routes;
mod run;
mod simulation;
mod standing;
mod store;
mod troubles;
mod workbook;
