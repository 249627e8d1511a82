//! `sdo batch`.

use std::io::{self, Read};
use std::path::PathBuf;

use sdo_batch::{Batch, Input};

use super::session::{RunFlags, Session};
use crate::context::Global;
use crate::failure::Outcome;
use crate::input::InputFlags;

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// A list of URLs, a table or workbook, or JSON Lines of scrape configs; - is stdin
    input: PathBuf,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    layout: InputFlags,
    /// Keep each row that has no usable URL as failed, and go on
    #[arg(long, help_heading = "Input")]
    skip_invalid: bool,
}

impl Command {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let (session, batch) = self.run.begin(global)?;
        match self.input.to_str() {
            Some("-") => self.fetch(&session, batch, Input::new(io::stdin())),
            _ => self.fetch(&session, batch, Input::open(&self.input)?),
        }
    }

    fn fetch(&self, session: &Session, batch: Batch, input: Input<impl Read>) -> Outcome {
        let (batch, input) = (batch.skip_invalid(self.skip_invalid), self.layout.described(input));
        if self.run.dry_run {
            return session.forecast(&batch.dry_run(input, &self.run.out)?);
        }
        let prepared = batch.prepare(input, &self.run.out)?;
        session.announce(prepared.layout(), prepared.plan());
        session.spend(|observer| prepared.run_with(observer))
    }
}
