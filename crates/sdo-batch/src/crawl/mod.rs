//! A batch whose rows are found as it goes.
//!
//! Nothing but pages is needed to resume. Each run walks from the start URLs through the pages that
//! stand, and fetches where it finds none. So a crash, wider rules and a dry run are all one case.
//!
//! ```text
//!   link --new?--> gate (robots.txt) --> planner --stands--> read the stored page --.
//!    ^                                      '-----backlog--> engine --> reader -----+
//!    '--------------------------------- rules::harvest <----------------------------'
//! ```

mod frontier;
mod gate;
mod reader;
mod rows;
mod rules;
mod walk;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use regex_lite::Regex;
use sdo_proto::scrapedo::Output;
use sdo_proto::service::{Dialect, parse_target};
use sdo_proto::{Scrape, Url};

use self::rules::{Rules, is_file};
use self::walk::{Bounds, Walk};
use crate::input::mend_typed;
use crate::target::Profile;
use crate::{Batch, Error, Forecast, Plan, Prepared, Progress, Result, Summary};

/// The most files that [`Crawl::list_only`] fetches if it is given no limit.
const MOST_FILES_UNASKED: u64 = 100;

/// A job that starts from a few URLs, sitemaps or feeds, and follows their links.
///
/// ```
/// use sdo_batch::{Batch, Crawl};
/// use sdo_ureq::{Blocking, ScrapeDo};
///
/// let (settings, store) = (sdo_ureq::Settings::new(), "shop.db");
/// # let (sandbox, folder) = (sdo_mock::Sandbox::start()?, tempfile::tempdir()?);
/// # let (settings, store) = (sandbox.settings(), folder.path().join(store));
/// let client = ScrapeDo::new(Blocking::new(), settings.max_credits(100))?;
/// let crawl = Crawl::new(Batch::new(&client, Blocking::new())).follow("a.card")?.next("a.next")?;
/// let summary = crawl.prepare(["https://shop.sandbox.example/categories/kitchen"], &store)?.run()?;
/// assert_eq!(summary.rows.done, 3 + 30);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Crawl {
    batch: Batch,
    rules: Rules,
    bounds: Bounds,
    host_interval: Duration,
}

impl Crawl {
    /// A crawl with the engine and options of `batch`. It needs a cap on credits or on pages.
    pub fn new(batch: Batch) -> Self {
        let (rules, bounds) = Default::default();
        Crawl { batch, rules, bounds, host_interval: Duration::from_millis(500) }
    }

    /// Follows only the links at or inside this selector's matches.
    pub fn follow(mut self, css: &str) -> Result<Self> {
        self.rules.follow = Some(css.parse().map_err(|why| unusable("follow", why))?);
        Ok(self)
    }

    /// Follows this link to the next page of a listing, at the same depth, until a page lists
    /// nothing new. Without [`follow`](Crawl::follow), no other link is followed.
    pub fn next(mut self, css: &str) -> Result<Self> {
        self.rules.next = Some(css.parse().map_err(|why| unusable("next", why))?);
        Ok(self)
    }

    /// Keeps only the found pages whose URL matches this regular expression, or another one given.
    pub fn include(mut self, pattern: &str) -> Result<Self> {
        self.rules.scope.include.push(Regex::new(pattern).map_err(|why| unusable("include", why))?);
        Ok(self)
    }

    /// Leaves out the found pages whose URL matches this regular expression.
    pub fn exclude(mut self, pattern: &str) -> Result<Self> {
        self.rules.scope.exclude.push(Regex::new(pattern).map_err(|why| unusable("exclude", why))?);
        Ok(self)
    }

    /// Sets how many links a page may be from a start page, or from a sitemap's entry.
    pub fn max_depth(mut self, depth: Option<u32>) -> Self {
        self.rules.scope.max_depth = depth;
        self
    }

    /// Also follows links to the subdomains of the start URLs' hosts.
    pub fn subdomains(mut self, subdomains: bool) -> Self {
        self.rules.scope.subdomains = subdomains;
        self
    }

    /// Sets the most pages that all runs on the store may fetch, with sitemaps and `robots.txt`.
    pub fn max_pages(mut self, pages: Option<u64>) -> Self {
        self.bounds.max_pages = pages;
        self
    }

    /// Neither fetches nor obeys `robots.txt`.
    pub fn ignore_robots(mut self, ignore: bool) -> Self {
        self.bounds.ignores_robots = ignore;
        self
    }

    /// Fetches only the start URLs and their sitemaps, and leaves what they list pending. With no
    /// cap of its own, it stops at 100 files.
    pub fn list_only(mut self, only: bool) -> Self {
        self.bounds.lists_only = only;
        self
    }

    /// Sets the pause between two direct fetches from one host. The default is 500 ms.
    pub fn host_interval(mut self, interval: Duration) -> Self {
        self.host_interval = interval;
        self
    }

    /// Opens or makes the store, and follows the links of the pages that it has. Nothing is sent.
    pub fn prepare(
        mut self,
        starts: impl IntoIterator<Item: AsRef<str>>,
        store: impl AsRef<Path>,
    ) -> Result<PreparedCrawl> {
        let has_cap = self.batch.engine.max_credits.flatten().is_some();
        if self.bounds.lists_only && !has_cap {
            self.bounds.max_new_pages = Some(MOST_FILES_UNASKED);
        }
        let is_free = self.batch.engine.services.named(Dialect::DIRECT.service).is_some();
        let is_unbounded = !has_cap && self.bounds.max_pages.is_none() && !self.bounds.lists_only;
        let endless = || {
            Error::Input(
                "a site may have no end, so a crawl needs `max_credits` or `max_pages`".into(),
            )
        };
        if is_unbounded && !store.as_ref().exists() {
            return Err(endless());
        }
        let (mut prepared, walk) = self.plan(starts, store.as_ref())?;
        // The store may remember a cap, but no cap on credits ends a crawl that is free.
        let remembers_cap = prepared.limits.cap.is_some() && !is_free;
        if is_unbounded && !remembers_cap {
            return Err(endless());
        }
        // How many more will be found is not known.
        prepared.limits.targets = Some(u64::MAX);
        Ok(PreparedCrawl { prepared: prepared.keep()?, walk })
    }

    /// Tells what a run would fetch, as far as the stored pages show. It sends and changes nothing.
    pub fn dry_run(
        mut self,
        starts: impl IntoIterator<Item: AsRef<str>>,
        store: impl AsRef<Path>,
    ) -> Result<Forecast> {
        self.bounds.is_dry = true;
        self.plan(starts, store.as_ref())?.0.forecast()
    }

    fn plan(
        mut self,
        starts: impl IntoIterator<Item: AsRef<str>>,
        path: &Path,
    ) -> Result<(Prepared, Walk)> {
        let services = &self.batch.engine.services;
        let parse = |url: &str| {
            let url = mend_typed(&services.mask(url.trim())).map_err(Error::Input)?;
            parse_target(&url).map_err(Error::Options)
        };
        self.rules.scope.starts =
            starts.into_iter().map(|url| parse(url.as_ref())).collect::<Result<_>>()?;
        self.check(&self.batch.options)?;
        let Crawl { mut batch, rules, bounds, host_interval } = self;
        batch.engine.site_interval = host_interval;
        let file_options = reader::file_options(&batch.options)?;
        batch.plan_rows(
            path,
            bounds.is_dry,
            |_| Ok(()),
            |(), store, planner, expectations| {
                Walk::start(
                    store,
                    planner,
                    reader::Shared { rules, expectations: expectations.clone() },
                    bounds,
                    file_options,
                )
            },
        )
    }

    fn check(&self, options: &Scrape) -> Result<()> {
        let Rules { scope, follow, next } = &self.rules;
        let may_list = |url: &Url| {
            let url = url.as_str().to_lowercase();
            let is_feed = |word| matches!(word, "feed" | "feeds" | "rss" | "atom");
            url.contains("sitemap") || url.split(|c: char| !c.is_alphabetic()).any(is_feed)
        };
        let has_only_files = scope.starts.iter().all(is_file) && follow.is_none() && next.is_none();
        let expects = self.batch.engine.expectations.as_ref().is_some_and(|it| !it.is_empty());
        let cause = if self.batch.engine.queue.is_some() {
            "a crawl cannot go through the `queue`"
        } else if scope.starts.is_empty() {
            "a crawl needs a URL to start from"
        } else if !Profile::alone(options)?.is_get() {
            "a crawl only reads pages, so it takes no `method` or body"
        } else if options.output == Some(Output::Markdown) && !has_only_files {
            "links are found in HTML, so leave out `output`; the field @markdown gives the same text for free"
        } else if expects
            && follow.is_none()
            && !scope.starts.iter().any(|it| is_file(it) || may_list(it))
        {
            "`expect` needs `follow` or a sitemap, which tell the pages that should have the field from the rest"
        } else {
            return Ok(());
        };
        Err(Error::Input(cause.into()))
    }
}

fn unusable(option: &str, why: impl fmt::Display) -> Error {
    Error::Input(format!("`{option}` is not usable: {why}"))
}

/// A crawl whose store is locked. Nothing is spent until it is run.
#[must_use = "nothing is fetched until the crawl is run"]
pub struct PreparedCrawl {
    prepared: Prepared,
    walk: Walk,
}

impl PreparedCrawl {
    /// What stands, and what is known so far to need fetching.
    pub fn plan(&self) -> &Plan {
        self.prepared.plan()
    }

    /// Fetches and stores the pages.
    pub fn run(self) -> Result<Summary> {
        self.run_with(|_| {})
    }

    /// As [`Prepared::run_with`]. The number of pending requests grows as links are found.
    pub fn run_with(self, mut observer: impl FnMut(&Progress)) -> Result<Summary> {
        self.prepared.run_from(self.walk, &mut observer)
    }
}

impl fmt::Debug for PreparedCrawl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PreparedCrawl").field(self.plan()).finish()
    }
}
