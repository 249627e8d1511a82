//! A scraper whose tests need no token, network or wait: `cargo test --example tested`.

use sdo_ureq::{Blocking, Page, Result, Scrape, ScrapeDo};

fn price_on(page: &Page) -> Result<Option<String>> {
    Ok(page.html().first(&".price".parse()?))
}

/// Tries the plain page first, since a rendered one costs five times as much.
fn price(client: &ScrapeDo<Blocking>, url: &str) -> Result<Option<String>> {
    match price_on(&client.scrape(url)?.error_for_status()?)? {
        Some(price) => Ok(Some(price)),
        None => price_on(&client.scrape(Scrape::new(url).render())?),
    }
}

fn main() -> Result<()> {
    let sandbox = sdo_mock::Sandbox::start()?;
    let client = ScrapeDo::new(Blocking::new(), sandbox.settings())?;
    println!("{:?}", price(&client, "https://shop.example/kettle")?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use sdo_mock::{Mock, Reply};
    use sdo_ureq::{Billing, http};

    use super::*;

    const URL: &str = "https://shop.example/kettle";
    const KETTLE: &str = "<b class=price>24 €</b>";

    #[test]
    fn the_parser_needs_no_client() -> Result<()> {
        assert_eq!(price_on(&http::Response::new(KETTLE).into())?.unwrap(), "24 €");
        Ok(())
    }

    #[test]
    fn an_empty_page_is_rendered() -> Result<()> {
        let mock = Mock::new(["<div id=app></div>", KETTLE].map(Reply::html));
        assert_eq!(price(&ScrapeDo::from_env(mock.blocking())?, URL)?.unwrap(), "24 €");
        assert_eq!(mock.requests()[1].param("render").unwrap(), "true");
        Ok(())
    }

    #[test]
    fn a_missing_page_is_paid_for_once() -> Result<()> {
        let mock = Mock::new([Reply::html("Gone").status(404).cost(1)]);
        let error = price(&ScrapeDo::from_env(mock.blocking())?, URL).unwrap_err();
        assert_eq!((error.billing(), mock.requests().len()), (Billing::Yes(1), 1));
        Ok(())
    }
}
