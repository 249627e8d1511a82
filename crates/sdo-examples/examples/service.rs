//! A web service that scrapes inside its request handler. All requests share one client, and so
//! the plan's slots and the budget.

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::get;
use sdo_reqwest::html::Selector;
use sdo_reqwest::{Async, Direct, Page, ScrapeDo, Settings};

#[derive(Clone)]
struct App {
    client: ScrapeDo<Async>,
    price: Selector,
}

/// `/prices/kettle,lamp` gives a line for each product.
async fn prices(State(app): State<App>, Path(names): Path<String>) -> (StatusCode, String) {
    let names: Vec<_> = names.split(',').collect();
    if names.len() > 20 || !names.iter().all(|name| name.chars().all(char::is_alphanumeric)) {
        return (StatusCode::BAD_REQUEST, "name up to 20 products".into());
    }
    let urls = names.iter().map(|name| format!("https://shop.example/{name}"));
    let mut pages = app.client.scrape_all(urls, 5);
    let mut lines = vec![String::new(); names.len()];
    while let Some((index, page)) = pages.next().await {
        let price = match page.and_then(Page::error_for_status) {
            Ok(page) => page.html().first(&app.price).unwrap_or_default(),
            Err(error) => error.to_string(), // It never holds the token.
        };
        lines[index] = format!("{}: {price}\n", names[index]);
    }
    (StatusCode::OK, lines.concat())
}

#[tokio::main]
async fn main() -> sdo_reqwest::Result<()> {
    // For real pages, start from `Settings::new()`, which reads SDO_TOKEN.
    let sandbox = sdo_mock::Sandbox::start()?;
    let settings = sandbox.settings().max_concurrency(5).max_credits(1000);
    let app = App { client: ScrapeDo::new(Async::new(), settings)?, price: ".price".parse()? };

    let router = Router::new().route("/prices/{names}", get(prices)).with_state(app);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/prices/kettle,lamp", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, router).into_future());

    let visitor = Direct::new(Async::new(), Settings::new())?;
    print!("{}", visitor.scrape(url).await?.text());
    Ok(())
}
