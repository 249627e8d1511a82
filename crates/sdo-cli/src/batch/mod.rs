//! `sdo batch` and `sdo export`.

mod export;
mod run;

use sdo_batch::Error;

use crate::context::Global;
use crate::failure::{FAILED, Failure, Outcome, UNUSABLE};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Fetch a list or spreadsheet of URLs into one file; run it again to resume
    Batch(Box<run::Command>),
    /// Print a batch's rows, with fields taken from their pages, for free
    Export(export::Command),
}

impl Command {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        match self {
            Command::Batch(batch) => batch.run(global),
            Command::Export(export) => export.run(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            // As a bad option, so that the options that it names become flags.
            Error::Input(text) if text.contains('`') => sdo_proto::Error::invalid(text).into(),
            Error::Options(error) => error.into(),
            Error::Io(error) => error.into(),
            Error::Input(_) | Error::Foreign(_) | Error::Newer { .. } => {
                Failure::new(UNUSABLE, error)
            }
            _ => Failure::new(FAILED, error),
        }
    }
}
