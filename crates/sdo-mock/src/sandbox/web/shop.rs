//! A small shop to crawl, with the traps of a real one: a cart, tracking parameters and images.

use url::Url;

use super::Visit;
use super::document::{Document, not_found, number_after, robots, sitemap};
use super::product::Product;
use crate::Reply;

const CATEGORIES: [&str; 4] = ["kitchen", "garden", "study", "hall"];
const PAGES: u32 = 3;
const ON_A_PAGE: u32 = 10;
const PRODUCTS: u32 = CATEGORIES.len() as u32 * PAGES * ON_A_PAGE;

pub(super) fn page(url: &Url, visit: Visit) -> Reply {
    let document = match url.path() {
        "/robots.txt" => return robots(url),
        "/sitemap.xml" => return sitemap(url, (1..=PRODUCTS).map(product_path)),
        "/" => Some(home()),
        "/cart" => Some(Document::new("Your cart is empty")),
        path => product(path).or_else(|| category(url)),
    };
    let with_menu = |page: Document| page.link("menu", "/", "Home").link("menu", "/cart", "Cart");
    document.map_or_else(|| not_found(visit), |page| with_menu(page).reply(visit))
}

fn home() -> Document {
    CATEGORIES.iter().fold(Document::new("All categories"), |page, name| {
        page.link("category", &format!("/categories/{name}"), &format!("For the {name}"))
    })
}

fn category(url: &Url) -> Option<Document> {
    let name = url.path().strip_prefix("/categories/")?;
    let (place, _) = (0..).zip(CATEGORIES).find(|&(_, known)| known == name)?;
    let asked = url.query_pairs().find(|(key, _)| key == "page");
    let number =
        asked.map_or(Some(1), |(_, it)| it.parse().ok()).filter(|it| (1..=PAGES).contains(it))?;
    let first = (place * PAGES + number - 1) * ON_A_PAGE + 1;
    let mut page = Document::new(&format!("For the {name}, page {number}"));
    for path in (first..first + ON_A_PAGE).map(product_path) {
        let Product { name: title, price, .. } = Product::of(&path);
        let href = format!("{path}?utm_source={name}");
        let card = format!(
            r#"<p><a class="card" href="{href}"><b class="name">{title}</b> <i class="from">${price}</i></a></p>"#
        );
        page = page.block(&card, &format!("[{title}]({href}) ${price}"));
    }
    Some(match number {
        PAGES => page,
        _ => page.link("next", &format!("?page={}", number + 1), "Next page"),
    })
}

fn product(path: &str) -> Option<Document> {
    let number = number_after("/products/", path).filter(|it| (1..=PRODUCTS).contains(it))?;
    let page = Product::of(path).page().link("photo", &format!("/images/{number}.png"), "Photo");
    Some(page.link("related", &product_path(number % PRODUCTS + 1), "Next product"))
}

fn product_path(number: u32) -> String {
    format!("/products/{number}")
}
