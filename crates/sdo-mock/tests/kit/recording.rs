use std::fs;
use std::io::ErrorKind as IoKind;
use std::path::PathBuf;

use sdo_mock::{FakeClock, Mock, Recorder, Reply, Sandbox, TOKEN};
use sdo_proto::machine::Call;
use sdo_proto::scrapedo::Action;
use sdo_proto::scrapedo::jobs::JobOptions;
use sdo_proto::{Direct, ErrorKind, Fetch, Page, Result, SansIo, Scrape, ScrapeDo, Settings, Wait};
use sdo_reqwest::{Async, ReqwestTransport};
use sdo_ureq::{Blocking, Network, UreqTransport};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Either;

const URL: &str = "https://shop.example/kettle";
const REAL_TOKEN: &str = "real/token+4711";

struct File(TempDir);

impl File {
    fn new() -> Self {
        File(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("recording.jsonl")
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path()).unwrap()
    }

    fn replays(&self) -> impl Iterator<Item = (Either, Mock)> {
        Either::mocked(|| Mock::replay(self.path()).unwrap())
    }
}

fn client(token: &str) -> ScrapeDo<SansIo> {
    ScrapeDo::new(SansIo, Settings::new().token(token).max_response_bytes(1000)).unwrap()
}

/// What each driver writes of `call` when the service gives `replies`, with the call's outcome.
fn recorded(replies: &[Reply], call: impl Fn() -> Call<Page>) -> Vec<(File, Result<Page>)> {
    let files = [File::new(), File::new()];
    let recorders = files.each_ref().map(|file| Recorder::create(file.path()).unwrap());
    let service = |index: usize| recorders[index].wrap(Mock::new(replies.to_vec()));
    let drivers = Either::both(
        Blocking::new().with_clock(FakeClock::new()).with_transport(service(0)),
        Async::new().with_clock(FakeClock::new()).with_transport(service(1)),
    );
    let outcomes = drivers.map(|driver| driver.run(call()));
    recorders.into_iter().for_each(|recorder| recorder.finish().unwrap());
    files.into_iter().zip(outcomes).collect()
}

fn summary(outcome: &Result<Page>) -> String {
    match outcome {
        Ok(page) => format!("{page:?} {:?} {:?}", page.content_type(), page.bytes()),
        Err(error) => format!("{:?}", (error.kind(), error.billing(), error.status())),
    }
}

#[test]
fn what_real_transports_fetched_replays_on_either_driver_without_the_server() {
    let session = |driver: &Either, settings: Settings| {
        let client = ScrapeDo::new(SansIo, settings).unwrap();
        let page = driver.run(client.scrape(Scrape::new(URL).render())).unwrap();
        let job = driver.run(client.jobs().create([URL], &JobOptions::new())).unwrap();
        let ended = driver.run(client.jobs().wait(&job.id, Wait::default())).unwrap();
        (page.text().into_owned(), page.cost(), ended)
    };
    let (files, network) = ([File::new(), File::new()], Network::new().no_proxy());
    let recorders = files.each_ref().map(|file| Recorder::create(file.path()).unwrap());
    let drivers = Either::both(
        Blocking::new()
            .with_clock(FakeClock::new())
            .with_transport(recorders[0].wrap(UreqTransport::new(&network))),
        Async::new()
            .with_clock(FakeClock::new())
            .with_transport(recorders[1].wrap(ReqwestTransport::new(&network))),
    );
    for (driver, file) in drivers.iter().zip(&files) {
        let sandbox = Sandbox::builder().fault(URL, Reply::new(502)).start().unwrap();
        let live = session(driver, sandbox.settings());
        let (requests, text) = (sandbox.books().requests, file.text());
        assert!(text.starts_with("{\"format\":\"sdo-recording\",\"version\":1}\n"));
        assert!(text.contains(URL) && text.contains("Sandbox shop") && !text.contains(TOKEN));

        for (driver, mock) in file.replays() {
            assert_eq!(session(&driver, sandbox.settings().token("another-token")), live);
            assert_eq!(mock.unplayed(), 0);
        }
        assert_eq!(sandbox.books().requests, requests);
    }
}

#[test]
fn every_kind_of_outcome_replays_as_it_happened() {
    let page = || Reply::html("caf\u{e9}").cost(5);
    let scripts = [
        vec![page().gzip().brotli()],
        vec![page().body([0xff, 0, 0xfe]).header("Content-Encoding", "zstd")],
        vec![Reply::new(204)],
        vec![Reply::refuse(), Reply::new(429), page()],
        vec![Reply::drop()],
        vec![Reply::stall()],
        vec![page().gzip().cut()],
        vec![page().stall_body()],
        vec![page().header("Content-Encoding", "br")],
        vec![page().body([b'x'; 1001])],
        vec![page().body([b'x'; 1001]).gzip()],
        vec![Reply::new(401).body([b'x'; 1001])],
    ];
    for script in scripts {
        for (file, live) in recorded(&script, || client(REAL_TOKEN).scrape(URL)) {
            for (driver, mock) in file.replays() {
                assert_eq!(summary(&driver.run(client(TOKEN).scrape(URL))), summary(&live));
                assert_eq!((mock.requests().len(), mock.unplayed()), (script.len(), 0));
            }
        }
    }
}

#[test]
fn no_credential_or_cookie_reaches_the_file() {
    let secrets = ["4711", "userpass", "sent-crumb", "header-crumb", "bearer-word", "got-crumb"];
    let scrape = |token: &str, changing: &str| {
        let scrape = Scrape::new(format!("https://me:{changing}userpass@shop.example/?n=1"))
            .set_cookies(format!("sid={changing}sent-crumb-000"))
            .header("Cookie", "a=b; sid=header-crumb-000")
            .header("Authorization", "Bearer bearer-word")
            .json(&json!({"user": "only-in-the-body", "password": changing}));
        client(token).scrape(scrape)
    };
    let echo = "real/token+4711 real%2Ftoken%2B4711 userpass sent-crumb-000 header-crumb-000 \
                bearer-word got-crumb-000 www.shop.example standard";
    let echoing = |reply: Reply| {
        reply
            .header("Set-Cookie", "sid=got-crumb-000; Domain=www.shop.example")
            .header("Scrape.do-Cookies", "theme=standard")
            .header("Scrape.do-Resolved-Url", format!("https://shop.example/{echo}"))
    };
    let whole = echoing(Reply::text(echo)).gzip();
    let binary = echoing(Reply::new(200).body([&[0xff], echo.as_bytes()].concat()));
    let masked = "*** *** *** *** *** *** *** www.shop.example standard";
    for reply in [whole, binary] {
        for (file, live) in recorded(&[reply], || scrape(REAL_TOKEN, "")) {
            assert!(live.unwrap().text().ends_with(echo));
            let text = file.text();
            for secret in secrets.into_iter().chain(["only-in-the-body", "theme="]) {
                assert!(!text.contains(secret), "{secret} is in {text}");
            }
            for (driver, _) in file.replays() {
                let page = driver.run(scrape(TOKEN, "other")).unwrap();
                assert!(page.text().ends_with(masked), "{}", page.text());
            }
        }
    }
    for (file, _) in recorded(&[Reply::text(REAL_TOKEN).cut()], || scrape(REAL_TOKEN, "")) {
        assert!(!file.text().contains("real/"), "half a token is in {}", file.text());
    }
}

#[test]
fn labelled_values_in_json_are_masked_and_it_stays_json() {
    let body = |secret: &str| {
        json!({
            "ResponseHeaders": {"Set-Cookie": secret, "Server": "kept"},
            "signing_secret": secret,
            "next_page_token": "kept",
            "url": format!("https://files.example/a?X-Amz-Signature={secret}&part=kept"),
            "content": format!("<a href=\"/in?token={secret}\">kept</a>"),
        })
    };
    let mut sent = body("s3cret");
    (sent["signing_secret"], sent["ResponseHeaders"]["Set-Cookie"]) =
        (json!("s3\"cret"), json!(["a=1", "b=2"]));
    let direct = Direct::new(SansIo, Settings::new()).unwrap();
    let fetch = |key: &str| direct.scrape(Fetch::new(format!("{URL}?api_key={key}")));
    for (file, _) in recorded(&[Reply::json(sent)], || fetch("k1")) {
        for (driver, _) in file.replays() {
            assert_eq!(driver.run(fetch("k2")).unwrap().json::<Value>().unwrap(), body("***"));
        }
    }
}

#[test]
fn a_secret_without_a_label_can_be_hidden() {
    let login = |word| Scrape::new(URL).render().play_with_browser([Action::fill("#pw", word)]);
    let file = File::new();
    let recorder = Recorder::create(file.path()).unwrap().hide("open sesame").unwrap();
    let service = recorder.wrap(Mock::new([Reply::text("you said open sesame")]));
    let live = client(TOKEN).with_driver(Blocking::new().with_transport(service));
    live.scrape(login("open sesame")).unwrap();
    assert!(!file.text().contains("sesame"));
    for (driver, _) in file.replays() {
        assert_eq!(driver.run(client(TOKEN).scrape(login("***"))).unwrap().text(), "you said ***");
    }
    assert_eq!(recorder.hide("sesame").unwrap_err().kind(), IoKind::InvalidInput);
}

#[test]
fn a_request_that_was_not_recorded_is_an_error_that_names_it() {
    let post = |body| client(TOKEN).scrape(Scrape::new(URL).data(body));
    let (file, _) = recorded(&[Reply::new(200)], || post("a")).remove(0);
    for (driver, _) in file.replays() {
        let others =
            [post("b"), client(TOKEN).scrape(URL), client(TOKEN).scrape("https://b.example")];
        for other in others {
            let error = driver.run(other).unwrap_err();
            let shown = error.to_string();
            assert!(
                shown.contains("url=https://") && shown.contains("is not recorded in"),
                "{shown}"
            );
            assert_eq!((error.kind(), error.is_retryable()), (ErrorKind::Transport, false));
        }
        driver.run(post("a")).unwrap();
        assert!(driver.run(post("a")).unwrap_err().to_string().contains("asked more often"));
    }
}

#[test]
fn a_file_that_cannot_be_replayed_says_why() {
    let file = File::new();
    assert_eq!(Mock::replay(file.path()).unwrap_err().kind(), IoKind::NotFound);
    let header = r#"{"format":"sdo-recording","version":1}"#;
    let request = r#""request":{"method":"GET","url":"u"}"#;
    for (text, cause) in [
        (String::new(), "not a recording"),
        (header.replace('1', "2"), "its version is 2"),
        (format!("{header}\n\n{{{request}"), "line 3"),
        (format!("{header}\n{{{request},\"reply\":{{}}}}"), "line 2: a reply needs a status"),
    ] {
        fs::write(file.path(), text).unwrap();
        let shown = Mock::replay(file.path()).unwrap_err().to_string();
        assert!(shown.contains(cause) && shown.contains("recording.jsonl"), "{shown}");
    }
}

#[test]
fn a_recording_is_never_overwritten() {
    let file = File::new();
    fs::write(file.path(), "paid for").unwrap();
    assert_eq!(Recorder::create(file.path()).unwrap_err().kind(), IoKind::AlreadyExists);
    assert_eq!(file.text(), "paid for");
}

#[test]
fn a_reply_too_large_to_record_is_still_delivered() {
    const LENGTH: usize = (64 << 20) + 1;
    let file = File::new();
    let recorder = Recorder::create(file.path()).unwrap();
    let service = recorder.wrap(Mock::new([Reply::new(200).body(vec![0; LENGTH])]));
    let settings = Settings::new().max_response_bytes(LENGTH);
    let client = Direct::new(Blocking::new().with_transport(service), settings).unwrap();
    assert_eq!(client.scrape(URL).unwrap().bytes().len(), LENGTH);
    assert!(recorder.finish().unwrap_err().to_string().contains("larger than 64 MiB"));
}

#[test]
fn a_recording_with_the_earlier_spelling_of_zipcode_still_matches() {
    let scrape = Scrape::new(URL).super_proxy().geo_code("us").zip_code("10001");
    let call = || client(REAL_TOKEN).scrape(&scrape);
    for (file, _) in recorded(&[Reply::text("near").cost(10)], call) {
        assert!(file.text().contains("zipcode"));
        fs::write(file.path(), file.text().replace("zipcode", "zipCode")).unwrap();
        for (driver, _) in file.replays() {
            assert_eq!(driver.run(call()).unwrap().text(), "near");
        }
    }
}
