//! Verdicts, expectations and automatic routes, through a transport that is the client's own.

use std::sync::{Arc, Mutex};

use sdo_batch::{Batch, Engine, State, Summary};
use sdo_mock::Sandbox;
use sdo_ureq::machine::{Fault, Timeout};
use sdo_ureq::route::Auto;
use sdo_ureq::{
    Billing, Blocking, Body, Request, Scrape, ScrapeDo, Settings, Transport, Url, http,
};

use crate::common::{Client, Shop, records};

const WALL: &str = "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>";
const SHELL: &str = "<script src=/app.js></script><div id=root></div>";

/// Each host is named for what it needs. It notes the URL and the price of every request.
#[derive(Clone, Default)]
struct Web(Arc<Mutex<Vec<(String, u64)>>>);

impl Transport for Web {
    fn send(&self, request: Request, _: Timeout) -> Result<http::Response<Body>, Fault> {
        let sent = Url::parse(&request.uri().to_string()).unwrap();
        let param = |name: &str| sent.query_pairs().find(|(key, _)| key == name).map(|it| it.1);
        let (url, renders, is_super) =
            (param("url").unwrap(), param("render").is_some(), param("super").is_some());
        let is = |kind| url.contains(kind);
        let page = match () {
            _ if is("closed") || (is("hard") && !is_super) => WALL,
            _ if (is("hard") || is("shell")) && !renders => SHELL,
            _ if is("sold-out") => "<h1>Kettle</h1>Sold out",
            _ => "<h1>Kettle</h1><b class=price>9</b>",
        };
        let price = [[1, 5], [10, 25]][usize::from(is_super)][usize::from(renders)];
        self.0.lock().unwrap().push((url.into(), price));
        let reply = http::Response::builder().header("Scrape.do-Request-Cost", price);
        Ok(reply
            .header("Content-Type", "text/html")
            .body(Box::new(page.as_bytes()) as Body)
            .unwrap())
    }
}

impl Web {
    fn client(&self) -> Client {
        let settings = Settings::new()
            .token("a-made-up-token")
            .base_url("http://127.0.0.1:9")
            .max_concurrency(4);
        ScrapeDo::new(Blocking::new().with_transport(self.clone()), settings).unwrap()
    }

    fn engine(&self) -> Engine {
        Engine::new(&self.client())
    }

    fn prices(&self) -> Vec<u64> {
        self.0.lock().unwrap().drain(..).map(|(_, price)| price).collect()
    }
}

fn pages(site: &str, count: u32) -> String {
    (0..count).map(|number| format!("https://{site}.example/p/{number}\n")).collect()
}

fn states(summary: &Summary) -> [u64; 4] {
    [summary.rows.done, summary.rows.rejected, summary.rows.failed, summary.rows.pending]
}

#[test]
fn a_rejected_page_is_kept_and_climbs_on_only_when_asked() {
    let (shop, web) = (Shop::new(Sandbox::builder()), Web::default());
    let summary = shop.finish(Batch::new(&web.client(), Blocking::new()), &pages("hard", 1));
    assert_eq!((states(&summary), web.prices()), ([0, 1, 0, 0], vec![1]));
    let row = records(&shop.export().with_pages()).remove(0);
    assert!(row.error.unwrap().contains("Cloudflare") && row.page.unwrap().text() == WALL);
    let auto = || Batch::on(web.engine().auto(true));
    shop.finish(auto(), &pages("hard", 1));
    assert_eq!(web.prices(), [0; 0]);
    let summary = shop.finish(auto().retry_failed(true), &pages("hard", 1));
    assert_eq!((states(&summary), web.prices()), ([1, 0, 0, 0], vec![10, 25]));
    assert_eq!(summary.sites[0].needed[0].route, "scrapedo/render+super");
}

#[test]
fn a_climb_resumes_under_a_higher_cap_and_buys_no_step_twice() {
    let (shop, web) = (Shop::new(Sandbox::builder()), Web::default());
    let run = |cap| {
        shop.finish(Batch::on(web.engine().auto(true).max_credits(Some(cap))), &pages("hard", 1))
    };
    assert_eq!(
        [5, 12, 36].map(|cap| states(&run(cap))),
        [[0, 0, 0, 1], [0, 0, 0, 1], [1, 0, 0, 0]]
    );
    assert_eq!(web.prices(), [1, 10, 25]);
}

#[test]
fn the_store_keeps_what_a_site_needs() {
    let (shop, web) = (Shop::new(Sandbox::builder()), Web::default());
    let run =
        |count| shop.finish(Batch::on(web.engine().auto(true)), &pages("shell", count)).credits;
    assert!(run(40) < 40 * 5 + 15);
    // One of them may try the cheaper route again. A store that had forgotten would pay 18.
    assert!(run(41) + run(42) + run(43) <= 16);
}

#[test]
fn a_closed_site_is_given_up_and_a_post_never_climbs() {
    let (shop, web) = (Shop::new(Sandbox::builder()), Web::default());
    let summary = shop.finish(Batch::on(web.engine().auto(true)), &pages("closed", 100));
    assert!(
        summary.credits < 140 && summary.rows.failed > 85 && summary.rows.pending == 0,
        "{summary:?}"
    );
    assert!(
        summary
            .causes
            .iter()
            .any(|it| it.state == State::Failed && it.error.contains("closed.example"))
    );
    let post = Batch::on(web.engine().auto(true)).options(Scrape::default().data("a=1"));
    assert_eq!(shop.finish(post, &pages("hard", 1)).credits, 1);
}

#[test]
fn expectations_are_remembered_and_new_ones_judge_for_free() {
    let (shop, web) = (Shop::new(Sandbox::builder()), Web::default());
    let input = pages("open", 2) + &pages("sold-out", 1) + &pages("shell", 1);
    let run = |engine: Engine| states(&shop.finish(Batch::on(engine), &input));
    assert_eq!(run(web.engine()), [3, 1, 0, 0]);
    assert_eq!(run(web.engine().expect([".price"]).unwrap()), [2, 2, 0, 0]);
    assert_eq!(run(web.engine()), [2, 2, 0, 0]);
    assert_eq!(run(web.engine().expect(["script@src"]).unwrap()), [1, 3, 0, 0]);
    assert_eq!(run(web.engine().expect([""; 0]).unwrap()), [3, 1, 0, 0]);
    assert_eq!(web.prices().len(), 4);
}

#[test]
fn a_field_that_no_route_brings_costs_three_samples() {
    let (shop, web) = (Shop::new(Sandbox::builder()), Web::default());
    let summary = shop
        .finish(Batch::on(web.engine().auto(true).expect([".prize"]).unwrap()), &pages("open", 50));
    assert_eq!((summary.credits, summary.rows.rejected), (50 + 3 * 30, 50));
    assert!(summary.causes[0].error.contains(".prize"));
}

#[test]
fn the_router_needs_no_store() {
    let web = Web::default();
    let auto = Auto::new(&web.client());
    let page = auto.scrape("https://hard.example/p/0").unwrap();
    assert!(page.verdict().is_good() && page.billing() == Billing::Yes(36));
    let closed = (0..4).map(|number| auto.scrape(format!("https://closed.example/p/{number}")));
    let closed: Vec<_> = closed.map(|page| page.map(|it| it.verdict().is_good()).ok()).collect();
    assert_eq!(closed, [Some(false), Some(false), Some(false), None]);
}

#[test]
fn a_retry_that_is_cut_short_goes_on_where_it_stopped() {
    let (shop, web) = (Shop::new(Sandbox::builder()), Web::default());
    let input = pages("closed", 4);
    shop.finish(Batch::on(web.engine()), &input);
    let retry = |cap| {
        let batch =
            Batch::on(web.engine().max_credits(cap)).options(Scrape::default().super_proxy());
        shop.finish(batch.retry_failed(true), &input).credits
    };
    assert_eq!([Some(25), None, None].map(retry), [20, 20, 40]);
}

#[test]
fn a_climb_that_was_cut_short_takes_a_route_that_is_then_named() {
    let (shop, web) = (Shop::new(Sandbox::builder()), Web::default());
    let input = "https://shell.example/p/0#reviews";
    shop.finish(Batch::on(web.engine().auto(true).max_credits(Some(3))), input);
    let rendered = || Batch::on(web.engine().max_credits(None)).options(Scrape::default().render());
    assert_eq!([0; 2].map(|_| shop.finish(rendered(), input).rows.done), [1, 1]);
    assert_eq!(web.prices(), [1, 5]);
}

#[test]
fn a_rejected_page_outlives_a_free_failure_and_can_still_be_judged() {
    let shop = Shop::new(Sandbox::builder().fault_every(2, sdo_mock::Reply::new(400)));
    let run = |engine: Engine, retry| {
        states(&shop.finish(Batch::on(engine).retry_failed(retry), &pages("a", 1)))
    };
    assert_eq!(run(shop.engine().expect([".prize"]).unwrap(), false), [0, 1, 0, 0]);
    assert_eq!(run(shop.engine(), true), [0, 1, 0, 0]);
    assert_eq!(
        (run(shop.engine().expect([".price"]).unwrap(), false), shop.spent()),
        ([1, 0, 0, 0], 1)
    );
    let guest = shop.engine().expect([".other"]).unwrap();
    assert!(sdo_batch::Fetcher::open(&guest, Some(&shop.store()), Default::default()).is_err());
}
