//! The ZenRows scraper API.

use sdo_proto::Request;
use serde_json::json;

use super::account::Refused;
use super::scrapedo::{NO_CREDITS, NOT_A_TARGET, WRONG_TOKEN, target_failed};
use super::web::{self, Visit};
use super::{Gateway, Outcome, browser, price};
use crate::params::Params;
use crate::{Reply, TOKEN};

const DOLLARS_PER_CREDIT: f64 = 0.001;

pub(super) fn answer(gateway: &Gateway, params: &Params) -> Reply {
    let url = match (params.text("apikey"), params.target()) {
        (TOKEN, Some(url)) => url,
        (TOKEN, None) => return problem(400, "REQS004", NOT_A_TARGET),
        ("", _) => return problem(401, "AUTH001", "The request has no API key."),
        _ => return problem(401, "AUTH003", WRONG_TOKEN),
    };
    let visit = Visit {
        browser: params.flag("js_render"),
        residential: params.flag("premium_proxy"),
        markdown: matches!(params.text("response_type"), "markdown" | "plaintext"),
    };
    let price = price(visit);
    let reply = match gateway.fetch(url, price, false, || made_up(url, visit, params)) {
        Outcome::Paid(page, _) => page
            .header("X-Request-Credits", price)
            .header("X-Request-Cost", format!("{:.3}", price as f64 * DOLLARS_PER_CREDIT))
            .header("Zr-Final-Url", url),
        Outcome::Failed(page) => {
            let status = if params.flag("original_status") { page.status } else { 422 };
            problem(status, "RESP001", &target_failed(&page))
        }
        Outcome::Fault(fault) => return fault,
        Outcome::Refused(Refused::NoSlot) => problem(429, "AUTH006", "No slot is free."),
        Outcome::Refused(Refused::NoCredits) => problem(402, "AUTH004", NO_CREDITS),
    };
    reply
        .header("X-Request-Id", format!("sandbox-{:08x}", web::hash(url)))
        .header("Concurrency-Limit", gateway.setup.slots)
        .header("Concurrency-Remaining", gateway.account.free_slots())
}

pub(super) fn subscription(gateway: &Gateway, request: &Request) -> Reply {
    if request.headers().get("x-api-key").is_none_or(|key| key != TOKEN) {
        return problem(401, "AUTH003", WRONG_TOKEN);
    }
    let api = json!({"concurrency": {"limit": gateway.setup.slots}});
    Reply::json(json!({"status": "ACTIVE", "plan": {"products": {"api": api}}}))
}

fn made_up(url: &str, visit: Visit, params: &Params) -> Reply {
    let extracts = ["css_extractor", "autoparse", "extract", "outputs"];
    let page = web::page(url, visit);
    if page.status != 200 {
        page
    } else if params.flag("json_response") {
        Reply::json(json!({"html": String::from_utf8_lossy(&page.body), "xhr": []}))
    } else if params.flag("screenshot") {
        browser::screenshot()
    } else if let Some(name) = extracts.into_iter().find(|name| params.get(name).is_some()) {
        web::listing(name, &json!({"url": url}))
    } else {
        page
    }
}

fn problem(status: u16, code: &str, detail: &str) -> Reply {
    let title = format!("The sandbox refused ({code})");
    let body = json!({"code": code, "title": title, "detail": detail, "status": status, "instance": "/v1"});
    Reply::typed("application/problem+json", body.to_string()).status(status)
}
