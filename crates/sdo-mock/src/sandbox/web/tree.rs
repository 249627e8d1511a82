//! A site of any size. Each page is a product, and links to its parent, the top and ten children.

use url::Url;

use super::Visit;
use super::document::{not_found, number_after, robots, sitemap, sitemap_index};
use super::product::Product;
use crate::Reply;

const CHILDREN: u32 = 10;
/// The most that the sitemap protocol allows.
const IN_A_SITEMAP: u32 = 50_000;

pub(super) fn page(url: &Url, size: u32, visit: Visit) -> Reply {
    let sitemaps = size.div_ceil(IN_A_SITEMAP);
    let part = url.path().strip_suffix(".xml").and_then(|it| number_after("/sitemap-", it));
    let number = match (url.path(), part) {
        ("/robots.txt", _) => return robots(url),
        ("/sitemap.xml", _) => {
            return sitemap_index(url, (0..sitemaps).map(|part| format!("/sitemap-{part}.xml")));
        }
        (_, Some(part)) if part < sitemaps => {
            return sitemap(url, (part * IN_A_SITEMAP..size).take(IN_A_SITEMAP as usize).map(path));
        }
        ("/", _) => Some(0),
        (path, _) => number_after("/products/", path).filter(|&number| number > 0),
    };
    let Some(number) = number.filter(|&number| number < size) else { return not_found(visit) };
    let parent = path(number.saturating_sub(1) / CHILDREN);
    let page = Product::of(url.path()).page().link("menu", "/", "Home").link("menu", &parent, "Up");
    let children =
        (number.saturating_mul(CHILDREN).saturating_add(1)..size).take(CHILDREN as usize);
    children.fold(page, |page, child| page.link("card", &path(child), "More")).reply(visit)
}

fn path(number: u32) -> String {
    if number == 0 { "/".to_owned() } else { format!("/products/{number}") }
}
