//! The forms of a credential that are masked.

use sdo_proto::service::redact_url;
use sdo_proto::{SansIo, Scrape, ScrapeDo, Secret, Settings};

#[test]
fn a_token_is_masked_however_a_common_library_escapes_it() {
    let secret = Secret::new(r#"ab/c&d"e'f*~"#);
    for echo in [
        r#"ab/c&d"e'f*~"#,
        "ab%2Fc%26d%22e%27f%2A~",
        "ab%2fc%26d%22e%27f%2a~",
        "ab%252Fc%2526d%2522e%2527f%252A~",
        "ab%2Fc%26d%22e'f*~",
        "ab%2Fc%26d%22e%27f*%7E",
        "ab/c&amp;d&#34;e&#39;f*~",
        "ab/c&amp;d&quot;e&#x27;f*~",
        "ab/c&amp;d&quot;e&#039;f*~",
        r#"ab\/c&d\"e'f*~"#,
        r#"ab/c\u0026d\"e'f*~"#,
        r#"ab/c&d\\\"e'f*~"#,
    ] {
        assert_eq!(secret.mask(&format!("é {echo}.")), "é ***.", "{echo}");
    }
}

#[test]
fn forms_that_overlap_are_masked_as_one() {
    let secret = Secret::new(r"/abcdefg\");
    assert_eq!(secret.mask(r"/abcdefg\/abcdefg\\"), "***");
    assert_eq!(Secret::new("abcdabcd").mask("abcdabcdabcd"), "***");
    // The longer form goes whole, so that the JSON stays JSON.
    assert_eq!(secret.mask_bytes(br#"{"a":"/abcdefg\\"}"#), &br#"{"a":"***"}"#[..]);
}

#[test]
fn a_password_is_not_taken_for_a_scheme() {
    assert_eq!(redact_url("https://ann:pass://word@a.example"), "https://***@a.example");
    assert_eq!(redact_url("http:/ann:pass://word@a.example"), "***@a.example");
    assert_eq!(redact_url("ann:pass://word@a.example"), "***@a.example");
    assert_eq!(redact_url("ann:pass]/word@a.example"), "***@a.example");
    assert_eq!(redact_url("ann:pa.ss:80/word@a.example"), "***@a.example");
}

#[test]
fn shortening_a_url_leaves_no_piece_of_the_token_in_it() {
    let settings = || Settings::new().token("SECRET@SECRET=SECRET");
    let client = ScrapeDo::new(SansIo, settings()).unwrap();
    for padding in 170..200 {
        let url = format!("ftp://a.example/{}SECRET@SECRET=SECRET", "a".repeat(padding));
        let as_target = client.request(&Scrape::new(&url)).unwrap_err();
        let as_base = ScrapeDo::new(SansIo, settings().base_url(url)).unwrap_err();
        assert!(!format!("{as_target} {as_base}").contains("SECRET"), "{as_target} {as_base}");
    }
}

#[test]
fn an_at_sign_after_the_host_is_no_password() {
    for (url, shown) in [
        ("https://blog.example/@ann/a b", None),
        ("blog.example/@ann", None),
        ("http://localhost:8080/?to=ann@b.example", None),
        ("http://[::1]/@ann", None),
        ("https://ann:pw@blog.example/@ann", Some("https://***@blog.example/@ann")),
        ("https://ann:12/pw@blog.example/", Some("https://***@blog.example/")),
        ("https://ann:p@w.o/d@blog.example/", Some("https://***@blog.example/")),
        ("https://ann:p@w/d@blog.example/", Some("https://***@blog.example/")),
        (
            "https://a.example/?u=ftp://ann:pw@b.example",
            Some("https://a.example/?u=ftp://***@b.example"),
        ),
    ] {
        assert_eq!(sdo_proto::service::redact_url(url), shown.unwrap_or(url));
    }
}
