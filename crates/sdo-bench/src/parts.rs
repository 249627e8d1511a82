//! Each pure part on a small and a large input. Equal speeds mean that its time is linear.

use std::hint::black_box;
use std::time::{Duration, Instant};

use sdo_ureq::{Json, Page, SansIo, Scrape, ScrapeDo, Secret, Settings, http};
use serde_json::{Value, json};

use crate::job::Outcome;

const TOKEN: &str = "5ec2e7f00d5ec2e7f00d5ec2e7f00d5ec2e7f00d";
const SIZES: [usize; 2] = [100_000, 10_000_000];

pub(crate) fn run(pages: &[String]) -> Outcome {
    let client = ScrapeDo::new(SansIo, Settings::new().token(TOKEN))?;
    let scrape = Scrape::new("https://shop.example/search?q=kettle&page=2").render().geo_code("us");
    let reply = || http::Response::builder().header("scrape.do-request-cost", 5).body("ok");
    println!("build a request: {:.2?}", best(|| client.request(&scrape)));
    println!("classify a reply: {:.2?}", best(|| reply().map(|it| client.page(&scrape, it))));

    println!("\n| MB/s | 100 KB | 10 MB |\n| --- | ---: | ---: |");
    let real = pages.concat();
    let html = |size| filled(&real, size);
    for charset in ["utf-8", "windows-1252", "shift_jis", "gbk"] {
        let encoding =
            encoding_rs::Encoding::for_label(charset.as_bytes()).ok_or("no such charset")?;
        let encoded =
            |size| page(&format!("text/html; charset={charset}"), &encoding.encode(&html(size)).0);
        row(&format!("Text in {charset}"), encoded, |page| page.text().len());
    }
    let unlabelled = |size| page("text/html", filled("<!-- a --><p a=b>é", size).as_bytes());
    row("Text with no stated charset", unlabelled, |page| page.text().len());

    let record =
        json!({ "id": 12345678901234567u64, "price": 12.5, "tags": ["a", "é\n"], "ok": true });
    let list = |size| {
        let record = format!("{record},");
        format!("[{}0]", record.repeat(size / record.len()))
    };
    row(
        "JSON to a `Value`",
        |size| page("application/json", list(size).as_bytes()),
        Page::json::<Value>,
    );
    row("JSON, sorted and exact", list, |text| Json::from_reply(text.as_bytes())?.pretty());

    let secret = Secret::new(TOKEN);
    row("Masking a body", html, |text| secret.mask_bytes(text.as_bytes()).len());
    row(
        "Redacting a message",
        |size| filled("GET /?token=abc&url=x failed; ", size),
        |it| secret.redact(it),
    );
    Ok(())
}

pub(crate) fn filled(unit: &str, size: usize) -> String {
    let mut text = unit.repeat(size.div_ceil(unit.len()));
    text.truncate((0..=size).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0));
    text
}

fn page(content_type: &str, body: &[u8]) -> Page {
    let response = http::Response::builder().header("content-type", content_type);
    response.body(body.to_vec()).expect("a valid header").into()
}

fn row<In, Out>(name: &str, input: impl Fn(usize) -> In, work: impl Fn(&In) -> Out) {
    let [small, large] = SIZES.map(|size| {
        let input = input(size);
        size as f64 / 1e6 / best(|| work(&input)).as_secs_f64()
    });
    println!("| {name} | {small:.0} | {large:.0} |");
}

/// The fastest run in a third of a second, which is the one least disturbed.
fn best<Out>(work: impl Fn() -> Out) -> Duration {
    let (start, mut fastest) = (Instant::now(), Duration::MAX);
    while start.elapsed() < Duration::from_millis(300) {
        let began = Instant::now();
        black_box(work());
        fastest = fastest.min(began.elapsed());
    }
    fastest
}
