//! What a newcomer would write must compile, and what it prints must be readable.

use std::borrow::Cow;
use std::collections::HashMap;

use sdo_mock::{Mock, Reply, Sandbox, TOKEN};
use sdo_reqwest::Async;
use sdo_ureq::{
    ApiKind, Billing, Blocking, Direct, Error, ErrorKind, Headers, Page, Result, Scrape, ScrapeDo,
    Settings, Url, http,
};
use sdo_zenrows::ZenRows;

const URL: &str = "https://shop.example/kettle";

#[tokio::test]
async fn a_batch_of_borrowed_links_can_be_spawned() -> Result<()> {
    let sandbox = Sandbox::start()?;
    let client = ScrapeDo::new(Async::new(), sandbox.settings())?;
    let direct = Direct::new(Async::new(), Settings::new())?;
    let links = [sandbox.direct_url(URL)];
    let task = tokio::spawn(async move {
        let mut paid = client.scrape_all(links.iter().map(|link| format!("{link}&a")), 2);
        let mut free = direct.scrape_all(links.iter().filter(|link| !link.is_empty()), 2);
        [paid.next().await, free.next().await]
    });
    for result in task.await.unwrap() {
        assert!(result.unwrap().1?.is_success());
    }
    Ok(())
}

#[test]
fn any_kind_of_url_is_a_scrape() {
    let (url, uri) = (Url::parse(URL).unwrap(), http::Uri::from_static(URL));
    let scrapes: [Scrape; 5] =
        [(&url).into(), url.into(), (&uri).into(), uri.into(), Cow::from(URL).into()];
    assert_eq!(scrapes.map(|scrape| scrape.url), [URL; 5]);
}

#[test]
fn main_prints_an_error_as_a_sentence() {
    assert_eq!(
        format!("{:?}", Error::invalid("\"café\" isn't\x1b[2J\nusable")),
        r#""café" isn't\u{1b}[2J\nusable [Config(InvalidParameter), billing: No]"#
    );
}

#[test]
fn an_error_for_a_status_keeps_the_page_and_its_charge() -> Result<()> {
    let mock = Mock::new([Reply::text(TOKEN).status(404).cost(5), Reply::text("here")]);
    let client = ScrapeDo::from_env(mock.blocking())?;

    let error = client.scrape(URL)?.error_for_status().unwrap_err();
    assert_eq!((error.kind(), error.billing()), (ErrorKind::Api(ApiKind::Status), Billing::Yes(5)));
    assert!(!format!("{error} {error:?}").contains(TOKEN));
    let page = error.detail::<Page>().unwrap();
    assert_eq!((page.text().as_ref(), page.redact(&page.text()).as_str()), (TOKEN, "***"));

    assert_eq!(client.scrape(URL)?.error_for_status()?.text(), "here");
    Ok(())
}

#[test]
fn a_page_without_a_report_says_how_to_get_one() {
    let error = Page::from(http::Response::new("<h1>")).browser_report().unwrap_err();
    assert!(error.to_string().contains("`return_json`"), "{error}");
}

#[test]
fn headers_are_collected_and_read_in_any_case() {
    let headers = Headers::from_iter([("accept", "a"), ("Accept", "b")]);
    assert_eq!((headers.get("ACCEPT"), headers.iter().count()), (Some("b"), 1));
    assert_eq!(headers.get("Cookie"), None);
}

#[test]
fn the_variables_of_a_sandbox_aim_each_service_at_it() -> Result<()> {
    let sandbox = Sandbox::start()?;
    let variables: HashMap<_, _> = sandbox.variables().collect();
    // Checked first, so that a missing one cannot send this test to a real service.
    for name in ["SDO_BASE_URL", "SDO_ASYNC_BASE_URL", "ZENROWS_BASE_URL"] {
        assert_eq!(variables[name], sandbox.url());
    }
    let driver = Blocking::new().with_env(move |name| variables.get(name).cloned());
    ScrapeDo::from_env(driver.clone())?.scrape(URL)?;
    ZenRows::from_env(driver)?.scrape(URL)?;
    assert_eq!(sandbox.books().pages_charged, 2);
    Ok(())
}
