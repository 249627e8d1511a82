//! Crawls of the sandbox's sites, and of small ones made here.

use std::time::Duration;

use sdo_batch::{Batch, Crawl, Engine, Error, Halt, State, Summary};
use sdo_mock::{Reply, Sandbox, SandboxBuilder};
use sdo_ureq::Scrape;

use crate::common::{Shop, age_store, records};

const SHOP: &str = "https://shop.sandbox.example";
const KITCHEN: &str = "https://shop.sandbox.example/categories/kitchen";
const SITE: &str = "https://a.example";

fn capped(engine: Engine) -> Crawl {
    Crawl::new(Batch::on(engine.max_credits(Some(1000))))
}

fn cards(crawl: Crawl) -> Crawl {
    crawl.follow(".card").unwrap().next(".next").unwrap()
}

fn run(shop: &Shop, crawl: Crawl, start: &str) -> Summary {
    crawl.prepare([start], shop.store()).unwrap().run().unwrap()
}

/// [`SITE`], with these links on each path. Any other page has none, and there is no `robots.txt`.
fn site(pages: &[(&str, &str)]) -> SandboxBuilder {
    let page = |links: &str| {
        let links = links.split_whitespace().map(|link| format!("<a href='{link}'>More</a>"));
        Reply::html(format!("<h1>Page</h1>{}", String::from_iter(links)))
    };
    let missing = Reply::html("No such file").status(404);
    let builder = Sandbox::builder()
        .pages(move |_| Some(page("")))
        .page(format!("{SITE}/robots.txt"), missing);
    pages.iter().fold(builder, |it, (path, links)| it.page(format!("{SITE}{path}"), page(links)))
}

/// Each row as `path depth parent`, sorted.
fn rows(shop: &Shop) -> Vec<String> {
    let rows = records(&shop.export()).into_iter().map(|row| {
        format!("{} {} {}", row.url, row.depth.unwrap(), row.linked_from.unwrap_or_default())
    });
    let mut rows: Vec<_> = rows.map(|row| row.replace(SITE, "").trim().to_owned()).collect();
    rows.sort();
    rows
}

#[test]
fn a_whole_site_once_without_what_robots_forbids() {
    let shop = Shop::new(Sandbox::builder());
    let summary = run(&shop, capped(shop.engine()), SHOP);
    // The home page, 12 listings and 120 products, and robots.txt, which is no row.
    assert_eq!((summary.rows.done, summary.credits, summary.is_complete()), (133, 134, true));
    assert_eq!(run(&shop, capped(shop.engine()), "shop.sandbox.example").rows.done, 133);
    assert_eq!((shop.spent(), shop.paid_twice()), (134, 0));
    assert_eq!(run(&shop, capped(shop.engine()).ignore_robots(true), SHOP).credits, 1);
    assert!(shop.having(State::Done).contains(&format!("{SHOP}/cart")));
}

#[test]
fn wider_rules_read_the_stored_pages() {
    let shop = Shop::new(Sandbox::builder());
    let paging = || capped(shop.engine()).next(".next").unwrap();
    assert_eq!(run(&shop, paging(), KITCHEN).credits, 1 + 3);
    let forecast = cards(paging()).dry_run([KITCHEN], shop.store()).unwrap();
    assert_eq!(
        (forecast.plan.to_fetch, forecast.plan.standing, forecast.estimate.likely),
        (30, 3, 30)
    );
    assert_eq!(records(&shop.export()).len(), 3);
    assert_eq!(run(&shop, cards(paging()), KITCHEN).credits, 30);

    let mut table = Vec::new();
    shop.export().write_csv(&mut table).unwrap();
    let table = String::from_utf8(table).unwrap();
    assert!(table.lines().next().unwrap().ends_with(",depth,linked_from"));
    assert!(table.lines().last().unwrap().ends_with(&format!(",1,{KITCHEN}?page=3")), "{table}");
}

#[test]
fn paging_stops_at_the_first_page_with_nothing_new() {
    let endless = |url: &str| {
        let page: u32 = url.split_once("?page=")?.1.parse().ok()?;
        let (item, next) = (page.min(3), page + 1);
        Some(Reply::html(format!(
            "<a class=card href=/p/{item}>It</a><a class=next href=?page={next}>On</a>"
        )))
    };
    let shop = Shop::new(Sandbox::builder().pages(endless));
    for _ in 0..2 {
        let summary = run(&shop, cards(capped(shop.engine())), "https://a.example/c?page=1");
        assert_eq!((summary.rows.done, summary.total_credits), (4 + 3, 8));
    }
}

#[test]
fn both_caps_hold_over_all_runs_and_the_nearest_come_first() {
    let (shop, start) = (Shop::new(Sandbox::builder()), "https://1000.sandbox.example/");
    let engine = || Engine::new(&shop.client(|it| it.max_concurrency(1))).sandbox(false);
    let refusal = Crawl::new(Batch::on(engine())).prepare([start], shop.store()).unwrap_err();
    assert!(refusal.to_string().contains("`max_pages`") && !shop.store().exists());
    for (pages, spent) in [(12, 12), (12, 12), (30, 30)] {
        let summary = run(&shop, Crawl::new(Batch::on(engine())).max_pages(Some(pages)), start);
        assert!(matches!(summary.halt, Some(Halt::MaxPages(_))) && summary.rows.pending > 0);
        assert_eq!(shop.spent(), spent);
        let mut near = records(&shop.export()).into_iter().filter(|row| row.depth < Some(2));
        assert!(near.all(|row| row.state == State::Done));
    }
    let summary = run(&shop, Crawl::new(Batch::on(engine().max_credits(Some(40)))), start);
    assert!(matches!(summary.halt, Some(Halt::Budget(_))));
    assert_eq!((shop.spent(), shop.paid_twice()), (40, 0));
}

#[test]
fn a_sitemaps_entries_are_the_rows_and_can_be_priced_first() {
    let shop = Shop::new(Sandbox::builder());
    let rendered = || Crawl::new(Batch::on(shop.engine()).options(Scrape::default().render()));
    let (crawl, start) = (|| rendered().include("/1.$").unwrap(), format!("{SHOP}/robots.txt"));
    let listed = run(&shop, crawl().list_only(true), &start);
    assert_eq!((listed.credits, listed.rows.pending, listed.rows.total()), (2, 10, 10));
    assert_eq!(crawl().dry_run([&start], shop.store()).unwrap().estimate.likely, 50);
    let summary = run(&shop, crawl().max_pages(Some(99)), &start);
    assert_eq!((summary.credits, summary.rows.done, summary.is_complete()), (50, 10, true));

    let missing = run(&shop, crawl().max_pages(Some(99)), &format!("{SHOP}/sitemap_index.xml"));
    assert!(missing.rows.failed == 1 && missing.causes[0].error.contains("404"));
}

#[test]
fn expectations_spare_listings() {
    let shop = Shop::new(
        Sandbox::builder().page(format!("{SHOP}/products/7"), Reply::html("<h1>Gone</h1>")),
    );
    let expecting = || capped(shop.engine().expect([".price"]).unwrap());
    assert!(matches!(expecting().prepare([SHOP], shop.store()), Err(Error::Input(_))));
    run(&shop, capped(shop.engine()).max_depth(Some(1)), SHOP);
    run(&shop, expecting().follow("[href$=kitchen], .card").unwrap().next(".next").unwrap(), SHOP);
    assert_eq!(shop.having(State::Rejected), [format!("{SHOP}/products/7")]);
    assert_eq!(shop.having(State::Done).len(), 1 + 3 + 29);
}

#[test]
fn an_unreadable_robots_file_closes_its_site() {
    let shop = Shop::new(site(&[]).page(format!("{SITE}/robots.txt"), Reply::new(503)));
    let summary = run(&shop, capped(shop.engine()), SITE);
    assert!(summary.rows.failed == 1 && summary.causes[0].error.contains("`ignore_robots`"));
    assert_eq!(shop.spent(), 0);

    let shop = Shop::new(
        site(&[]).page(format!("{SITE}/robots.txt"), Reply::text("User-agent: *\nDisallow: /")),
    );
    assert!(run(&shop, capped(shop.engine()), SITE).causes[0].error.contains("forbids"));
    assert_eq!(shop.spent(), 1);
}

#[test]
fn a_block_leads_nowhere_until_a_route_gets_past_it() {
    let (shop, start) = (Shop::new(Sandbox::builder()), "https://shell.sandbox.example/");
    let summary = run(&shop, capped(shop.engine()).max_depth(Some(1)), start);
    assert_eq!((summary.rows.rejected, summary.rows.total()), (1, 1));
    let auto = Batch::on(shop.engine().auto(true)).retry_failed(true);
    let summary = run(&shop, Crawl::new(auto).max_pages(Some(9)).max_depth(Some(1)), start);
    assert_eq!((summary.rows.done, summary.rows.total()), (2, 2));
}

#[test]
fn a_page_is_bought_under_one_spelling_whichever_a_run_meets_first() {
    let moved = Reply::html("Moved").header("Scrape.do-Resolved-Url", format!("{SITE}/new"));
    let pages = [
        ("/1", "/p?a=1&b=2 /p?b=2&a=1#x /old"),
        ("/2", "http://a.example/p?b=2&a=1&utm_id=2 /new"),
    ];
    let shop = Shop::new(site(&pages).page(format!("{SITE}/old"), moved));
    assert_eq!(run(&shop, capped(shop.engine()), "https://a.example/1").credits, 4);
    assert_eq!(run(&shop, capped(shop.engine()), "https://a.example/2").credits, 1);
    assert_eq!(rows(&shop), ["/2 0", "/old 1 /2", "/p?a=1&b=2 1 /2"]);
}

#[test]
fn a_shorter_way_that_is_found_later_counts() {
    let pages =
        [("/", "/a /b"), ("/a", "/far"), ("/far", "/x"), ("/b", "/x"), ("/x", "/y"), ("/y", "/z")];
    let shop = Shop::new(site(&pages));
    // The long way is then in the store, and is walked before /b comes.
    run(&shop, capped(shop.engine()).max_depth(Some(3)).exclude("/b").unwrap(), SITE);
    run(&shop, capped(shop.engine()).max_depth(Some(3)), SITE);
    assert_eq!(rows(&shop), ["/ 0", "/a 1 /", "/b 1 /", "/far 2 /a", "/x 2 /b", "/y 3 /x"]);
}

#[test]
fn a_refresh_that_is_cut_short_keeps_every_row() {
    let shop = Shop::new(Sandbox::builder());
    run(&shop, cards(capped(shop.engine())), KITCHEN);
    age_store(&shop.store(), Duration::from_secs(7200));
    let fresh = || cards(capped(shop.engine().max_age(Some(Duration::from_secs(3600)))));
    assert_eq!(fresh().dry_run([KITCHEN], shop.store()).unwrap().plan.to_fetch, 34);
    let summary = run(&shop, fresh().max_pages(Some(2)), KITCHEN);
    assert_eq!((summary.rows.done, summary.rows.pending, summary.credits), (1, 32, 2));
    let summary = run(&shop, fresh().exclude("/products/30").unwrap(), KITCHEN);
    assert_eq!((summary.rows.done, summary.rows.total(), summary.credits), (32, 32, 31));
}

#[test]
fn a_page_that_differs_is_never_bought_unasked() {
    let shop = Shop::new(site(&[("/", "/p")]));
    shop.run("https://a.example/p");
    let german = || {
        Crawl::new(Batch::on(shop.engine()).options(Scrape::default().geo_code("de")))
            .max_pages(Some(9))
    };
    assert_eq!(run(&shop, german(), SITE).credits, 2);
    assert!(matches!(german().prepare([SITE], shop.store()), Err(Error::Differs(_))));
    assert_eq!(shop.paid_twice(), 0);
}

#[test]
fn a_sitemap_that_is_a_page_leads_nowhere() {
    let shop = Shop::new(site(&[("/sitemap.xml", "/about /login")]));
    let summary = run(&shop, capped(shop.engine()), &format!("{SITE}/sitemap.xml"));
    assert_eq!((summary.rows.failed, summary.rows.done, summary.credits), (1, 0, 2));
}

#[test]
fn a_linked_page_is_read_though_a_sitemap_lists_it() {
    let map = Reply::html(format!("<urlset><url><loc>{SITE}/c</loc></url></urlset>"));
    let site = site(&[("/", "/a"), ("/a", "/c"), ("/c", "/p")]);
    let shop = Shop::new(site.page(format!("{SITE}/sitemap.xml"), map));
    let starts = [format!("{SITE}/sitemap.xml"), format!("{SITE}/")];
    capped(shop.engine()).prepare(starts, shop.store()).unwrap().run().unwrap();
    assert!(shop.having(State::Done).contains(&format!("{SITE}/p")));
}

#[test]
fn paging_passes_a_back_arrow_and_stops_in_spite_of_a_sorting_link() {
    let listing = |url: &str| {
        let number: u32 = url.split_once("page=").map_or(1, |(_, it)| it.parse().unwrap());
        let arrows = [number - 1, number + 1].into_iter().filter(|&it| it > 0);
        let arrows =
            String::from_iter(arrows.map(|it| format!("<a class=arrow href=?page={it}>Go</a>")));
        let links =
            format!("<a href=/p/{}>Item</a><a href=?page={number}&sort=up>Sort</a>", number.min(4));
        Some(Reply::html(format!("<h1>Shop</h1>{arrows}{links}")))
    };
    let shop = Shop::new(Sandbox::builder().pages(listing));
    let crawl = capped(shop.engine()).next(".arrow").unwrap().ignore_robots(true);
    // The start, which is also page 1, and pages 1 to 5.
    assert_eq!(run(&shop, crawl, &format!("{SITE}/list")).credits, 6);
}

#[test]
fn a_crawl_needs_a_cap_which_the_store_may_remember() {
    let shop = Shop::new(site(&[("/", "/a")]));
    let bare = |engine| Crawl::new(Batch::on(engine)).prepare([SITE], shop.store());
    assert!(bare(shop.engine()).is_err() && !shop.store().exists());
    run(&shop, capped(shop.engine()), SITE);
    assert!(bare(shop.engine()).unwrap().run().unwrap().is_complete());
    assert!(bare(shop.engine().max_credits(None)).is_err());
}
