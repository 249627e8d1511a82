//! The same page through Scrape.do, ZenRows and a direct fetch. Only the client changes.

use sdo_mock::Sandbox;
use sdo_ureq::{Blocking, Direct, Page, Result, ScrapeDo, Settings};
use sdo_zenrows::ZenRows;

fn show(service: &str, page: &Page) -> Result<()> {
    let price = page.html().first(&".price".parse()?).unwrap_or_default();
    println!("{service}: {price}, for {} credits", page.cost().unwrap_or(0));
    Ok(())
}

fn main() -> Result<()> {
    let (sandbox, driver) = (Sandbox::start()?, Blocking::new());
    let url = "https://shop.example/kettle";

    let scrapedo = ScrapeDo::new(driver.clone(), sandbox.settings())?;
    show("Scrape.do", &scrapedo.scrape(sdo_ureq::Scrape::new(url).render())?)?;

    let zenrows = ZenRows::new(driver.clone(), sandbox.settings())?;
    show("ZenRows", &zenrows.scrape(sdo_zenrows::Scrape::new(url).js_render())?)?;

    let direct = Direct::new(driver, Settings::new().user_agent("kettle-watch/1.0"))?;
    show("direct", &direct.scrape(sandbox.direct_url(url))?)
}
