//! `sdo report` and `sdo prune`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use indicatif::HumanBytes;
use sdo_batch::{Account, Report};

use super::account::count;
use crate::failure::Outcome;
use crate::{console, output};

#[derive(Debug, clap::Args)]
pub(crate) struct ReportCommand {
    /// The file that sdo batch, crawl or serve wrote
    #[arg(value_name = "RUN.db")]
    store: PathBuf,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct PruneCommand {
    /// The file that sdo batch, crawl or serve wrote
    #[arg(value_name = "RUN.db")]
    store: PathBuf,
    /// How many bodies of each page to keep; sdo export --changed needs 2
    #[arg(long, value_name = "N")]
    keep: NonZeroU32,
}

impl ReportCommand {
    pub(super) fn run(self) -> Outcome {
        let report = Report::open(&self.store)?;
        if report.sandbox {
            console::say("sandbox: these pages and credits are made up");
        }
        if self.json {
            return output::json(&report);
        }
        let groups = [("site", &report.sites), ("route", &report.routes), ("run", &report.runs)];
        let width = groups
            .iter()
            .flat_map(|(_, accounts)| *accounts)
            .map(|it| it.name.len())
            .fold(5, usize::max);
        let line = |name: &str, cells: [String; 5], rest: &str| {
            let cells: String = cells.iter().map(|cell| format!("{cell:>11}")).collect();
            output::line(output::inert(&format!("{name:width$}{cells}  {rest}")).trim_end())
        };
        for (heading, accounts) in groups {
            let headings = ["rows", "attempts", "good", "credits", "per good"].map(String::from);
            line(heading, headings, if heading == "site" { "needed" } else { "" })?;
            for account in accounts {
                let needed: Vec<_> = account
                    .needed
                    .iter()
                    .map(|it| format!("{} ({})", it.route, it.pages))
                    .collect();
                line(&account.name, cells(account), &needed.join(", "))?;
            }
            output::line("")?;
        }
        let total = &report.total;
        line("total", cells(total), "")?;
        if total.estimated_credits > 0 {
            let guess = total.estimated_credits;
            output::line(&format!(
                "{guess} of these credits are for requests that gave no figure, and may not have been billed."
            ))?;
        }
        let dearest = count(total.credits_on_dearest_route, "credit");
        output::line(&format!("With --render --super, the good pages would have cost {dearest}."))
    }
}

impl PruneCommand {
    pub(super) fn run(self) -> Outcome {
        let pruned = sdo_batch::prune(&self.store, self.keep)?;
        let [before, after] = [pruned.size_before, pruned.size_after].map(HumanBytes);
        console::say(format_args!(
            "dropped {}; the store went from {before} to {after}",
            count(pruned.pages, "old page")
        ));
        Ok(())
    }
}

fn cells(account: &Account) -> [String; 5] {
    let [rows, attempts, good, credits] =
        [account.rows, account.attempts, account.good_pages, account.credits]
            .map(|it| it.to_string());
    let each = account.credits_per_good_page.map_or("-".into(), |each| format!("{each:.2}"));
    [rows, attempts, good, credits, each]
}
