//! A page's main product, as its markup states it.

mod choice;
mod decimal;
mod offer;

use std::collections::BTreeSet;

use serde_json::Value;

use self::choice::Identity;
pub use self::decimal::Decimal;
use crate::linked::{Graph, Meta, Thing, json_ld, microdata};
use crate::{Document, Result};

const GTINS: [&str; 6] = ["gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn"];

/// All that is read of microdata.
const PROPERTIES: &str = "name sku brand image url contentUrl offers hasVariant mainEntity \
    aggregateRating ratingValue price lowPrice minPrice priceCurrency priceSpecification priceType \
    referenceQuantity billingDuration validForMemberTier priceComponentType availability";

/// What a page states of the product that it is about. Nothing is guessed from the page's text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Product {
    /// Its name.
    pub name: Option<String>,
    /// The lowest price of its offers and variants.
    pub price: Option<Decimal>,
    /// That price's ISO 4217 code, such as `EUR`.
    pub currency: Option<String>,
    /// That offer's availability, as a word of schema.org such as `InStock`.
    pub availability: Option<String>,
    /// The shop's code for it.
    pub sku: Option<String>,
    /// Its barcode: a GTIN, EAN, UPC or ISBN.
    pub gtin: Option<String>,
    /// Its brand's name.
    pub brand: Option<String>,
    /// The URLs of its images, the main one first.
    pub images: Vec<String>,
    /// Its mean rating, on the page's own scale.
    pub rating: Option<Decimal>,
}

impl Document {
    /// The main product, from JSON-LD, then microdata, then OpenGraph: each fills in what the ones
    /// before it left out. A listing of several products has none.
    pub fn product(&self) -> Result<Option<Product>> {
        let meta = Meta::new(&self.tree);
        let page = Identity::new(self, &meta);
        let wanted: Vec<_> = PROPERTIES.split(' ').chain(GTINS).collect();
        let marked_up = [json_ld::values(&self.tree)?, microdata::values(&self.tree, &wanted)?];
        let mut found: Vec<Product> = Vec::new();
        for values in &marked_up {
            let known_name = found.first().and_then(|it| it.name.clone());
            found.extend(described(values, &page, known_name));
        }
        found.extend(from_open_graph(&meta, !found.is_empty()));
        Ok(found.into_iter().reduce(Product::completed_by).map(|mut product| {
            for image in &mut product.images {
                *image = self.absolute(image).map_or_else(|| image.clone(), String::from);
            }
            product
        }))
    }
}

impl Product {
    fn completed_by(self, other: Product) -> Product {
        let is_unpriced = |it: &Product| it.price.as_ref().is_none_or(Decimal::is_zero);
        // A price is never paired with the currency of another price.
        let (price, currency) = match (&self.price, &other.price) {
            (own, Some(theirs)) if own.as_ref() == Some(theirs) => {
                (self.price, self.currency.or(other.currency))
            }
            (own, Some(_)) if own.is_none() || (is_unpriced(&self) && !is_unpriced(&other)) => {
                (other.price, other.currency.or(self.currency))
            }
            (_, Some(_)) => (self.price, self.currency),
            (_, None) => (self.price, self.currency.or(other.currency)),
        };
        Product {
            name: self.name.or(other.name),
            price,
            currency,
            availability: self.availability.or(other.availability),
            sku: self.sku.or(other.sku),
            gtin: self.gtin.or(other.gtin),
            brand: self.brand.or(other.brand),
            images: if self.images.is_empty() { other.images } else { self.images },
            rating: self.rating.or(other.rating),
        }
    }
}

/// `known_name` is what another kind of markup calls the main product.
fn described(values: &[Value], page: &Identity<'_>, known_name: Option<String>) -> Option<Product> {
    let graph = Graph::new(values);
    let mut main = choice::descriptions(&graph, page);
    main.retain(|it| known_name.as_ref().is_none_or(|name| page.may_be_the_one_named(*it, name)));
    main.first()?;
    let mut seen = BTreeSet::new();
    let variants = main.iter().flat_map(|product| product.things("hasVariant"));
    let groups: BTreeSet<_> = main.iter().map(|product| product.identity()).collect();
    let members = (graph.roots())
        .filter(|root| root.things("isVariantOf").any(|group| groups.contains(&group.identity())));
    let all = main.iter().copied().chain(variants).chain(members);
    let offer = offer::lowest(&all.filter(|it| seen.insert(it.identity())).collect::<Vec<_>>());
    // What the product leaves out, the variant or offer that has the price may state.
    // Among variants with names of their own, the name must be that of the one with the price.
    let priced = offer.sources.first().filter(|_| choice::names(&main).len() > 1);
    let priced = priced.filter(|it| groups.contains(&it.identity()) && offer.price.is_some());
    let sources = || priced.into_iter().chain(&main).chain(&offer.sources).copied();
    let text = |name| sources().find_map(|thing| thing.text(name));
    let images = |thing: Thing<'_>| {
        let images: Vec<_> = thing.literals("image", &["contentUrl", "url"]).collect();
        (!images.is_empty()).then_some(images)
    };
    let ratings = sources().flat_map(|thing| thing.things("aggregateRating"));
    Some(Product {
        name: text("name"),
        sku: text("sku"),
        gtin: GTINS.into_iter().filter_map(text).find(|it| is_gtin(it)),
        brand: text("brand"),
        images: sources().find_map(images).unwrap_or_default(),
        rating: (ratings.filter_map(|rating| rating.text("ratingValue"))).find_map(|value| {
            Decimal::read(value.split([' ', '/']).next()?.replace(',', ".").as_str(), None)
        }),
        availability: offer.availability.map(str::to_owned),
        price: offer.price,
        currency: offer.currency,
    })
}

/// Shops fill the place of a missing one with `n/a` or zeros.
fn is_gtin(text: &str) -> bool {
    let code = text.replace(['-', ' '], "");
    (8..=14).contains(&code.len())
        && code.trim_end_matches('X').bytes().all(|byte| byte.is_ascii_digit())
        && code.bytes().any(|byte| byte != b'0')
}

/// Every page has a title and an image, so they count only on a product's page.
fn from_open_graph(meta: &Meta<'_>, is_known_product: bool) -> Option<Product> {
    let part = |name: &str| {
        let names = ["product:", "og:", "og:product:"].map(|prefix| format!("{prefix}{name}"));
        meta.text(&names.each_ref().map(String::as_str))
    };
    let currency = |kind: &str| offer::currency(&part(&format!("{kind}:currency"))?);
    let priced = ["sale_price", "price"].into_iter().filter_map(|kind| {
        let currency = currency(kind).or_else(|| currency("price"));
        Some((Decimal::read(&part(&format!("{kind}:amount"))?, currency.as_deref())?, currency))
    });
    let (price, price_currency) = priced.min_by_key(|(price, _)| price.is_zero()).unzip();
    let kind = meta.text(&["og:type"]).unwrap_or_default().to_ascii_lowercase();
    let is_product = matches!(&*kind, "product" | "og:product" | "product.item");
    (is_known_product || is_product || price.is_some()).then(|| Product {
        name: meta.text(&["og:title"]),
        price,
        currency: price_currency.flatten().or_else(|| currency("price")),
        availability: part("availability").and_then(|it| offer::availability(&it)).map(Into::into),
        sku: part("retailer_item_id").or_else(|| part("sku")),
        gtin: ["gtin", "ean", "upc", "isbn"].into_iter().filter_map(part).find(|it| is_gtin(it)),
        brand: part("brand"),
        images: meta.all(&["og:image"]).map(str::to_owned).collect(),
        rating: None,
    })
}
