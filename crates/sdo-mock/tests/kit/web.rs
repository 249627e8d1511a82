//! The sandbox's sites.

use std::collections::HashSet;

use sdo_extract::Document;
use sdo_mock::{FakeClock, Sandbox};
use sdo_proto::scrapedo::jobs::JobOptions;
use sdo_proto::{Direct, Json, Page, Scrape, ScrapeDo, Settings, Wait};
use sdo_ureq::Blocking;
use sdo_zenrows::ZenRows;

fn driver() -> Blocking {
    Blocking::new().with_clock(FakeClock::new()).with_env(|_| None)
}

fn fetch(sandbox: &Sandbox, url: &str) -> Document {
    let page = ScrapeDo::new(driver(), sandbox.settings()).unwrap().scrape(url).unwrap();
    assert_eq!(page.status(), 200, "{url}");
    Document::new(page.text().as_bytes(), page.header("content-type").as_deref(), Some(url))
        .unwrap()
}

/// A product, a shell, a challenge or a refusal, by its first letter.
fn kind(text: Option<String>) -> char {
    match text {
        Some(text) if text.contains("class=\"price\"") => 'p',
        Some(text) if text.contains("id=\"root\"") => 's',
        Some(text) if text.contains("_cf_chl_opt") => 'c',
        _ => 'r',
    }
}

#[test]
fn guarded_hosts_are_the_same_on_every_service() {
    let text = |page: sdo_proto::Result<Page>| page.ok().map(|page| page.text().into_owned());
    let tiers = [(false, false, 1), (true, false, 5), (false, true, 10), (true, true, 25)];
    let hosts = [
        ("plain", "pppp"),
        ("shell", "spsp"),
        ("walled", "ccpp"),
        ("refusing", "rrpp"),
        ("hard", "ccsp"),
    ];
    for (host, kinds) in hosts {
        let (sandbox, url) =
            (Sandbox::start().unwrap(), format!("https://{host}.sandbox.example/1"));
        let scrapedo = ScrapeDo::new(driver(), sandbox.settings()).unwrap();
        let zenrows = ZenRows::new(driver(), sandbox.settings()).unwrap();
        for ((browser, residential, price), expected) in tiers.into_iter().zip(kinds.chars()) {
            let spent = sandbox.books().credits_spent;
            let (mut scrape, mut zen) = (Scrape::new(&url), sdo_zenrows::Scrape::new(&url));
            (scrape.render, scrape.super_proxy) = (browser, residential);
            (zen.js_render, zen.premium_proxy) = (browser, residential);
            let mut options = JobOptions::new().raw("Super", &Json::new(&residential));
            if browser {
                options = options.raw("Render", &"{}".parse::<Json>().unwrap());
            }
            let job = scrapedo.jobs().create([&url], &options).unwrap();
            scrapedo.jobs().wait(&job.id, Wait::default()).unwrap();
            let task = scrapedo.jobs().result(&job.id, &job.task_ids[0]).unwrap();
            let task = Some(task.content);
            let pages = [text(scrapedo.scrape(scrape)), text(zenrows.scrape(zen)), task];
            assert_eq!(pages.map(kind), [expected; 3], "{host} for {price}");
            let billed = if expected == 'r' { 0 } else { 3 * price };
            assert_eq!(sandbox.books().credits_spent - spent, billed, "{host} for {price}");
        }
        let direct = Direct::new(driver(), Settings::new()).unwrap();
        assert!(kinds.starts_with(kind(text(direct.scrape(sandbox.direct_url(&url))))), "{host}");
    }
}

#[test]
fn markup_says_what_the_page_shows() {
    let sandbox = Sandbox::start().unwrap();
    let page = fetch(&sandbox, "https://shop.example/products/kettle");
    let shown = ["h1", ".price"].map(|css| page.first(&css.parse().unwrap()).unwrap());
    assert_eq!(shown, ["Pewter bowl 4562", "$187.17"]);
    let product = page.product().unwrap().unwrap();
    assert_eq!([product.name.unwrap(), format!("${}", product.price.unwrap())], shown);

    let feed = fetch(&sandbox, "https://blog.sandbox.example/feed.xml").feed().unwrap();
    let article = fetch(&sandbox, feed.entries[0].as_str()).article().unwrap().unwrap();
    assert_eq!(article.title.as_deref(), Some("How to descale a kettle"));
    assert!(article.text().contains("white vinegar") && !article.text().contains("All articles"));
}

#[test]
fn links_lead_to_each_product_of_the_sitemap() {
    let sandbox = Sandbox::start().unwrap();
    for (site, sitemap, products) in [("shop", "sitemap.xml", 120), ("125", "sitemap-0.xml", 125)] {
        let home = format!("https://{site}.sandbox.example/");
        let (mut waiting, mut seen) = (vec![home.clone()], HashSet::from([home.clone()]));
        while let Some(url) = waiting.pop() {
            let links = fetch(&sandbox, &url).links_in(&".category, .next, .card".parse().unwrap());
            let links = links
                .unwrap()
                .into_iter()
                .map(|link| link.as_str().split("?utm").take(1).collect());
            waiting.extend(links.filter(|link: &String| seen.insert(link.clone())));
        }
        let entries = fetch(&sandbox, &format!("{home}{sitemap}")).feed().unwrap().entries;
        assert_eq!(entries.len(), products);
        assert!(entries.iter().all(|entry| seen.contains(entry.as_str())), "{site}");
    }
    let index = fetch(&sandbox, "https://100001.sandbox.example/sitemap.xml").feed().unwrap();
    let last = fetch(&sandbox, index.entries[2].as_str()).feed().unwrap().entries;
    assert_eq!(Vec::from_iter(last.iter().map(|entry| entry.path())), ["/products/100000"]);
}
