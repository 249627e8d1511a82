//! `sdo batch`.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use sdo_batch::{Batch, Halt, Input, Progress, Summary, Tally};
use sdo_proto::scrapedo::parse_timeout;
use sdo_proto::{Provider, Scrape};
use sdo_ureq::Blocking;

use crate::console;
use crate::context::{Context, Global};
use crate::failure::{AUTH, Failure, Outcome};
use crate::input::InputFlags;
use crate::interrupt::{INTERRUPTED, Interrupt};
use crate::options::PageFlags;

const NOT_ALL_DONE: u8 = 5;

const LIMITS: &str = "Limits";

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// A list of URLs, a CSV or TSV table, or JSON Lines of scrape configs; - is stdin
    input: PathBuf,
    /// The SQLite file that keeps the pages
    #[arg(long, value_name = "RUN.db")]
    out: PathBuf,
    /// Also send the rows that failed, at no charge, in earlier runs
    #[arg(long)]
    retry_failed: bool,
    /// Also send the rows that may have been billed and have no page, which may pay twice
    #[arg(long)]
    resend_uncertain: bool,
    #[command(flatten)]
    flags: PageFlags,

    /// The most requests at once [default: the plan's slots, or else 5]
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    concurrency: Option<NonZeroUsize>,
    /// The least time between the starts of two requests, such as 500ms or 2s
    #[arg(long, value_name = "TIME", value_parser = interval, help_heading = LIMITS)]
    min_interval: Option<Duration>,
    /// The most credits to spend, over all runs on this file
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    max_credits: Option<u64>,

    #[command(flatten)]
    layout: InputFlags,
}

impl Command {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let interrupt = Interrupt::listen()?;
        let mut context = Context::new(global)?;
        context.settings.max_concurrency = self.concurrency.map_or(0, usize::from);
        context.settings.min_interval = self.min_interval.unwrap_or_default();
        context.settings.max_credits = self.max_credits;
        let job = Job { command: &self, sandbox: global.sandbox, interrupt };
        let (provider, driver) = context.provider(self.flags.via)?;
        job.run(&*provider, &driver, self.flags.scrape()?)
    }
}

struct Job<'a> {
    command: &'a Command,
    sandbox: bool,
    interrupt: Interrupt,
}

impl Job<'_> {
    fn run(&self, client: &dyn Provider, driver: &Blocking, options: Scrape) -> Outcome {
        let Job { command, sandbox, interrupt } = self;
        let began = Instant::now();
        let batch = Batch::new(client, driver.clone().drain_on(&interrupt.stop))
            .options(options)
            .sandbox(*sandbox)
            .retry_failed(command.retry_failed)
            .resend_uncertain(command.resend_uncertain);
        let prepared = match command.input.to_str() {
            Some("-") => {
                batch.prepare(command.layout.described(Input::new(io::stdin())), &command.out)
            }
            _ => {
                batch.prepare(command.layout.described(Input::open(&command.input)?), &command.out)
            }
        }?;
        if let Some(layout) = prepared.layout() {
            console::say(format_args!("input: {layout}; {} to fetch", prepared.requests()));
        }
        if prepared.refetches() > 0 {
            console::say(format_args!(
                "notice: the options or the service have changed, so {} of the stored URLs will be fetched anew",
                prepared.refetches()
            ));
        }
        interrupt.start_spending();
        let bar = progress_bar(prepared.requests());
        let summary = prepared.run_with(|progress| show(&bar, progress));
        drop(bar);
        close(summary?, began.elapsed(), interrupt.stop.is_stopped())
    }
}

/// It shows only on a terminal.
fn progress_bar(requests: u64) -> ProgressBar {
    let rate = |state: &ProgressState, text: &mut dyn std::fmt::Write| {
        let _ = write!(text, "{:.1}/s", state.per_sec());
    };
    let style = ProgressStyle::with_template("{wide_bar} {msg}, {rate}, {eta} left");
    let bar = ProgressBar::new(requests).with_finish(ProgressFinish::AndClear);
    bar.with_style(style.expect("a fixed template").with_key("rate", rate))
}

fn show(bar: &ProgressBar, progress: &Progress) {
    let Tally { done, failed, uncertain, pending } = progress.requests;
    let uncertain = if uncertain > 0 { format!(", {uncertain} uncertain") } else { String::new() };
    let (total, credits) = (progress.requests.total(), HumanCount(progress.credits));
    bar.set_message(format!("{done}/{total} done, {failed} failed{uncertain}, {credits} credits"));
    bar.set_position(total - pending);
}

/// The closing account, what to do next, and the exit code.
fn close(summary: Summary, took: Duration, was_interrupted: bool) -> Outcome {
    let Tally { done, failed, uncertain, pending } = summary.rows;
    let code = match &summary.halt {
        _ if was_interrupted => INTERRUPTED,
        Some(Halt::Auth(_)) => AUTH,
        _ if summary.is_complete() => 0,
        _ => NOT_ALL_DONE,
    };
    match summary.halt {
        Some(Halt::Budget(error)) => drop(Failure::from(error).report()),
        Some(Halt::Interrupted) | None => {}
        Some(halt) => console::say(format_args!("sdo: {halt}")),
    }
    console::say(format_args!(
        "rows: {done} done, {failed} failed, {uncertain} uncertain, {pending} pending; \
         credits: {} in this run, {} in all; {:.1} s",
        summary.credits,
        summary.total_credits,
        took.as_secs_f64()
    ));
    let advice = [
        (pending, "pending rows: run the same command again"),
        (
            failed,
            "failed rows cost nothing: sdo export shows why, and --retry-failed sends them again",
        ),
        (
            uncertain,
            "uncertain rows may have been billed: only --resend-uncertain sends them again",
        ),
    ];
    advice.iter().filter(|(rows, _)| *rows > 0).for_each(|(_, text)| console::say(text));
    if code == 0 { Ok(()) } else { Err(Failure::silent(code)) }
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    // Most other flags count milliseconds, so a bare 500 may mean either.
    if text.parse::<u64>().is_ok_and(|number| number >= 10) {
        return Err("add its unit, ms or s");
    }
    let (number, per_second) = match text.strip_suffix("ms") {
        Some(millis) => (millis, 1000),
        None => (text.strip_suffix('s').unwrap_or(text), 1),
    };
    let seconds = if number == "0" { Some(Duration::ZERO) } else { parse_timeout(number) };
    Ok(seconds.ok_or("write seconds, such as 0.5, or milliseconds, such as 500ms")? / per_second)
}
