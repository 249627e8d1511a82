//! Where a store's credits went.

use std::path::Path;
use std::time::SystemTime;

use rusqlite::Connection;
use sdo_proto::machine::Time;
use sdo_proto::{Scrape, Timestamp};
use serde::Serialize;

use crate::Result;
use crate::store::{ATTEMPTS, Store, is_sandbox, job_credits, open_to_read, time};

/// The accounts of a store, over all its runs. Each list adds up to the total.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether these are the sandbox's made-up credits, as they are if the latest run's were.
    pub sandbox: bool,
    /// Everything.
    pub total: Account,
    /// By site, the dearest first.
    pub sites: Vec<Account>,
    /// By route, the dearest first.
    pub routes: Vec<Account>,
    /// By run, the first first. Each is named for the time of its start.
    pub runs: Vec<Account>,
}

/// What some attempts cost and brought.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Account {
    /// The site, route or run.
    pub name: String,
    /// The targets that were sent.
    pub rows: u64,
    /// The attempts at them.
    pub attempts: u64,
    /// The attempts that brought a good page.
    pub good_pages: u64,
    /// The credits spent.
    pub credits: u64,
    /// Those of them that are a guess, for requests that may have been billed and gave no figure.
    pub estimated_credits: u64,
    /// `credits` over `good_pages`.
    pub credits_per_good_page: Option<f64>,
    /// What the good pages would have cost with a browser and a better address for each.
    pub credits_on_dearest_route: u64,
    /// For a site, the routes that brought its good pages, with the commonest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needed: Vec<Need>,
}

/// How many good pages of a site came by one route.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Need {
    /// Such as `scrapedo/render`.
    pub route: String,
    /// The number of pages.
    pub pages: u64,
}

impl Report {
    /// Reads the store at `path`, also while a run goes on.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let db = open_to_read(path.as_ref())?;
        let sandbox = is_sandbox(&db)?;
        let books = Books {
            db: &db,
            filter: format!("run IN (SELECT id FROM runs WHERE sandbox = {sandbox})"),
        };
        let mut runs = books.accounts("run", "run")?;
        for run in &mut runs {
            let started = db.query_row(
                "SELECT started_at FROM runs WHERE id = CAST(? AS INTEGER)",
                [&run.name],
                |row| row.get(0),
            )?;
            run.name = timestamp(time(started)).to_string();
        }
        let mut report = Report {
            sandbox,
            total: books.accounts("'total'", "1")?.pop().unwrap_or_default(),
            sites: books.sites()?,
            routes: books.accounts("service || '/' || tier", "credits DESC, 1")?,
            runs,
        };
        report.add_jobs(job_credits(&db, sandbox)?);
        Ok(report)
    }

    /// An agent's jobs leave no attempts, so each list ends with a line for them.
    fn add_jobs(&mut self, credits: u64) {
        if credits > 0 {
            self.total.credits = self.total.credits.saturating_add(credits);
            for list in [&mut self.sites, &mut self.routes, &mut self.runs] {
                list.push(Account { name: "(jobs)".into(), credits, ..Account::default() });
            }
        }
    }
}

pub(crate) fn sites_of_run(store: &Store) -> Result<Vec<Account>> {
    Books { db: &store.db, filter: format!("run = {}", store.run) }.sites()
}

/// In whole seconds.
pub(crate) fn timestamp(time: Time) -> Timestamp {
    let since_epoch = std::time::Duration::from_secs(time.since(Time::EPOCH).as_secs());
    SystemTime::UNIX_EPOCH.checked_add(since_epoch).map(Timestamp::from).unwrap_or_default()
}

struct Books<'a> {
    db: &'a Connection,
    /// Which attempts count, in SQL.
    filter: String,
}

impl Books<'_> {
    const SITE: &'static str = "(SELECT site FROM targets WHERE id = target)";

    fn accounts(&self, name: &str, order: &str) -> Result<Vec<Account>> {
        let mut select = self.db.prepare(&format!(
            "SELECT CAST({name} AS TEXT), count(DISTINCT target), count(*), sum(outcome = 'good'),
                total(charged + estimated) AS credits, total(estimated),
                total(iif(outcome = 'good', max(?, charged), 0))
             FROM ({ATTEMPTS}) WHERE {} GROUP BY 1 ORDER BY {order}",
            self.filter
        ))?;
        let dearest = Scrape::default().render().super_proxy().list_price();
        let accounts = select.query_map([crate::store::signed(dearest)], |row| {
            let count = |column| row.get::<_, f64>(column).map(|number| number as u64);
            let (good_pages, credits) = (count(3)?, count(4)?);
            let each = (good_pages > 0)
                .then(|| (credits as f64 / good_pages as f64 * 100.0).round() / 100.0);
            Ok(Account {
                name: row.get(0)?,
                rows: count(1)?,
                attempts: count(2)?,
                good_pages,
                credits,
                estimated_credits: count(5)?,
                credits_per_good_page: each,
                credits_on_dearest_route: count(6)?,
                needed: Vec::new(),
            })
        })?;
        Ok(accounts.collect::<Result<_, _>>()?)
    }

    fn sites(&self) -> Result<Vec<Account>> {
        let mut sites = self.accounts(Books::SITE, "1")?;
        let mut select = self.db.prepare(&format!(
            "SELECT {}, service || '/' || tier, count(*) FROM attempts
             WHERE outcome = 'good' AND {} GROUP BY 1, 2 ORDER BY 3 DESC, 2",
            Books::SITE,
            self.filter
        ))?;
        for row in select.query_map([], |row| row.try_into())? {
            let (site, route, pages): (String, String, i64) = row?;
            if let Ok(place) = sites.binary_search_by(|account| account.name.cmp(&site)) {
                sites[place].needed.push(Need { route, pages: pages.unsigned_abs() });
            }
        }
        sites.sort_by_key(|site| std::cmp::Reverse(site.credits));
        Ok(sites)
    }
}
