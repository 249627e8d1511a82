//! A script: one rendered page, then a list of pages under a budget.

use sdo_ureq::html::Selector;
use sdo_ureq::{Blocking, Result, Scrape, ScrapeDo};

fn main() -> Result<()> {
    // For real pages, start from `Settings::new()`, which reads SDO_TOKEN.
    let sandbox = sdo_mock::Sandbox::start()?;
    let client = ScrapeDo::new(Blocking::new(), sandbox.settings().max_credits(100))?;
    let price: Selector = ".price".parse()?;

    let kettle = Scrape::new("https://shop.example/kettle").render().geo_code("de");
    let page = client.scrape(kettle)?.error_for_status()?;
    println!("kettle: {}", page.html().first(&price).unwrap_or_default());

    let names = ["lamp", "teapot", "toaster"];
    let urls = names.iter().map(|name| format!("https://shop.example/{name}"));
    for (index, page) in client.scrape_all(urls, 5) {
        // A `?` here would abandon the pages in flight, which may have been paid for.
        match page.and_then(|page| page.error_for_status()) {
            Ok(page) => {
                println!("{}: {}", names[index], page.html().first(&price).unwrap_or_default())
            }
            Err(error) => eprintln!("{}: {error}", names[index]),
        }
    }
    println!("{} credits spent", client.limiter().spent());
    Ok(())
}
