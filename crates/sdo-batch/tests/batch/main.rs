//! Batches from input to export, against a sandbox on loopback.

mod common;
mod export;
mod input;
mod run;
mod store;
mod workbook;
