//! Times each kind of field on saved pages: `cargo bench -p sdo-extract -- FOLDER_OF_HTML`.

use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use sdo_extract::{Document, Fields};

const TYPE: Option<&str> = Some("text/html; charset=utf-8");
const URL: Option<&str> = Some("https://shop.example/");
const ROUNDS: usize = 5;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(folder) = env::args().skip(1).find(|argument| !argument.starts_with('-')) else {
        eprintln!("name a folder of .html files to time");
        return Ok(());
    };
    let mut pages = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "html") {
            pages.push(fs::read(path)?);
        }
    }
    row("Parsing alone", &pages, |page| Document::new(page, TYPE, URL));
    row("All links", &pages, |page| Document::new(page, TYPE, URL).map(|it| it.links()));
    let three = ["h1", "[class*=price]", "link[rel=canonical]"];
    let one = |field| Fields::new().select("field", field);
    for (name, fields) in [
        ("Three selectors", three.iter().try_fold(Fields::new(), |all, it| all.select(it, it))?),
        ("The product", Fields::new().product()?),
        ("The article's text", one("@article.text")?),
        ("Markdown", one("@markdown")?),
    ] {
        row(name, &pages, |page| fields.read(page, TYPE, URL));
    }
    Ok(())
}

/// Takes each page's best time, which other programs disturb least.
fn row<T>(name: &str, pages: &[Vec<u8>], work: impl Fn(&[u8]) -> T) {
    let mut best = vec![Duration::MAX; pages.len()];
    for _ in 0..ROUNDS {
        for (page, best) in pages.iter().zip(&mut best) {
            let began = Instant::now();
            black_box(work(page));
            *best = began.elapsed().min(*best);
        }
    }
    let mean = best.iter().sum::<Duration>().as_secs_f64() * 1e6 / pages.len() as f64;
    println!("{name:20} {mean:6.0} µs a page");
}
