//! Each option on the wire, and each rule between options.

use std::time::Duration;

use sdo_proto::{ConfigKind, Error, ErrorKind, SansIo, Settings};
use sdo_zenrows::{
    Extract, Mode, Output, Resource, ResponseType, Scrape, ScreenshotFormat, ZenRows,
};

fn plain() -> Scrape {
    Scrape::new("https://a.example")
}

fn shot() -> Scrape {
    plain().js_render().screenshot()
}

fn jpeg() -> Scrape {
    shot().screenshot_format(ScreenshotFormat::Jpeg)
}

fn refusal(scrape: &Scrape) -> Error {
    scrape.order().expect_err("the options passed")
}

#[test]
fn options_go_out_under_their_names() {
    let millis = Duration::from_millis;
    let browser = || plain().js_render();
    let table = [
        (plain().session_id(0).wait(Duration::ZERO).proxy_country("").outputs([]), ""),
        (plain().session_id(99_999), "&session_id=99999"),
        (plain().premium_proxy().proxy_country("dE"), "&premium_proxy=true&proxy_country=dE"),
        (browser().wait(millis(1)), "&js_render=true&wait=1"),
        (browser().wait(millis(30_000)), "&js_render=true&wait=30000"),
        (plain().mode(Mode::Auto).wait_for("a b"), "&mode=auto&wait_for=a%20b"),
        (plain().mode(Mode::Auto).screenshot(), "&mode=auto&screenshot=true"),
        (
            browser().block_resources([Resource::Xhr]).block_resources([Resource::EventSource]),
            "&js_render=true&block_resources=xhr%2Ceventsource",
        ),
        (
            shot().screenshot_selector("#a"),
            "&js_render=true&screenshot=true&screenshot_selector=%23a",
        ),
        (
            jpeg().screenshot_quality(1),
            "&js_render=true&screenshot=true&screenshot_format=jpeg&screenshot_quality=1",
        ),
        (
            jpeg().screenshot_quality(100),
            "&js_render=true&screenshot=true&screenshot_format=jpeg&screenshot_quality=100",
        ),
        (
            browser().json_response().autoparse(),
            "&js_render=true&json_response=true&autoparse=true",
        ),
        (plain().response_type(ResponseType::PlainText), "&response_type=plaintext"),
        (plain().extract(Extract::Native), "&extract=native"),
        (plain().outputs([Output::PhoneNumbers, Output::All]), "&outputs=phone_numbers%2C%2A"),
        (plain().allowed_status_codes([500, 403]), "&allowed_status_codes=500%2C403"),
        (plain().header("Content-Type", "a/b"), "&custom_headers=true"),
        (browser().param("js_render", "false"), "&js_render=false"),
        (plain().header("A", "b").param("custom_headers", "false"), "&custom_headers=false"),
        (plain().param("a&b", "").param("device", "c=d"), "&a%26b=&device=c%3Dd"),
    ];
    for (scrape, rest) in table {
        assert_eq!(scrape.order().unwrap().target, format!("url=https%3A%2F%2Fa.example{rest}"));
    }
}

#[test]
fn a_broken_rule_names_the_options_at_fault() {
    let table: [(Scrape, &[&str]); _] = [
        (plain().mode(Mode::Auto).premium_proxy(), &["`mode`", "`premium_proxy`"]),
        (plain().js_render().proxy_country("de"), &["`proxy_country`", "`premium_proxy`"]),
        (plain().session_id(100_000), &["`session_id`", "99999"]),
        (plain().js_render().wait(Duration::from_millis(30_001)), &["`wait`", "30000"]),
        (plain().wait(Duration::from_millis(1)), &["`wait`", "`js_render`"]),
        (plain().js_instructions("[]"), &["`js_instructions`", "`js_render`"]),
        (plain().block_resources([Resource::Font]), &["`block_resources`", "`js_render`"]),
        (plain().premium_proxy().screenshot(), &["`screenshot`", "`js_render`"]),
        (plain().js_render().screenshot_selector("a"), &["`screenshot_selector`", "`screenshot`"]),
        (
            plain().screenshot_format(ScreenshotFormat::Png),
            &["`screenshot_format`", "`screenshot`"],
        ),
        (plain().screenshot_quality(50), &["`screenshot_quality`", "`screenshot`"]),
        (shot().screenshot_quality(50), &["`screenshot_quality`", "jpeg"]),
        (shot().screenshot_format(ScreenshotFormat::Png).screenshot_quality(50), &["jpeg"]),
        (jpeg().screenshot_quality(0), &["`screenshot_quality`", "1 to 100"]),
        (plain().json_response(), &["`json_response`", "`js_render`"]),
        (plain().response_type(ResponseType::Pdf), &["`response_type`", "`js_render`"]),
        (
            plain().response_type(ResponseType::Markdown).outputs([Output::Links]),
            &["`response_type`", "`outputs`"],
        ),
        (plain().param("APIKey", "x"), &["`custom_params`", "APIKey"]),
        (plain().param("Url", "x"), &["`custom_params`", "Url"]),
        (plain().data("x"), &["`data`", "`method`"]),
        (plain().header("Host", "b.example"), &["Host"]),
        (plain().header("content-length", "1"), &["content-length"]),
        (plain().header("Transfer-Encoding", "chunked"), &["Transfer-Encoding"]),
        (plain().header("Connection", "close"), &["Connection"]),
        (plain().header("A", "b\r\nC: d"), &["header A"]),
        (plain().header("A b", "c"), &["header name"]),
    ];
    for (scrape, words) in table {
        let error = refusal(&scrape);
        assert_eq!(error.kind(), ErrorKind::Config(ConfigKind::InvalidParameter), "{error}");
        assert!(words.iter().all(|word| error.to_string().contains(word)), "{words:?}: {error}");
    }
}

#[test]
fn the_method_is_checked_first_and_then_the_target() {
    let kind = |scrape: Scrape| refusal(&scrape.screenshot()).kind();
    for method in ["HEAD", "PATCH", "OPTIONS", "GET "] {
        assert_eq!(
            kind(Scrape::new("").method(method)),
            ErrorKind::Config(ConfigKind::InvalidHttpMethod)
        );
    }
    for url in ["a.example", "/page", "ftp://a.example", "https://", "https:a.example"] {
        assert_eq!(
            kind(Scrape::new(url)),
            ErrorKind::Config(ConfigKind::InvalidTargetUrl),
            "{url}"
        );
    }
    for (method, sent) in [("", "GET"), ("get", "GET"), ("Post", "POST"), ("put", "PUT")] {
        assert_eq!(plain().method(method).order().unwrap().method, sent);
    }
}

#[test]
fn the_price_follows_what_is_sent() {
    let table = [
        (plain(), 1, 1),
        (plain().js_render(), 5, 5),
        (plain().premium_proxy(), 10, 10),
        (plain().js_render().premium_proxy(), 25, 25),
        (plain().mode(Mode::Auto), 1, 25),
        (plain().param("mode", "auto"), 1, 25),
        (plain().param("premium_proxy", "True"), 10, 10),
        (plain().js_render().param("js_render", "false"), 1, 1),
    ];
    for (scrape, list, most) in table {
        let price = scrape.order().unwrap().price.unwrap();
        assert_eq!((scrape.list_price(), price.list, price.most), (list, most, most), "{scrape:?}");
    }
}

#[test]
fn a_config_reads_words_in_any_case_and_names_a_bad_field() {
    let config =
        r#"{"url":"https://a.example","mode":"AUTO","wait":1500,"outputs":["*"],"extract":null}"#;
    let expected =
        plain().mode(Mode::Auto).wait(Duration::from_millis(1500)).outputs([Output::All]);
    assert_eq!(Scrape::from_json(config).unwrap(), expected);

    for (config, field) in [
        (r#"{"render":true}"#, "`render`"),
        (r#"{"mode":"manual"}"#, "`mode`"),
        (r#"{"block_resources":["video"]}"#, "`block_resources"),
        (r#"{"outputs":["all"]}"#, "`outputs"),
        (r#"{"response_type":"html"}"#, "`response_type`"),
        (r#"{"session_id":-1}"#, "`session_id`"),
        (r#"{"wait":"1s"}"#, "`wait`"),
    ] {
        let error = Scrape::from_json(config).unwrap_err();
        assert!(error.to_string().contains(field), "{error}");
    }
}

#[test]
fn the_base_url_ends_in_one_slash_and_must_be_safe() {
    let client = |url: &str| ZenRows::new(SansIo, Settings::new().token("k/y").base_url(url));
    for url in ["https://z.example/v2", "https://z.example/v2/", "https://z.example/v2//"] {
        let uri = client(url).unwrap().request(&plain()).unwrap().uri().to_string();
        assert_eq!(uri, "https://z.example/v2/?apikey=k%2Fy&url=https%3A%2F%2Fa.example");
    }
    for (url, kind) in [
        ("", ConfigKind::NotConfigured),
        ("http://z.example", ConfigKind::InvalidParameter),
        ("https://z.example/?a=b", ConfigKind::InvalidParameter),
    ] {
        assert_eq!(client(url).unwrap_err().kind(), ErrorKind::Config(kind), "{url}");
    }
}
