//! From a spreadsheet of products to their titles and prices, on the sandbox: no token, no network.

use sdo_batch::{Batch, Export, Input};
use sdo_mock::Sandbox;
use sdo_ureq::{Blocking, Scrape, ScrapeDo};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (sandbox, folder) = (Sandbox::start()?, tempfile::tempdir()?);
    let store = folder.path().join("run.db");

    // For real pages, start from `Settings::new()`, which reads SDO_TOKEN.
    let driver = Blocking::new();
    let client = ScrapeDo::new(driver.clone(), sandbox.settings().max_credits(100))?;
    let input = Input::open(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/products.csv"))?;
    let summary = Batch::new(&client, driver)
        .options(Scrape::default().render())
        .prepare(input, &store)?
        .run()?;
    println!("{} rows done for {} credits", summary.rows.done, summary.credits);

    let export = Export::open(&store)?.select("title", "h1")?.select("price", ".price")?;
    export.for_each(|row| {
        let [title, price] = ["title", "price"].map(|name| row.field(name).unwrap_or("-"));
        println!("{title:<22} {price:>8}  {}", row.url);
        Ok(())
    })
}
