use std::time::Duration;

use sdo_mock::{FakeClock, Mock, Reply, TOKEN};
use sdo_proto::machine::{Clock, Time};
use sdo_proto::{Billing, Direct, ErrorKind, SansIo, Scrape, ScrapeDo, Settings};
use sdo_zenrows::ZenRows;

use crate::Either;

const URL: &str = "https://shop.example/kettle?a=1&b=2";

fn client() -> ScrapeDo<SansIo> {
    ScrapeDo::new(SansIo, Settings::new().token(TOKEN)).unwrap()
}

#[test]
fn a_script_plays_in_order_and_pauses_are_skipped() {
    let script = || {
        let busy = Reply::new(429).header("Retry-After", 25);
        Mock::new([busy.clone(), busy, Reply::html("Kettle").cost(5).brotli(), Reply::new(200)])
    };
    for (driver, mock) in Either::mocked(script) {
        let scrape = Scrape::new(URL).geo_code("de").header("X-Shelf", "2").data("q=1");
        let page = driver.run(client().scrape(scrape)).unwrap();
        assert_eq!((&*page.text(), page.cost()), ("Kettle", Some(5)));
        assert_eq!(mock.clock().pauses(), [Duration::from_secs(25); 2]);
        assert_eq!(mock.unplayed(), 1);

        let [_, _, sent] = &mock.requests()[..] else { panic!("{:?}", mock.requests()) };
        assert_eq!((&*sent.target(), sent.param("geoCode").as_deref()), (URL, Some("de")));
        assert_eq!((sent.method().as_str(), &sent.body()[..]), ("POST", &b"q=1"[..]));
        assert_eq!(sent.headers()["x-shelf"], "2");
    }
}

#[test]
fn a_fault_in_memory_ends_as_it_does_on_a_socket() {
    let page = || Reply::html("Kettle").cost(5);
    let faults = [
        (Reply::refuse(), ErrorKind::Transport, Billing::No),
        (Reply::drop(), ErrorKind::Transport, Billing::Maybe),
        (Reply::stall(), ErrorKind::Timeout, Billing::Maybe),
        (page().cut(), ErrorKind::Transport, Billing::Yes(5)),
        (page().stall_body(), ErrorKind::Timeout, Billing::Yes(5)),
        (Reply::new(200).cost(1).cut(), ErrorKind::Transport, Billing::Yes(1)),
    ];
    for (fault, kind, billing) in faults {
        for (driver, _) in Either::mocked(|| Mock::new(vec![fault.clone(); 3])) {
            let error = driver.run(client().scrape(URL)).unwrap_err();
            assert_eq!((error.kind(), error.billing()), (kind, billing), "{fault:?}");
        }
    }
}

#[test]
fn a_request_past_the_script_is_a_clear_error_and_is_not_retried() {
    for (driver, mock) in Either::mocked(|| Mock::new([])) {
        let error = driver.run(client().scrape(URL)).unwrap_err().to_string();
        let request = format!("GET https://api.scrape.do/?token=***&url={URL}");
        assert_eq!(error, format!("the mock has no reply left for {request}"));
        assert_eq!(mock.requests().len(), 1);
    }
}

#[test]
fn a_function_answers_a_batch_on_any_service() {
    let mock = Mock::answering(|sent| Reply::text(sent.target()));
    let urls: Vec<_> = (0..20).map(|number| format!("https://a.example/?url={number}")).collect();
    let driver = mock.blocking();
    let scrapedo = ScrapeDo::from_env(driver.clone()).unwrap().scrape_all(&urls, 4);
    let zenrows = ZenRows::from_env(driver.clone()).unwrap().scrape_all(&urls, 4);
    let direct = Direct::new(driver, Settings::new()).unwrap().scrape_all(&urls, 4);
    for (index, page) in scrapedo.chain(zenrows).chain(direct) {
        assert_eq!(page.unwrap().text(), urls[index]);
    }
    assert_eq!(mock.requests().len(), 60);
}

#[test]
fn an_hour_of_waiting_for_a_job_takes_no_time() {
    let pending = || Mock::answering(|_| Reply::json(r#"{"Status": "pending"}"#));
    for (driver, mock) in Either::mocked(pending) {
        let error = driver.run(client().jobs().wait("j", sdo_proto::Wait::default())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Timeout);
        assert_eq!(mock.clock().elapsed(), Duration::from_secs(3600));
    }
}

#[test]
fn printing_a_mock_or_its_requests_shows_no_credential() {
    let mock = Mock::answering(|_| Reply::json("{}"));
    let client = ScrapeDo::from_env(mock.blocking()).unwrap();
    client.scrape(Scrape::new(URL).set_cookies("sid=crumbs")).unwrap();
    client.jobs().me().unwrap();
    let shown = format!("{mock:?} {:?}", mock.requests());
    assert!(shown.contains("/api/v1/me") && !shown.contains(TOKEN) && !shown.contains("crumbs"));
}

#[test]
fn the_clock_never_runs_backward_and_tells_pauses_from_work() {
    let (clock, second) = (FakeClock::new(), Duration::from_secs(1));
    let start = clock.now();
    clock.advance(second);
    assert!(clock.clone().skip_to(start + 3 * second) && clock.skip_to(Time::EPOCH));
    assert_eq!((clock.now(), clock.pauses()), (start + 3 * second, vec![2 * second]));
}
