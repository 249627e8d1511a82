//! Products, each made from a seed and always the same.

use serde_json::{Value, json};

use super::document::{Document, NOTICE};
use crate::Reply;

const MATERIALS: [&str; 8] =
    ["Copper", "Walnut", "Linen", "Granite", "Bamboo", "Enamel", "Cork", "Pewter"];
const THINGS: [&str; 8] = ["kettle", "lamp", "stool", "planter", "tray", "clock", "bowl", "shelf"];
const BRANDS: [&str; 3] = ["Dune", "Pebble", "Tideline"];

pub(super) struct Product {
    pub(super) name: String,
    /// In dollars.
    pub(super) price: String,
    number: usize,
    hash: usize,
}

impl Product {
    pub(super) fn of(seed: &str) -> Self {
        let hash = hash(seed) as usize;
        let (number, cents) = (hash / 64 % 9000 + 1000, hash / 7 % 19_500 + 500);
        Product {
            name: format!("{} {} {number}", MATERIALS[hash % 8], THINGS[hash / 8 % 8]),
            price: format!("{}.{:02}", cents / 100, cents % 100),
            number,
            hash,
        }
    }

    pub(super) fn page(&self) -> Document {
        let Product { name, price, number, hash } = self;
        let stock = if hash % 11 == 0 { "OutOfStock" } else { "InStock" };
        let data = json!({
            "@context": "https://schema.org",
            "@type": "Product",
            "name": name,
            "sku": format!("SB-{number}"),
            "gtin13": self.gtin(),
            "brand": {"@type": "Brand", "name": BRANDS[hash % 3]},
            "image": format!("https://shop.example/images/{number}.png"),
            "aggregateRating": {
                "@type": "AggregateRating",
                "ratingValue": format!("{}.{}", 3 + hash / 13 % 2, hash / 17 % 10),
                "reviewCount": hash % 200 + 1,
            },
            "offers": {
                "@type": "Offer",
                "price": price,
                "priceCurrency": "USD",
                "availability": format!("https://schema.org/{stock}"),
            },
        });
        let shown = format!(r#"<p><span class="price">${price}</span></p>"#);
        Document::new(name).linked_data(&data).block(&shown, &format!("${price}"))
    }

    /// From the range that shops keep for their own use, with a true check digit.
    fn gtin(&self) -> String {
        let digits = format!("20{:010}", self.hash);
        let weighed = digits.bytes().zip([1, 3].into_iter().cycle());
        let sum: u32 = weighed.map(|(digit, weight)| u32::from(digit - b'0') * weight).sum();
        format!("{digits}{}", (10 - sum % 10) % 10)
    }

    fn next(&self) -> String {
        format!("/products/{}", self.number + 1)
    }
}

/// Unlike the standard hasher, a checksum is the same in every Rust version.
pub(in crate::sandbox) fn hash(text: &str) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    crc.sum()
}

/// The page at a URL that is on none of the sites.
pub(super) fn anywhere(url: &str) -> Document {
    let product = Product::of(url);
    product.page().paragraph("url", url).link("related", &product.next(), "Next product")
}

/// What a plugin or an extractor finds, given `params`.
pub(in crate::sandbox) fn listing(route: &str, params: &Value) -> Reply {
    let results = (1..=3).map(|position| {
        let product = Product::of(&format!("{position} {route} {params}"));
        let (price, link) =
            (format!("${}", product.price), format!("https://shop.example{}", product.next()));
        json!({"position": position, "title": product.name, "price": price, "link": link})
    });
    let results: Vec<_> = results.collect();
    Reply::json(json!({"notice": NOTICE, "route": route, "params": params, "results": results}))
}
