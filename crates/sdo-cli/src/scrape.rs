//! `sdo scrape`.

use std::path::PathBuf;

use sdo_batch::{Ask, Fetcher, FetcherSettings, Reuse};
use sdo_proto::service::parse_target;
use sdo_proto::{Billing, Driver, ErrorKind, Page, Scrape};

use crate::context::{Context, Via};
use crate::engine::EngineFlags;
use crate::failure::{FAILED, Failure, NOT_ALL_DONE, Outcome};
use crate::interrupt::{INTERRUPTED, Interrupt};
use crate::options::PageFlags;
use crate::select::Select;
use crate::{console, output};

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// The page
    url: String,
    /// Keep the page in this file, and take it from there next time, for free
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,
    /// Fetch the page even if the store has it
    #[arg(long, requires = "store")]
    refetch: bool,
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    select: Select,
    /// Write to this file in place of stdout
    #[arg(long, value_name = "FILE")]
    output_file: Option<std::ffi::OsString>,
    /// Write a screenshot to this file, and turn on the flags that it needs
    #[arg(long, value_name = "FILE")]
    save_screenshot: Option<PathBuf>,
    /// Print even a binary body to a terminal
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    flags: PageFlags,
}

impl Command {
    pub(crate) fn run(mut self, mut context: Context) -> Outcome {
        let wants_envelope = self.flags.return_json;
        self.prepare_screenshot()?;
        let (page, status, rejection) = self.fetch(&mut context)?;
        let location = page.redirected_location().map(|url| format!(" location={url}"));
        let url = without_password(&self.url);
        let verdict = rejection.as_ref().map(|reason| format!(" verdict={reason:?}"));
        let notes: String = location.into_iter().chain(verdict).collect();
        console::say(format_args!("{status} url={url}{notes}"));
        self.deliver(&page, wants_envelope)
            .map_err(|failure| output::rescue(failure, page.bytes()))?;
        if rejection.is_some() && self.judges() {
            Err(Failure::silent(NOT_ALL_DONE))
        } else {
            Ok(())
        }
    }

    fn prepare_screenshot(&mut self) -> Outcome {
        let flags = &mut self.flags;
        let refuse = |why| Err(Failure::mistake(format!("--save-screenshot {why}")));
        match self.engine.via.0[..] {
            _ if self.save_screenshot.is_none() => return Ok(()),
            [Via::Direct] => return refuse("has no counterpart with --via direct"),
            [Via::Zenrows] if flags.return_json || !self.select.is_empty() => {
                return refuse("gets only the image from ZenRows: drop --select and --return-json");
            }
            [Via::Zenrows] => {}
            [Via::Scrapedo] => flags.return_json = true,
            _ => return refuse("takes only one service in --via"),
        }
        if self.save_screenshot == self.output_file() {
            return refuse("and --output-file name the same file");
        }
        self.flags.render = true;
        self.flags.screenshot |= !self.flags.takes_screenshot();
        Ok(())
    }

    /// Whatever can be checked is, before anything is paid for.
    fn checked_scrape(&self, context: &Context) -> Outcome<Scrape> {
        let via = &self.engine.via.0;
        context.refuse_shared_token(via)?;
        let providers =
            via.iter().map(|&via| context.provider(via)).collect::<Outcome<Vec<_>>>()?;
        let mut scrape = self.flags.scrape(via)?;
        scrape.url.clone_from(&self.url);
        for (provider, _) in providers {
            provider.order(&scrape)?;
        }
        let files = [self.output_file(), self.save_screenshot.clone()];
        files.iter().flatten().try_for_each(|path| output::check_writable(path))?;
        Ok(scrape)
    }

    /// The page, its status line up to the URL, and why it is not good, if it is not.
    fn fetch(&self, context: &mut Context) -> Outcome<(Page, String, Option<String>)> {
        let (scrape, engine) = (self.checked_scrape(context)?, &self.engine);
        let interrupt = match self.store {
            Some(_) => Interrupt::listen()?,
            None if engine.via.0 == [Via::Direct] => Interrupt::default(),
            None => Interrupt::quit_saying(
                "interrupted; the call may be billed, and --store would have kept its page",
            )?,
        };
        let is_one_request = self.store.is_none() && !self.judges() && engine.max_credits.is_none();
        if let (true, &[via]) = (is_one_request, &engine.via.0[..]) {
            let (provider, driver) = context.provider(via)?;
            interrupt.start_spending();
            let page = driver.run(provider.page_call(&scrape))?;
            interrupt.end_spending();
            let page = if via == Via::Direct { page.error_for_status()? } else { page };
            let (line, verdict) = (status(&page), page.verdict());
            return Ok((page, line, (!verdict.is_good()).then(|| verdict.to_string())));
        }
        // One page needs no word from the service on its slots.
        context.settings.max_concurrency = 1;
        let (mut settings, mut ask) = (FetcherSettings::default(), Ask::from(scrape));
        settings.waits_for_store = true;
        settings.cap_period = engine.max_age;
        ask.reuse = if self.refetch { Reuse::Fresh } else { Reuse::Stored };
        let engine = engine.engine(context)?.drain_on(&interrupt.stop);
        let fetcher = Fetcher::open(&engine, self.store.as_deref(), settings)?;
        interrupt.start_spending();
        let fetched = fetcher.fetch(ask);
        if let Some(halt) = fetcher.close() {
            console::say(format_args!("sdo: {halt}"));
        }
        interrupt.end_spending();
        let fetched = fetched.map_err(|error| match error.billing() {
            _ if interrupt.stop.is_stopped() => Failure::new(INTERRUPTED, error),
            _ if error.kind() == ErrorKind::TooLarge => error.into(),
            Billing::Maybe if self.store.is_some() => {
                Failure::from(error).with_note("--resend-uncertain sends it again")
            }
            _ => error.into(),
        })?;
        let origin = match (fetched.route, fetched.age) {
            (Some(route), _) => format!("cost={} route={route}", fetched.credits),
            (None, age) => format!("cost=0 from=store age={}s", age.unwrap_or_default().as_secs()),
        };
        let rejection = fetched.rejection.clone();
        let page = fetched.into_page()?;
        let line = format!("status={} {origin}", page.status().as_u16());
        Ok((page, line, rejection))
    }

    /// Whether the user has asked for a good page, and not just for the reply.
    fn judges(&self) -> bool {
        self.engine.auto || self.engine.expects_fields()
    }

    fn deliver(&self, page: &Page, wants_envelope: bool) -> Outcome {
        let needs_report = self.save_screenshot.is_some();
        let has_report = self.engine.via.0 == [Via::Scrapedo] && self.flags.return_json;
        let report = (needs_report && has_report).then(|| page.browser_report()).transpose()?;
        match (&self.save_screenshot, &report) {
            (Some(path), Some(report)) => {
                let missing = || Failure::new(FAILED, "the reply holds no screenshot");
                output::file(path, &report.screenshots.first().ok_or_else(missing)?.bytes()?)?;
            }
            (Some(path), None) if page.is_success() => return output::file(path, page.bytes()),
            (Some(_), None) => return Err(Failure::new(FAILED, "the reply is not a screenshot")),
            (None, _) => {}
        }
        if self.select.is_empty() {
            let body = report.as_ref().filter(|_| !wants_envelope).map(|_| page.document());
            let body = body.as_deref().unwrap_or(page).bytes();
            return match self.output_file() {
                Some(path) => output::file(&path, body),
                None => output::body(body, self.raw),
            };
        }
        self.select.print(page, self.output_file().as_deref())
    }

    fn output_file(&self) -> Option<PathBuf> {
        self.output_file.as_ref().filter(|path| !path.is_empty()).map(PathBuf::from)
    }
}

pub(crate) fn status(page: &Page) -> String {
    let cost = page.cost().map(|cost| format!(" cost={cost}"));
    format!("status={}{}", page.status().as_u16(), cost.unwrap_or_default())
}

fn without_password(url: &str) -> String {
    match parse_target(url) {
        Ok(mut parsed) if parsed.password().is_some() => {
            let _ = parsed.set_password(Some("***"));
            parsed.into()
        }
        _ => url.to_owned(),
    }
}
