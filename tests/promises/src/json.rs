//! The JSON readers, exact and lenient.

use sdo_gofetch::webhooks::Notification;
use sdo_proto::http::Response;
use sdo_proto::scrapedo::jobs::TaskResult;
use sdo_proto::{ErrorKind, Fetch, Json, Page, Scrape};
use serde_json::Value;

use crate::Input;

const KEYS: &[&str] = &[
    "statusCode",
    "content",
    "networkRequests",
    "actionResults",
    "screenShots",
    "frames",
    "image",
    "websocketRequests",
    "event",
    "response",
    "headers",
    "index",
    "error",
    "resource",
    "usageTotalUsd",
    "TaskID",
    "Status",
    "StatusCode",
    "Content",
    "Base64EncodedContent",
    "ResponseHeaders",
    "Scrape.do",
    "ExpiresAt",
    "url",
    "render",
    "js_render",
    "timeout",
    "wait",
    "json",
    "data",
    "method",
    "device",
    "outputs",
    "play_with_browser",
    "extra_params",
    "",
    "é",
    "\\u00e9",
    "\\ud800",
];

const SCALARS: &[&str] = &[
    "null",
    "true",
    "false",
    "0",
    "-0",
    "1",
    "-1",
    "200",
    "5.0",
    "5.5",
    "65536",
    "1e21",
    "1E-7",
    "1e400",
    "1e-400",
    "9007199254740993",
    "18446744073709551615",
    "-9223372036854775808",
    "123456789012345678901234567890",
];

const STRINGS: &[&str] = &[
    "a",
    "success",
    "https://a.example/",
    "aGk=",
    "2026-01-31T09:00:00.5+01:00",
    "POST",
    "mobile",
    "\\\\",
    "\\\"",
    "\\/",
    "\\n",
    "\\u0000",
    "\\u007f",
    "\\ud83d\\ude00",
    "\\ud83d",
    "\\udc00",
    "\\\\ud800",
    "\u{2028}",
    "😀",
    "]",
    ",",
    " ",
];

/// Canonical JSON means what its source meant, a lone surrogate never costs a document, the lenient
/// readers take any object, and options read back as they were written.
pub fn json(input: &mut Input<'_>) {
    let mut body = object(input, &[KEYS, SCALARS, STRINGS], 3).into_bytes();
    if input.one_in(4) {
        input.damage(&mut body);
    }
    let text = String::from_utf8_lossy(&body).into_owned();
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    let page = Page::from(Response::new(body.clone()));

    let Ok(expected) = serde_json::from_str::<Value>(&without_lone_surrogates(text)) else {
        assert_eq!(page.json::<Value>().map_err(|error| error.kind()), Err(ErrorKind::Decode));
        assert!(page.browser_report().is_err() && TaskResult::from_webhook(&body).is_err());
        // It alone may still succeed, since it never makes a float of an integer or a shadowed value.
        drop(Json::from_reply(&body));
        return input.reach("not JSON");
    };
    assert_eq!(page.json::<Value>().ok().as_ref(), Some(&expected), "{text}");
    if serde_json::from_str::<Value>(text).is_err() {
        input.reach("lone surrogate");
    }

    let exact = Json::from_reply(&body).expect(text);
    for form in [exact.text().expect(text), &exact.pretty().expect(text)] {
        assert!(same(&serde_json::from_str(form).expect(form), &expected), "{text} became {form}");
        assert_eq!(form.parse::<Json>().ok().as_ref(), Some(&exact), "{form} is not a fixed point");
    }

    if expected.is_object() {
        let report = page.browser_report().expect(text);
        assert_eq!(report.content, expected["content"].as_str().unwrap_or_default());
        report.screenshots.iter().for_each(|shot| drop(shot.bytes()));
        let result = TaskResult::from_webhook(&body).expect(text);
        assert_eq!(result.content, expected["Content"].as_str().unwrap_or_default());
        drop((result.expires_at.time(), result.page().map(|page| page.text().len())));
        drop(Notification::unverified(&body, None));
        input.reach("object");
    }
    reads_back(input, text, Scrape::from_json);
    reads_back(input, text, sdo_zenrows::Scrape::from_json);
    reads_back(input, text, Fetch::from_json);
}

/// JSON whose keys, scalars and pieces of strings come from the three lists. It is now and then broken.
fn object(input: &mut Input<'_>, words: &[&[&'static str]; 3], depth: usize) -> String {
    let member = |input: &mut Input<'_>| {
        let (key, space) = (input.pick(words[0]), input.pick(&["", " ", "\r\n\t"]));
        format!("\"{key}\"{space}:{space}{}{space}", value(input, words, depth))
    };
    format!("{{{}}}", input.several(4, member).join(","))
}

fn value(input: &mut Input<'_>, words: &[&[&'static str]; 3], depth: usize) -> String {
    match input.number(0..=if depth == 0 { 3 } else { 5 }) {
        0 | 1 => input.pick(words[1]).to_owned(),
        2 => format!("\"{}\"", input.pick(words[2])),
        3 => format!("\"{}\"", input.text(3, words[2])),
        4 => object(input, words, depth - 1),
        _ => format!("[{}]", input.several(3, |input| value(input, words, depth - 1)).join(" ,")),
    }
}

/// Leaves the pairing of escapes to the standard library's UTF-16 decoder.
fn without_lone_surrogates(text: &str) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let unit = |chunk: &[u8]| {
            let digits = str::from_utf8(chunk.strip_prefix(b"\\u")?).ok()?;
            u16::from_str_radix(digits, 16).ok().filter(|unit| (0xd800..0xe000).contains(unit))
        };
        let units: Vec<_> = rest.as_bytes().chunks_exact(6).map_while(unit).collect();
        let length = if rest.starts_with("\\\\") { 2 } else { first.len_utf8() };
        out += &if units.is_empty() {
            rest[..length].into()
        } else {
            String::from_utf16_lossy(&units)
        };
        rest = &rest[length.max(units.len() * 6)..];
    }
    out
}

/// Equal, but that `5.0` and `5` are one number.
fn same(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Number(ours), Value::Number(theirs)) if theirs.is_f64() => {
            ours.as_f64() == theirs.as_f64()
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| same(a, b))
        }
        (Value::Object(ours), Value::Object(theirs)) => {
            ours.len() == theirs.len()
                && ours.iter().all(|(key, a)| theirs.get(key).is_some_and(|b| same(a, b)))
        }
        _ => ours == theirs,
    }
}

fn reads_back<T>(input: &mut Input<'_>, text: &str, from_json: fn(&str) -> sdo_proto::Result<T>)
where
    T: Default + PartialEq + serde::Serialize + std::fmt::Debug,
{
    match from_json(text) {
        Ok(options) => {
            let written = serde_json::to_string(&options).expect(text);
            assert_eq!(from_json(&written).expect(&written), options);
            if options != T::default() {
                input.reach("options");
            }
        }
        Err(error) => assert!(matches!(error.kind(), ErrorKind::Config(_)), "{error:?}"),
    }
}
