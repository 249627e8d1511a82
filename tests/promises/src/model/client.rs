//! A client of any service, and the calls that it can make with one request.

use std::time::Duration;

use sdo_gofetch::GoFetch;
use sdo_gofetch::feeds::Purchase;
use sdo_gofetch::jobs::NewJob;
use sdo_gofetch::webhooks::WebhookOptions;
use sdo_proto::machine::Call;
use sdo_proto::scrapedo::jobs::JobOptions;
use sdo_proto::service::Price;
use sdo_proto::{Direct, Fetch, Limiter, Page, SansIo, Scrape, ScrapeDo, Settings};
use sdo_zenrows::ZenRows;

use super::rules::Rules;
use crate::Input;
use crate::token::{Token, assert_unshown};

const TARGET: &str = "https://a.example/page";

#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) retries: u32,
    pub(crate) backoff: Duration,
    pub(crate) max_backoff: Duration,
    pub(crate) resend_unanswered: bool,
    pub(crate) cap: usize,
    pub(crate) concurrency: usize,
    pub(crate) interval: Duration,
    pub(crate) credits: Option<u64>,
}

impl Limits {
    /// Any retry policy, and a limiter that holds nothing back.
    pub(crate) fn new(input: &mut Input<'_>) -> Self {
        let mut pause = |usual| match input.number(0..=7) {
            7 => Duration::MAX,
            6 => Duration::ZERO,
            5 => Duration::from_millis(1200),
            _ => Duration::from_millis(usual),
        };
        Limits {
            backoff: pause(500),
            max_backoff: pause(30_000),
            retries: input.pick(&[2, 3, 1, 0, 40]),
            cap: input.pick(&[1 << 20, 1 << 20, 1 << 20, 64]),
            resend_unanswered: input.one_in(4),
            concurrency: 0,
            interval: Duration::ZERO,
            credits: None,
        }
    }
}

/// What the referee has to know of a call.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Order {
    pub(super) rules: Rules,
    pub(crate) price: Option<Price>,
    pub(crate) takes_slot: bool,
}

#[derive(Debug)]
enum Service {
    ScrapeDo(ScrapeDo<SansIo>),
    ZenRows(ZenRows<SansIo>),
    Direct(Direct<SansIo>),
    GoFetch(GoFetch<SansIo>),
}

#[derive(Debug)]
pub(crate) struct Client {
    service: Service,
    pub(crate) limits: Limits,
    /// What the other side echoes.
    pub(crate) token: Token,
}

impl Client {
    pub(crate) fn new(input: &mut Input<'_>, limits: Limits) -> Self {
        let mut token = Token::new(input);
        let mut settings = Settings::new()
            .token(&token.0)
            .retries(limits.retries)
            .backoff(limits.backoff)
            .max_backoff(limits.max_backoff)
            .max_response_bytes(limits.cap)
            .max_concurrency(limits.concurrency)
            .min_interval(limits.interval);
        settings.resend_unanswered = limits.resend_unanswered;
        settings.max_credits = limits.credits;
        let service = match input.number(0..=4) {
            0 | 1 => ScrapeDo::new(SansIo, settings).map(Service::ScrapeDo),
            2 => ZenRows::new(SansIo, settings).map(Service::ZenRows),
            // It bills in money, and so takes no budget of credits.
            3 if limits.credits.is_none() => GoFetch::new(SansIo, settings).map(Service::GoFetch),
            _ => {
                token = Token("there-is-no-token".to_owned());
                Direct::new(SansIo, settings).map(Service::Direct)
            }
        };
        let service = service.expect("sound settings");
        assert_unshown(&format!("{service:?}"));
        Client { service, limits, token }
    }

    pub(crate) fn limiter(&self) -> &Limiter {
        match &self.service {
            Service::ScrapeDo(client) => client.limiter(),
            Service::ZenRows(client) => client.limiter(),
            Service::Direct(client) => client.limiter(),
            Service::GoFetch(client) => client.limiter(),
        }
    }

    /// A call, whose value is kept if it is a page.
    pub(crate) fn call(&self, input: &mut Input<'_>) -> (Order, Call<Option<Page>>) {
        match &self.service {
            Service::ScrapeDo(client) => scrape_do(input, client),
            Service::ZenRows(client) => {
                let allowed = input.one_in(2).then(|| input.pick(&[429, 500, 422, 403]));
                let mut scrape = sdo_zenrows::Scrape::new(TARGET)
                    .allowed_status_codes(allowed)
                    .method(input.pick(&["GET", "GET", "POST", "PUT"]));
                scrape.js_render = input.one_in(2);
                let price = Price::fixed(if scrape.js_render { 5 } else { 1 });
                page(Rules::ZenRows { allowed }, Some(price), client.scrape(scrape))
            }
            Service::GoFetch(client) => gofetch(input, client),
            Service::Direct(client) => {
                let fetch = Fetch::new(TARGET).header("Authorization", "a").header("Cookie", "b");
                page(Rules::Direct, None, client.scrape(fetch))
            }
        }
    }
}

fn scrape_do(input: &mut Input<'_>, client: &ScrapeDo<SansIo>) -> (Order, Call<Option<Page>>) {
    // The gateway may turn on its dearest options by itself, and some sites cost more still.
    let price = |list| Some(Price { list, most: 25, on_new_site: 200 });
    let jobs = client.jobs();
    match input.number(0..=9) {
        0..=4 => {
            let methods =
                ["GET", "GET", "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
            let mut scrape = Scrape::new(TARGET).method(input.pick(&methods));
            (scrape.transparent_response, scrape.super_proxy) = (input.one_in(3), input.one_in(3));
            let rules = Rules::Gateway { transparent: scrape.transparent_response };
            page(rules, price(if scrape.super_proxy { 10 } else { 1 }), client.scrape(scrape))
        }
        5 => {
            let call = client.plugin("google/search", &[("q", "rust")]);
            let price = Price { list: 10, most: 25, on_new_site: 25 };
            page(Rules::Gateway { transparent: false }, Some(price), call)
        }
        6 => value(Rules::Usage, None, client.usage()),
        7 => value(Rules::Jobs, price(1), jobs.create([TARGET], &JobOptions::new())),
        8 => value(Rules::Jobs, None, jobs.status("job")),
        _ => value(Rules::Jobs, None, jobs.cancel("job")),
    }
}

fn gofetch(input: &mut Input<'_>, client: &GoFetch<SansIo>) -> (Order, Call<Option<Page>>) {
    let feed = client.feed("creators");
    let hook = WebhookOptions::new().url(TARGET).events(["job.failed"]);
    let purchase = Purchase::new().idempotency_key("key").expected_items(10);
    let (once, paid, call) = match input.number(0..=5) {
        0 => (
            true,
            true,
            client.jobs().create(&NewJob::new("tiktok", &serde_json::json!({}))).map(drop),
        ),
        1 => (true, false, client.webhooks().create(&hook).map(drop)),
        2 => (false, true, feed.ack("batch").map(drop)),
        3 => (false, true, feed.buy(&purchase).map(drop)),
        4 => (false, false, feed.pull().map(drop)),
        _ => (false, false, feed.overview().map(drop)),
    };
    input.reach("GoFetch");
    let (rules, price) = (Rules::GoFetch { once, paid }, paid.then_some(Price::fixed(0)));
    (Order { rules, price, takes_slot: true }, call.map(|()| None))
}

fn page(rules: Rules, price: Option<Price>, call: Call<Page>) -> (Order, Call<Option<Page>>) {
    (Order { rules, price, takes_slot: true }, call.map(Some))
}

fn value<T: Send + 'static>(
    rules: Rules,
    price: Option<Price>,
    call: Call<T>,
) -> (Order, Call<Option<Page>>) {
    (Order { rules, price, takes_slot: false }, call.map(|_| None))
}
