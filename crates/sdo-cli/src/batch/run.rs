//! `sdo batch`.

use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use sdo_batch::{Batch, Halt, Input, Progress, Summary, Tally};
use sdo_mock::Sandbox;
use sdo_ureq::http::{self, Response};
use sdo_ureq::machine::{Fault, FaultKind, Timeout};
use sdo_ureq::scrapedo::parse_timeout;
use sdo_ureq::{Blocking, Body, Network, Provider, Request, Transport, UreqTransport};

use super::interrupt::{INTERRUPTED, Interrupt};
use crate::console;
use crate::context::{Context, Global};
use crate::failure::{AUTH, Failure, Outcome};
use crate::options::{PageFlags, Service};

const NOT_ALL_DONE: u8 = 5;

const LIMITS: &str = "Limits";
const INPUT: &str = "Input";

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

    /// The column with the URLs, by its heading or its number from 1
    #[arg(long, value_name = "COLUMN", help_heading = INPUT)]
    url_column: Option<String>,
    /// The input's encoding, such as windows-1252 [default: UTF-8, or as a BOM says]
    #[arg(long, value_name = "NAME", help_heading = INPUT)]
    encoding: Option<String>,
    /// The character between cells, tab, or none for one URL on each line [default: found]
    #[arg(long, value_name = "CHAR", value_parser = separator, help_heading = INPUT)]
    separator: Option<Separator>,
}

#[derive(Debug, Clone, Copy)]
struct Separator(Option<char>);

impl Command {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let interrupt = Interrupt::listen()?;
        let mut context = Context::new(global)?;
        context.settings.max_concurrency = self.concurrency.map_or(0, usize::from);
        context.settings.min_interval = self.min_interval.unwrap_or_default();
        context.settings.max_credits = self.max_credits;
        let job = Job { command: &self, sandbox: global.sandbox, interrupt };
        match self.flags.service(&context)? {
            Service::ScrapeDo(client, options) => job.run(&client, &context.driver, options),
            Service::ZenRows(client, options) => job.run(&client, &context.driver, options),
            Service::Direct(client, options) => {
                job.run(&client, &direct_driver(global, &context)?, options)
            }
        }
    }

    fn described<R: Read>(&self, mut input: Input<R>) -> Input<R> {
        if let Some(column) = &self.url_column {
            input = input.url_column(column);
        }
        if let Some(encoding) = &self.encoding {
            input = input.encoding(encoding);
        }
        if let Some(Separator(separator)) = self.separator {
            input = input.separator(separator);
        }
        input
    }
}

/// In the sandbox, no fetch may reach its target.
fn direct_driver(global: &Global, context: &Context) -> Outcome<Blocking> {
    struct ToSandbox(Sandbox, UreqTransport);
    impl Transport for ToSandbox {
        fn send(&self, request: Request, timeout: Timeout) -> Result<Response<Body>, Fault> {
            let get = http::Request::get(self.0.direct_url(&request.uri().to_string()));
            let get = get.body(Vec::new()).map_err(|why| Fault::new(FaultKind::Unusable, why))?;
            self.1.send(get, timeout)
        }
    }
    let driver = context.driver.clone();
    if !global.sandbox {
        return Ok(driver);
    }
    Ok(driver.with_transport(ToSandbox(Sandbox::start()?, UreqTransport::new(&Network::new()))))
}

struct Job<'a> {
    command: &'a Command,
    sandbox: bool,
    interrupt: Interrupt,
}

impl Job<'_> {
    fn run<P: Provider + Sync>(
        &self,
        client: &P,
        driver: &Blocking,
        options: P::Options,
    ) -> Outcome {
        let Job { command, sandbox, interrupt } = self;
        let began = Instant::now();
        let batch = Batch::new(client, driver.clone().drain_on(&interrupt.stop))
            .options(options)
            .sandbox(*sandbox)
            .retry_failed(command.retry_failed)
            .resend_uncertain(command.resend_uncertain);
        let prepared = match command.input.to_str() {
            Some("-") => batch.prepare(command.described(Input::new(io::stdin())), &command.out),
            _ => batch.prepare(command.described(Input::open(&command.input)?), &command.out),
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

fn separator(text: &str) -> Result<Separator, &'static str> {
    match text {
        "none" => Ok(Separator(None)),
        "tab" | "\\t" => Ok(Separator(Some('\t'))),
        _ => text
            .parse()
            .map(|it| Separator(Some(it)))
            .map_err(|_| "write one character, tab or none"),
    }
}
