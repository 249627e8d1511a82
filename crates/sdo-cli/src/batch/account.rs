//! What a run will do and what it did, in words, and its exit code.

use std::time::Duration;

use sdo_batch::{Account, Forecast, Halt, Plan, State, Submitted, Summary, Tally};
use sdo_proto::Timestamp;

use crate::console;
use crate::engine::shown_age;
use crate::failure::{AUTH, Failure, NOT_ALL_DONE, Outcome, STILL_RUNNING};
use crate::flags::naming_flags;
use crate::interrupt::INTERRUPTED;

const MOST_SITES_SHOWN: usize = 10;

pub(super) fn forecast(Forecast { plan, estimate, .. }: &Forecast) -> Vec<String> {
    let mut lines = vec![format!("to fetch: {}", count(plan.to_fetch, "page"))];
    lines.push(stood(plan).unwrap_or_else(|| "stored: no row has a page that stands".into()));
    if plan.left > 0 {
        lines.push(format!("not sent: {} failed or uncertain", count(plan.left, "row")));
    }
    if plan.submitted > 0 {
        lines.push(format!(
            "in the queue: {}, which --queue collects",
            count(plan.submitted, "row")
        ));
    }
    lines.push(format!(
        "price: {} credits likely, {} at the highest",
        estimate.likely, estimate.highest
    ));
    let counted = plan.spent.saturating_add(plan.held);
    lines.push(match plan.max_credits.map(|cap| (cap, cap.saturating_sub(counted))) {
        Some((cap, left)) if plan.held > 0 => format!(
            "cap: {left} of {cap} credits are left, and {} are held until the queue is collected",
            plan.held
        ),
        Some((cap, left)) if left < estimate.likely => format!(
            "cap: {left} of {cap} credits are left, which is too few; --max-credits {} would likely do",
            plan.spent.saturating_add(estimate.likely)
        ),
        Some((cap, left)) => format!("cap: {left} of {cap} credits are left"),
        None => "cap: none; --max-credits sets one".into(),
    });
    lines
}

/// The closing account, what to do next, and the exit code.
pub(super) fn close(summary: &Summary, took: Duration, was_interrupted: bool) -> Outcome {
    let Tally { done, rejected, failed, uncertain, pending } = summary.rows;
    match &summary.halt {
        Some(Halt::Interrupted) | None => {}
        Some(halt) => console::say(format_args!("sdo: {}", naming_flags(&halt.to_string()))),
    }
    let rejected = if rejected > 0 { format!("{rejected} rejected, ") } else { String::new() };
    console::say(format_args!(
        "rows: {done} done, {rejected}{failed} failed, {uncertain} uncertain, {pending} pending; \
         credits: {} in this run, {} in all; {:.1} s",
        summary.credits,
        summary.total_credits,
        took.as_secs_f64()
    ));
    stood(&summary.plan).into_iter().chain(needs(&summary.sites)).for_each(console::say);
    summary.submitted.iter().map(in_queue).for_each(console::say);
    for (state, advice) in advice(summary) {
        console::say(advice);
        for cause in summary.causes.iter().filter(|cause| cause.state == state) {
            console::say(format_args!(
                "  {}: {}",
                count(cause.rows, "row"),
                naming_flags(&cause.error)
            ));
        }
    }
    match &summary.halt {
        _ if was_interrupted => Err(Failure::silent(INTERRUPTED)),
        Some(Halt::Auth(_)) => Err(Failure::silent(AUTH)),
        None | Some(Halt::Budget(_)) if summary.submitted.is_some_and(|it| it.is_detached) => {
            Err(Failure::silent(STILL_RUNNING))
        }
        None if summary.is_complete() => Ok(()),
        _ => Err(Failure::silent(NOT_ALL_DONE)),
    }
}

fn in_queue(submitted: &Submitted) -> String {
    let detached = "; with --detach it collects only the jobs that have ended";
    let detached = if submitted.is_detached { detached } else { "" };
    format!(
        "queue: {} submitted and not yet collected: run the same command with --queue before {}, \
         when the first results expire{detached}",
        count(submitted.tasks, "page"),
        Timestamp::from(submitted.expires_at)
    )
}

fn stood(plan: &Plan) -> Option<String> {
    let [newest, oldest] = <[Duration; 2]>::from(plan.ages?).map(shown_age);
    let ages = if newest == oldest { newest } else { format!("{newest} to {oldest}") };
    Some(format!(
        "stored: {} had a page already, {ages} old; --max-age fetches older ones again",
        count(plan.standing, "row")
    ))
}

/// What each site needed, and what that saved.
fn needs(sites: &[Account]) -> Vec<String> {
    let line = |site: &Account| {
        let routes: Vec<_> =
            site.needed.iter().map(|it| format!("{} by {}", it.pages, it.route)).collect();
        let routes = if routes.is_empty() { "no good page".into() } else { routes.join(", ") };
        format!("  {}: {routes}; {}", site.name, count(site.credits, "credit"))
    };
    let sum = |figure: fn(&Account) -> u64| sites.iter().map(figure).fold(0, u64::saturating_add);
    let mut lines: Vec<_> = sites.iter().take(MOST_SITES_SHOWN).map(line).collect();
    if sites.len() > MOST_SITES_SHOWN {
        lines
            .push(format!("  and {} more, which sdo report lists", sites.len() - MOST_SITES_SHOWN));
    }
    if !sites.is_empty() {
        let (pages, dearest) =
            (count(sum(|it| it.good_pages), "good page"), sum(|it| it.credits_on_dearest_route));
        let credits = count(sum(|it| it.credits), "credit");
        lines.insert(
            0,
            format!("routes: {pages} for {credits}, against {dearest} with --render --super"),
        );
    }
    lines
}

/// What to do about the rows in each state that has any.
fn advice(summary: &Summary) -> Vec<(State, String)> {
    let go_on = match &summary.halt {
        Some(Halt::Budget(_)) if summary.submitted.is_some() => {
            "pages in the queue count against the cap at their worst, so collect them first".into()
        }
        Some(Halt::Budget(_)) => format!(
            "raise --max-credits, which covers earlier runs too: {} credits count against it; \
             keep the other flags as they are",
            summary.plan.spent.saturating_add(summary.credits)
        ),
        Some(Halt::MaxPages(_)) => "raise --max-pages".into(),
        Some(Halt::Auth(_)) => {
            "check the token and the account's credits, then run the same command again".into()
        }
        Some(Halt::Refused(_) | Halt::Unanswered(_)) => {
            "run the same command again when the service is well".into()
        }
        Some(Halt::Local { .. }) => "put the store right, then run the same command again".into(),
        _ => "run the same command again".into(),
    };
    let climb = if summary.sites.is_empty() {
        "; with --auto, by the route that each site needs"
    } else {
        ". That helps only if a route is untried or the site has changed, so check their URLs and \
         --expect first"
    };
    let is_too_large =
        summary.causes.iter().any(|cause| cause.error.contains("`max_response_bytes`"));
    let larger = if is_too_large {
        ", and a page that was too large only with a higher --max-response-bytes"
    } else {
        ""
    };
    let Tally { rejected, failed, uncertain, pending, .. } = summary.rows;
    let unsent = pending.saturating_sub(summary.submitted.map_or(0, |it| it.tasks));
    // A retry that is cut short leaves its rows in the states that they had.
    let is_cut_short = summary.halt.is_some() && pending == 0;
    let subject = if is_cut_short { "to go on" } else { "pending rows" };
    let all = [
        (unsent + u64::from(is_cut_short), State::Pending, format!("{subject}: {go_on}")),
        (
            rejected,
            State::Rejected,
            format!("rejected rows keep their pages: --retry-failed sends them again{climb}"),
        ),
        (failed, State::Failed, "failed rows cost nothing: --retry-failed sends them again".into()),
        (
            uncertain,
            State::Uncertain,
            format!(
                "uncertain rows may have been billed: only --resend-uncertain sends them again{larger}"
            ),
        ),
    ];
    all.into_iter().filter(|(rows, ..)| *rows > 0).map(|(_, state, text)| (state, text)).collect()
}

pub(super) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
