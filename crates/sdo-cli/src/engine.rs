//! The flags that set up the engine, for every command that has one.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::ValueEnum;
use sdo_batch::Engine;
use sdo_proto::scrapedo::parse_timeout;
use sdo_ureq::{Blocking, ScrapeDo};

use crate::console;
use crate::context::{Context, Via};
use crate::failure::{Failure, Outcome};
use crate::flags::naming_flags;

pub(crate) const LIMITS: &str = "Pace";

/// The word that clears what a store remembers.
const NONE: &str = "none";

#[derive(Debug, clap::Args)]
pub(crate) struct EngineFlags {
    /// The most credits to spend, over all runs on the store, which remembers it; none lifts it
    #[arg(long, value_name = "N", value_parser = cap)]
    pub(crate) max_credits: Option<Cap>,
    /// Use a browser or a better address only where a site needs one
    #[arg(long)]
    pub(crate) auto: bool,
    /// A field that every good page has, such as .price or @product.price; repeat for more. The
    /// store remembers them; none clears them
    #[arg(long, value_name = "FIELD")]
    pub(crate) expect: Vec<String>,
    /// Fetch a page again if it is older than this, such as 20h or 7d
    #[arg(long, value_name = "TIME", value_parser = age)]
    pub(crate) max_age: Option<Duration>,
    /// scrapedo, zenrows or direct, or several in order of preference: direct,scrapedo
    #[arg(long, value_name = "SERVICES", default_value = "scrapedo", value_parser = services)]
    pub(crate) via: ServiceList,
    /// Also send what may have been billed and brought no page, which may pay twice
    #[arg(long)]
    pub(crate) resend_uncertain: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = LIMITS)]
pub(crate) struct PaceFlags {
    /// The most requests at once [default: the plan's slots, or else 5]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// The least time between the starts of two requests, such as 500ms or 2s
    #[arg(long, value_name = "TIME", value_parser = interval)]
    min_interval: Option<Duration>,
}

/// A number of credits, or no cap.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cap(pub(crate) Option<u64>);

/// In order of preference, and never empty.
#[derive(Debug, Clone)]
pub(crate) struct ServiceList(pub(crate) Vec<Via>);

impl EngineFlags {
    pub(crate) fn engine(&self, context: &Context) -> Outcome<Engine> {
        context.refuse_shared_token(&self.via.0)?;
        let mut engine = None::<Engine>;
        for &via in &self.via.0 {
            let (provider, driver) = context.provider(via)?;
            engine = Some(match engine {
                Some(engine) => engine.or_provider(provider, driver),
                None => Engine::of(provider, driver),
            });
        }
        let mut engine = (engine.ok_or_else(|| Failure::mistake("--via names no service"))?)
            .sandbox(context.is_sandbox())
            .auto(self.auto)
            .max_age(self.max_age)
            .resend_uncertain(self.resend_uncertain)
            .on_notice(|notice| console::say(format_args!("notice: {}", naming_flags(notice))));
        if let Some(Cap(cap)) = self.max_credits {
            engine = engine.max_credits(cap);
        }
        if !self.expect.is_empty() {
            engine = engine.expect(self.expect.iter().filter(|&field| field != NONE))?;
        }
        Ok(engine)
    }

    /// Scrape.do's client, for its jobs and its account, if it is among the services.
    pub(crate) fn scrapedo(&self, context: &Context) -> Outcome<Option<ScrapeDo<Blocking>>> {
        self.via.0.contains(&Via::Scrapedo).then(|| context.scrapedo()).transpose()
    }

    pub(crate) fn expects_fields(&self) -> bool {
        self.expect.iter().any(|field| field != NONE)
    }
}

impl PaceFlags {
    /// Call it before making the engine.
    pub(crate) fn apply(&self, context: &mut Context) {
        context.settings.max_concurrency = self.concurrency.map_or(0, usize::from);
        context.settings.min_interval = self.min_interval.unwrap_or_default();
    }
}

fn services(text: &str) -> Result<ServiceList, String> {
    let mut list = Vec::new();
    for name in text.split(',').map(str::trim) {
        let via = Via::from_str(name, true)
            .map_err(|_| "the services are scrapedo, zenrows and direct")?;
        if list.contains(&via) {
            return Err(format!("{name} is named twice"));
        }
        list.push(via);
    }
    Ok(ServiceList(list))
}

fn cap(text: &str) -> Result<Cap, &'static str> {
    match text {
        NONE => Ok(Cap(None)),
        _ => text
            .parse()
            .map(|credits| Cap(Some(credits)))
            .map_err(|_| "write a whole number, or none"),
    }
}

/// A bare number is refused, since a wrong guess at its unit would buy every page again.
pub(crate) fn age(text: &str) -> Result<Duration, &'static str> {
    match text {
        "0" => Ok(Duration::ZERO),
        _ => with_unit(text).ok_or("write a number and its unit, s, m, h, d or w, such as 20h"),
    }
}

pub(crate) fn interval(text: &str) -> Result<Duration, &'static str> {
    // Most other flags count milliseconds, so a bare 500 may mean either.
    if text.parse::<u64>().is_ok_and(|number| number >= 10) {
        return Err("add its unit, ms or s");
    }
    let time = with_unit(text).or_else(|| number(text));
    time.ok_or("write seconds, such as 0.5, or milliseconds, such as 500ms")
}

fn with_unit(text: &str) -> Option<Duration> {
    let (digits, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let seconds = match unit {
        "ms" => return Some(number(digits)? / 1000),
        "s" => 1,
        "m" | "min" => 60,
        "h" => 3600,
        "d" => 86_400,
        "w" => 7 * 86_400,
        _ => return None,
    };
    Some(number(digits.trim_end())?.saturating_mul(seconds))
}

/// As so many seconds.
fn number(text: &str) -> Option<Duration> {
    if text == "0" { Some(Duration::ZERO) } else { parse_timeout(text) }
}

/// Rounded down, in the largest unit of which there are at least two.
pub(crate) fn shown_age(age: Duration) -> String {
    let units = [(86_400, "days"), (3600, "h"), (60, "min")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| age.as_secs() >= 2 * size).unwrap_or((1, "s"));
    format!("{} {unit}", age.as_secs() / size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_needs_its_unit() {
        let seconds = |text| age(text).map(|age| age.as_secs()).ok();
        assert_eq!(
            ["20h", "7d", "1.5m", "0s", "0"].map(seconds),
            [72_000, 604_800, 90, 0, 0].map(Some)
        );
        assert_eq!(["20", "h", "-1h", "1y", ""].map(seconds), [None; 5]);
    }
}
