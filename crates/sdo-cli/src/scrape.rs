//! `sdo scrape`.

use std::path::PathBuf;

use sdo_proto::service::parse_target;
use sdo_proto::{Driver, Page};

use crate::context::{Context, Via};
use crate::failure::{FAILED, Failure, Outcome};
use crate::options::PageFlags;
use crate::select::Select;
use crate::{console, output};

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// The page
    url: String,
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
    pub(crate) fn run(mut self, context: &Context) -> Outcome {
        let wants_envelope = self.flags.return_json;
        self.prepare_screenshot()?;
        let page = self.fetch(context)?;
        let location = page.redirected_location().map(|url| format!(" location={url}"));
        let url = without_password(&self.url);
        console::say(format_args!("{} url={url}{}", status(&page), location.unwrap_or_default()));
        self.deliver(&page, wants_envelope).map_err(|failure| output::rescue(failure, page.bytes()))
    }

    fn prepare_screenshot(&mut self) -> Outcome {
        let flags = &mut self.flags;
        let refuse = |why| Err(Failure::mistake(format!("--save-screenshot {why}")));
        match flags.via {
            _ if self.save_screenshot.is_none() => return Ok(()),
            Via::Direct => return refuse("has no counterpart with --via direct"),
            Via::Zenrows if flags.return_json || !self.select.is_empty() => {
                return refuse("gets only the image from ZenRows: drop --select and --return-json");
            }
            Via::Zenrows => {}
            Via::Scrapedo => flags.return_json = true,
        }
        if self.save_screenshot == self.output_file() {
            return refuse("and --output-file name the same file");
        }
        self.flags.render = true;
        self.flags.screenshot |= !self.flags.takes_screenshot();
        Ok(())
    }

    /// Whatever can be checked is, before anything is paid for.
    fn fetch(&self, context: &Context) -> Outcome<Page> {
        let (provider, driver) = context.provider(self.flags.via)?;
        let mut scrape = self.flags.scrape()?;
        scrape.url.clone_from(&self.url);
        provider.order(&scrape)?;
        let files = [self.output_file(), self.save_screenshot.clone()];
        files.iter().flatten().try_for_each(|path| output::check_writable(path))?;
        Ok(driver.run(provider.page_call(&scrape))?)
    }

    fn deliver(&self, page: &Page, wants_envelope: bool) -> Outcome {
        let needs_report = self.save_screenshot.is_some();
        let has_report = self.flags.via == Via::Scrapedo && self.flags.return_json;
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
        self.select.print(&page.html(), self.output_file().as_deref())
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
