//! The core's `Scrape` on every service.

use std::time::Duration;

use sdo_mock::Sandbox;
use sdo_proto::scrapedo::{Device, Output};
use sdo_proto::{
    ApiKind, Client, Direct, Driver, ErrorKind, Page, Provider, SansIo, Scrape, ScrapeDo, Settings,
    http,
};
use sdo_ureq::Blocking;
use sdo_zenrows::ZenRows;

const URL: &str = "https://shop.example/kettle";

fn paid(settings: &Settings) -> [Box<dyn Provider>; 2] {
    [
        Box::new(ScrapeDo::new(SansIo, settings.clone()).unwrap()),
        Box::new(ZenRows::new(SansIo, settings.clone()).unwrap()),
    ]
}

/// Batch stores are keyed by these bytes.
#[test]
fn options_keep_their_order_on_the_wire() {
    let scrape = Scrape::new("https://a.example")
        .render()
        .super_proxy()
        .geo_code("de")
        .session_id("007")
        .custom_wait(Duration::from_millis(9))
        .particular_screenshot("h1")
        .output(Output::Markdown)
        .set_cookies("a=1")
        .json(&[1])
        .param("autoparse", "true");
    let [_, zenrows] = paid(&Settings::new().token("secret-key"));
    let order = zenrows.order(&scrape).unwrap();
    assert_eq!(
        order.target,
        "url=https%3A%2F%2Fa.example&js_render=true&premium_proxy=true&proxy_country=de&session_id=7\
         &wait=9&screenshot=true&screenshot_selector=h1&response_type=markdown&custom_headers=true\
         &autoparse=true"
    );
    assert_eq!((order.method.as_str(), &order.body[..]), ("POST", &b"[1]"[..]));
    assert_eq!(
        ["cookie", "content-type"].map(|name| &order.headers[name]),
        ["a=1", "application/json"]
    );
}

#[test]
fn a_refusal_names_the_option_as_the_caller_knows_it() {
    let [_, zenrows] = paid(&Settings::new().token("secret-key"));
    let direct = Direct::new(SansIo, Settings::new()).unwrap();
    let table: [(&dyn Provider, Scrape, &str); _] = [
        (&*zenrows, Scrape::new(URL).device(Device::Mobile), "`device` has no counterpart"),
        (&*zenrows, Scrape::new(URL).geo_code("de"), "`geo_code` needs `super_proxy`"),
        (&*zenrows, Scrape::new(URL).return_json(), "`return_json` needs `render`"),
        (&*zenrows, Scrape::new(URL).session_id(0), "`session_id` is from 1"),
        (&direct, Scrape::new(URL).render(), "`render` has no counterpart"),
        (&direct, Scrape::new(URL).method("HEAD"), "`method` has no counterpart"),
    ];
    for (provider, scrape, words) in table {
        let unsent = Blocking::new().with_transport(sdo_mock::Mock::new([]));
        let errors = [
            provider.order(&scrape).unwrap_err(),
            unsent.run(provider.page_call(&scrape)).unwrap_err(),
        ];
        assert!(errors.iter().all(|error| error.to_string().contains(words)), "{errors:?}");
    }
    assert!(direct.order(&Scrape::new(URL).method("get").output(Output::Raw)).is_ok());
}

#[test]
fn a_wrong_token_and_spent_credits_have_their_own_kinds() {
    let sandbox = Sandbox::builder().credits(0).start().unwrap();
    for (settings, kind) in [
        (sandbox.settings(), ApiKind::InsufficientCredits),
        (sandbox.settings().token("mistyped-token"), ApiKind::Auth),
    ] {
        for provider in paid(&settings) {
            let error = Blocking::new().run(provider.page_call(&URL.into())).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Api(kind), "{}", provider.name());
        }
    }
}

#[test]
fn one_scrape_goes_from_service_to_service() {
    let (sandbox, scrape) = (Sandbox::start().unwrap(), Scrape::new(URL).render());
    let refused =
        ZenRows::new(Blocking::new(), sandbox.settings().token("mistyped-token")).unwrap();
    let second = ScrapeDo::new(Blocking::new(), sandbox.settings()).unwrap();
    assert_eq!(refused.scrape(&scrape).or_else(|_| second.scrape(&scrape)).unwrap().status(), 401);
    assert_eq!(refused.fetch(&scrape).or_else(|_| second.fetch(&scrape)).unwrap().cost(), Some(5));
}

#[test]
fn each_service_tells_its_slots_and_a_stored_page_reads_as_a_fresh_one() {
    let (sandbox, driver) = (Sandbox::builder().slots(50).start().unwrap(), Blocking::new());
    let read = |page: &Page| {
        let url = page.final_url().map(String::from);
        (page.document().text().into_owned(), page.target_status(), url, page.cost())
    };
    for provider in paid(&sandbox.settings()) {
        assert_eq!(driver.run(provider.plan_concurrency()).unwrap(), Some(50));

        let plain = driver.run(provider.page_call(&Scrape::new(URL).render())).unwrap();
        let wrapped =
            driver.run(provider.page_call(&Scrape::new(URL).render().return_json())).unwrap();
        let mut parts = http::Response::new(wrapped.bytes().to_vec());
        *parts.headers_mut() = wrapped.headers().clone();
        let stored = Page::stored(provider.name(), parts, None);
        assert!(wrapped.is_json());
        assert_eq!(plain.final_url().as_deref(), Some(URL));
        assert_eq!([read(&wrapped), read(&stored)], [read(&plain), read(&plain)]);
    }
}
