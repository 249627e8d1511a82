//! `sdo batch` and `sdo export`.

use crate::context::Global;
use crate::failure::Outcome;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run(self, _global: &Global) -> Outcome {
        match self {}
    }
}
