use std::sync::{Arc, Barrier};
use std::thread;

use sdo_mock::{FakeClock, Reply, Sandbox};
use sdo_proto::scrapedo::Output;
use sdo_proto::scrapedo::jobs::{JobFilter, JobOptions, State};
use sdo_proto::{ApiKind, Billing, Direct, ErrorKind, Scrape, ScrapeDo, Settings, Wait};
use sdo_ureq::Blocking;
use sdo_zenrows::{ZenRows, ZenRowsPage};
use serde_json::{Value, json};

const URL: &str = "https://shop.example/kettle?a=<b>";

fn driver() -> Blocking {
    Blocking::new().with_clock(FakeClock::new()).with_env(|_| None)
}

fn client(settings: Settings) -> ScrapeDo<Blocking> {
    ScrapeDo::new(driver(), settings).unwrap()
}

#[test]
fn any_url_is_the_same_page_on_every_service_and_in_every_coding() {
    let sandbox = Sandbox::start().unwrap();
    let page = client(sandbox.settings()).scrape(URL).unwrap();
    let text = page.text();
    assert_eq!(page.header("content-encoding").as_deref(), Some("gzip"));
    assert!(
        text.contains("<title>") && text.contains("class=\"price\">$") && !text.contains("<b>")
    );

    for (offer, coding) in [("br", Some("br")), ("identity", None)] {
        let page = client(sandbox.settings().accept_encoding(offer)).scrape(URL).unwrap();
        assert_eq!((page.header("content-encoding").as_deref(), &page.text()), (coding, &text));
    }
    assert_eq!(
        ZenRows::new(driver(), sandbox.settings()).unwrap().scrape(URL).unwrap().text(),
        text
    );
    let direct = Direct::new(driver(), Settings::new()).unwrap();
    assert_eq!(direct.scrape(sandbox.direct_url(URL)).unwrap().text(), text);
    assert_ne!(direct.scrape(sandbox.direct_url("https://b.example")).unwrap().text(), text);
    assert_eq!(sandbox.books().charges[URL], 4);
}

#[test]
fn it_charges_by_the_price_list_until_the_credits_are_spent() {
    let sandbox = Sandbox::builder().credits(52).slots(7).start().unwrap();
    let (client, plain) = (client(sandbox.settings()), || Scrape::new(URL));
    let scrapes =
        [plain(), plain().render(), plain().super_proxy(), plain().render().super_proxy()];
    let costs = scrapes.map(|scrape| client.scrape(scrape).unwrap().cost().unwrap());
    assert_eq!(costs, [1, 5, 10, 25]);

    let search = client.plugin("google/search", &json!({"q": "tea"})).unwrap();
    assert_eq!((search.cost(), search.remaining_credits()), (Some(10), Some(1)));
    assert_eq!(search.json::<Value>().unwrap()["params"], json!({"q": "tea"}));

    assert_eq!(client.scrape(plain().render()).unwrap_err().kind(), ErrorKind::Api(ApiKind::Auth));
    let usage = client.usage().unwrap();
    assert_eq!((usage.remaining_monthly_credits, usage.concurrent_requests), (1, 7));
    assert_eq!(sandbox.books().credits_spent, 51);
}

#[test]
fn it_serves_markdown_and_the_browsers_report() {
    let sandbox = Sandbox::start().unwrap();
    let client = client(sandbox.settings());
    let markdown = client.scrape(Scrape::new(URL).output(Output::Markdown)).unwrap();
    assert!(markdown.text().starts_with("# "));
    let shot = client.scrape(Scrape::new(URL).render().return_json().screenshot()).unwrap();
    let report = shot.browser_report().unwrap();
    assert!(report.content.contains("<title>"));
    assert!(report.screenshots[0].bytes().unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_wrong_token_is_refused_as_each_service_does_it() {
    let sandbox = Sandbox::start().unwrap();
    let settings = sandbox.settings().token("not-the-token");
    let client = client(settings.clone());
    assert_eq!(client.scrape(URL).unwrap_err().status().unwrap(), 401);
    assert_eq!(client.usage().unwrap_err().status().unwrap(), 502);
    assert_eq!(client.jobs().me().unwrap_err().status().unwrap(), 401);
    let page = ZenRows::new(driver(), settings).unwrap().scrape(URL).unwrap();
    assert_eq!(page.problem().unwrap().code.as_deref(), Some("AUTH003"));
    assert_eq!(sandbox.books().credits_spent, 0);
}

#[test]
fn pages_are_charged_for_and_faults_are_free() {
    let sandbox = Sandbox::builder()
        .page("https://a.example/gone", Reply::html("No kettle").status(404))
        .page("https://a.example/cut", Reply::html("Half a kettle").cut())
        .pages(|url| url.ends_with("/down").then(|| Reply::new(503)))
        .fault(URL, Reply::new(502))
        .fault(URL, Reply::new(429))
        .start()
        .unwrap();
    let client = client(sandbox.settings());
    assert_eq!(client.scrape(URL).unwrap().cost(), Some(1));
    assert_eq!(sandbox.books().requests, 3);
    assert_eq!(client.scrape("https://a.example/gone").unwrap().text(), "No kettle");
    assert_eq!(client.scrape("https://a.example/cut").unwrap_err().billing(), Billing::Yes(1));
    assert_eq!(client.scrape("https://a.example/down").unwrap_err().cost(), Some(0));
    assert_eq!(sandbox.books().credits_spent, 3);

    let transparent = Scrape::new("https://a.example/down").transparent_response();
    assert_eq!(client.scrape(transparent).unwrap().status(), 503);
}

#[test]
fn without_books_it_keeps_only_totals() {
    let sandbox =
        Sandbox::builder().without_books().fault_every(3, Reply::new(502)).start().unwrap();
    let client = client(sandbox.settings());
    (0..5).for_each(|number| drop(client.scrape(format!("{URL}{number}")).unwrap()));
    let books = sandbox.books();
    assert_eq!((books.requests, books.pages_charged, books.charges.len()), (7, 5, 0));
    assert_eq!(sandbox.connections(), 1);
}

#[test]
fn a_request_beyond_the_slots_gets_a_429() {
    let barrier = Arc::new(Barrier::new(3));
    let holding = barrier.clone();
    let hold_the_slot = move |_: &str| {
        holding.wait();
        holding.wait();
        None
    };
    let sandbox = Sandbox::builder().slots(2).pages(hold_the_slot).start().unwrap();
    let scrape = || client(sandbox.settings().retries(0)).scrape(URL);
    let refused = thread::scope(|scope| {
        scope.spawn(|| scrape().unwrap());
        scope.spawn(|| scrape().unwrap());
        barrier.wait();
        let refused = scrape();
        barrier.wait();
        refused
    });
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::Api(ApiKind::Concurrency));
    let books = sandbox.books();
    assert_eq!((books.peak_concurrency, books.too_many_requests, books.pages_charged), (2, 1, 2));
}

#[test]
fn with_demo_jobs_an_id_from_an_earlier_sandbox_leads_somewhere() {
    let fresh = |demo: bool| {
        let builder = Sandbox::builder();
        let sandbox = if demo { builder.demo_jobs() } else { builder }.start().unwrap();
        (client(sandbox.settings()).jobs(), sandbox)
    };
    let created = fresh(true).0.create([URL], &JobOptions::new()).unwrap();
    let id = &created.id;
    assert_eq!(fresh(true).0.list(&JobFilter::new()).unwrap().total_count, 3);
    assert_eq!(fresh(true).0.wait(id, Wait::default()).unwrap().state, State::Success);
    assert_eq!(fresh(true).0.result(id, &created.task_ids[0]).unwrap().state, State::Success);
    fresh(true).0.cancel(id).unwrap();
    assert_eq!(fresh(false).0.status(id).unwrap_err().status().unwrap(), 404);
}
