//! Scrape.do's gateway: pages, plugins and `/info`.

use serde_json::{Value, json};

use super::account::Refused;
use super::browser::Report;
use super::web::{self, Visit};
use super::{Gateway, Outcome, price};
use crate::params::Params;
use crate::{Reply, TOKEN};

pub(super) const WRONG_TOKEN: &str = "The sandbox does not know this token: use sdo_mock::TOKEN.";
pub(super) const NO_CREDITS: &str = "The sandbox's credits are spent.";
pub(super) const NOT_A_TARGET: &str = "The target must be an absolute http or https URL.";

pub(super) fn answer(gateway: &Gateway, path: &str, params: &Params) -> Reply {
    if params.text("token") != TOKEN {
        // The real `/info` too has a status of its own for this.
        return refusal(if path == "/info" { 502 } else { 401 }, WRONG_TOKEN);
    }
    match (path, path.strip_prefix("/plugin/")) {
        ("/", _) => scrape(gateway, params),
        ("/info", _) => info(gateway),
        (_, Some(route)) => plugin(gateway, route, params),
        _ => refusal(400, "The sandbox has no such path."),
    }
}

fn scrape(gateway: &Gateway, params: &Params) -> Reply {
    let Some(url) = params.target() else {
        return refusal(400, NOT_A_TARGET);
    };
    let visit = Visit {
        browser: params.flag("render"),
        residential: params.flag("super"),
        markdown: params.text("output") == "markdown",
    };
    let (price, made_up) = (price(visit), || web::page(url, visit));
    let outcome = gateway.fetch(url, price, params.flag("transparentResponse"), made_up);
    billed(outcome, price, |page| {
        let page = if params.flag("returnJSON") { report(params).around(url, &page) } else { page };
        let status = page.status;
        page.header("Scrape.do-Initial-Status-Code", status)
            .header("Scrape.do-Target-Url", url)
            .header("Scrape.do-Resolved-Url", url)
            .header("Scrape.do-Request-Id", format!("sandbox-{:08x}", web::hash(url)))
    })
}

fn report(params: &Params) -> Report {
    Report {
        screenshot: params.flag("screenShot") || params.get("particularScreenShot").is_some(),
        full_screenshot: params.flag("fullScreenShot"),
        frames: params.flag("showFrames"),
        websockets: params.flag("showWebsocketRequests"),
        actions: serde_json::from_str(params.text("playWithBrowser")).unwrap_or_default(),
    }
}

fn plugin(gateway: &Gateway, route: &str, params: &Params) -> Reply {
    let made_up = || match route {
        "amazon/" => web::page(params.text("url"), Visit::default()),
        _ => {
            let own = params.0.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("token"));
            web::listing(route, &own.cloned().collect::<Value>())
        }
    };
    let price = plugin_price(route);
    billed(gateway.fetch(route, price, false, made_up), price, |page| page)
}

pub(super) fn plugin_price(route: &str) -> u64 {
    match route {
        "google/search/ai-overview" => 5,
        _ if route.starts_with("google/") => 10,
        _ => 1,
    }
}

fn info(gateway: &Gateway) -> Reply {
    Reply::json(json!({
        "IsActive": true,
        "ConcurrentRequest": gateway.setup.slots,
        "RemainingConcurrentRequest": gateway.account.free_slots(),
        "MaxMonthlyRequest": gateway.setup.credits,
        "RemainingMonthlyRequest": gateway.account.balance(),
    }))
}

fn billed(outcome: Outcome, price: u64, dress: impl FnOnce(Reply) -> Reply) -> Reply {
    match outcome {
        Outcome::Paid(page, balance) => dress(page)
            .header("Scrape.do-Request-Cost", price)
            .header("Scrape.do-Remaining-Credits", balance),
        Outcome::Failed(page) => {
            refusal(502, &target_failed(&page)).header("Scrape.do-Request-Cost", 0)
        }
        Outcome::Fault(fault) => fault,
        Outcome::Refused(Refused::NoSlot) => refusal(429, "All of the sandbox's slots are in use."),
        Outcome::Refused(Refused::NoCredits) => refusal(401, NO_CREDITS),
    }
}

pub(super) fn target_failed(page: &Reply) -> String {
    format!("The target answered with {}.", page.status)
}

fn refusal(status: u16, message: &str) -> Reply {
    Reply::json(json!({"StatusCode": status, "Message": [message]})).status(status)
}
