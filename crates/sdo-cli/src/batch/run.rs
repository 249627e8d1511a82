//! `sdo batch`.

use std::io::{self, Read};
use std::path::PathBuf;

use sdo_batch::{Batch, Input, Queue};

use super::session::{RunFlags, Session};
use crate::context::{Global, Via};
use crate::failure::{Failure, Outcome};
use crate::input::InputFlags;

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// A list of URLs, a table or workbook, or JSON Lines of scrape configs; - is stdin
    input: PathBuf,
    /// Keep each row that has no usable URL as failed, and go on
    #[arg(long, help_heading = "Input")]
    skip_invalid: bool,
    /// Send the rows through Scrape.do's own queue, and collect those that are there already
    #[arg(long, help_heading = "Queue")]
    queue: bool,
    /// Leave once the rows are submitted, with exit code 4; the same command collects them
    #[arg(long, help_heading = "Queue", requires = "queue")]
    detach: bool,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    layout: InputFlags,
}

impl Command {
    pub(super) fn run(self, global: &Global) -> Outcome {
        if self.queue && self.run.engine.via.0 != [Via::Scrapedo] {
            return Err(Failure::mistake(
                "--queue is Scrape.do's own, so --via can name no other service",
            ));
        }
        let mut queue = None;
        let (session, mut batch) = self.run.begin_with(global, |engine, context| {
            if self.queue {
                queue = Some(Queue::of(&context.scrapedo()?).detach(self.detach));
            }
            Ok(engine)
        })?;
        if let Some(queue) = queue {
            batch = batch.queue(queue);
        }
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
