//! What the commands that fill a store share: their flags, their progress bar and their signals.

use std::path::PathBuf;
use std::time::Instant;

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use sdo_batch::{Batch, Engine, Forecast, Layout, OnDifference, Plan, Progress, Summary, Tally};

use super::account;
use crate::context::{Context, Global};
use crate::engine::{EngineFlags, PaceFlags};
use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;
use crate::options::PageFlags;
use crate::{console, open_files, output};

const AGAIN: &str = "Fetching again";

#[derive(Debug, clap::Args)]
pub(crate) struct RunFlags {
    /// The SQLite file that keeps the pages
    #[arg(long, value_name = "RUN.db")]
    pub(super) out: PathBuf,
    /// Tell what would be fetched and what it should cost; send and change nothing
    #[arg(long)]
    pub(super) dry_run: bool,
    #[command(flatten)]
    pub(super) engine: EngineFlags,

    /// Also send the failed and rejected rows, with this run's options
    #[arg(long, help_heading = AGAIN)]
    retry_failed: bool,
    /// Buy the stored pages again that differ from what is asked now
    #[arg(long, help_heading = AGAIN, conflicts_with = "keep_stored")]
    refetch: bool,
    /// Let the stored pages stand that differ from what is asked now
    #[arg(long, help_heading = AGAIN)]
    keep_stored: bool,

    #[command(flatten)]
    page: PageFlags,
    #[command(flatten)]
    pace: PaceFlags,
}

/// One run of such a command.
pub(super) struct Session {
    pub(super) interrupt: Interrupt,
    began: Instant,
    store: PathBuf,
    /// It holds the sandbox.
    _context: Context,
}

impl RunFlags {
    pub(super) fn begin_with(
        &self,
        global: &Global,
        adjust: impl FnOnce(Engine, &Context) -> Outcome<Engine>,
    ) -> Outcome<(Session, Batch)> {
        self.refuse_a_tables_name()?;
        let (interrupt, began) = (Interrupt::listen()?, Instant::now());
        open_files::raise_limit();
        let mut context = Context::without_demo_jobs(global)?;
        context.needs_token = !self.dry_run;
        self.pace.apply(&mut context);
        let engine = adjust(self.engine.engine(&context)?.drain_on(&interrupt.stop), &context)?;
        let on_difference = match (self.refetch, self.keep_stored) {
            (true, _) => OnDifference::Refetch,
            (_, true) => OnDifference::Keep,
            _ => OnDifference::Ask,
        };
        let batch = Batch::on(engine)
            .options(self.page.scrape(&self.engine.via.0)?)
            .retry_failed(self.retry_failed)
            .on_difference(on_difference);
        Ok((Session { interrupt, began, store: self.out.clone(), _context: context }, batch))
    }

    fn refuse_a_tables_name(&self) -> Outcome {
        let extension = self.out.extension().unwrap_or_default();
        let tables = ["csv", "tsv", "json", "jsonl", "xlsx"];
        if self.out.exists() || !tables.iter().any(|it| extension.eq_ignore_ascii_case(it)) {
            return Ok(());
        }
        Err(Failure::mistake(
            "--out names the SQLite file that keeps the pages, such as run.db; for a table, then run \
             sdo export run.db --format csv > FILE",
        ))
    }
}

impl Session {
    pub(super) fn announce(&self, layout: Option<&Layout>, plan: &Plan) {
        if let Some(layout) = layout {
            let submitted = match plan.submitted {
                0 => String::new(),
                rows => format!(", {rows} in the queue"),
            };
            console::say(format_args!("input: {layout}; {} to fetch{submitted}", plan.to_fetch));
        }
    }

    pub(super) fn forecast(&self, forecast: &Forecast) -> Outcome {
        self.announce(forecast.layout.as_ref(), &forecast.plan);
        account::forecast(forecast).iter().try_for_each(|line| output::line(line))
    }

    /// Runs with a progress bar, and gives the closing account.
    pub(super) fn spend(
        &self,
        run: impl FnOnce(&mut dyn FnMut(&Progress)) -> sdo_batch::Result<Summary>,
    ) -> Outcome {
        self.interrupt.start_spending();
        let bar = progress_bar();
        let summary = run(&mut |progress| show(&bar, progress));
        drop(bar);
        let summary = summary?;
        account::close(&summary, self.began.elapsed(), self.interrupt.stop.is_stopped())?;
        if summary.rows.done > 0 {
            let store = self.store.display();
            console::say(format_args!(
                "next: sdo export {store}, with --product, --article or --select"
            ));
        }
        Ok(())
    }
}

/// It shows only on a terminal.
fn progress_bar() -> ProgressBar {
    let rate = |state: &ProgressState, text: &mut dyn std::fmt::Write| {
        let _ = write!(text, "{:.1}/s", state.per_sec());
    };
    let style = ProgressStyle::with_template("{wide_bar} {msg}, {rate}, {eta} left");
    let bar = ProgressBar::new(0).with_finish(ProgressFinish::AndClear);
    bar.with_style(style.expect("a fixed template").with_key("rate", rate))
}

fn show(bar: &ProgressBar, progress: &Progress) {
    if bar.is_hidden() {
        return;
    }
    let Tally { done, rejected, failed, uncertain, pending } = progress.requests;
    let others = [(rejected, "rejected"), (failed, "failed"), (uncertain, "uncertain")];
    let others: String = others
        .iter()
        .filter(|it| it.0 > 0)
        .map(|(count, state)| format!(", {count} {state}"))
        .collect();
    let (total, credits) = (progress.requests.total(), HumanCount(progress.credits));
    bar.set_message(format!("{done}/{total} done{others}, {credits} credits"));
    bar.set_length(total);
    bar.set_position(total - pending);
}
