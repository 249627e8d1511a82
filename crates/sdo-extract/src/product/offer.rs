//! What a product costs, and whether it can be had.

use std::collections::BTreeSet;

use super::Decimal;
use crate::linked::{Thing, term};

/// schema.org's words, best first, each with OpenGraph's and the shopping feeds' for the same.
const AVAILABILITIES: [(&str, &[&str]); 12] = [
    ("InStock", &["available"]),
    ("LimitedAvailability", &[]),
    ("OnlineOnly", &[]),
    ("InStoreOnly", &[]),
    ("MadeToOrder", &[]),
    ("PreSale", &[]),
    ("PreOrder", &["pending"]),
    ("BackOrder", &["availablefororder"]),
    ("Reserved", &[]),
    ("OutOfStock", &["oos"]),
    ("SoldOut", &[]),
    ("Discontinued", &[]),
];

/// Prices that nobody is asked to pay for the product.
const OTHER_PRICES: [&str; 5] = ["ListPrice", "StrikethroughPrice", "MSRP", "SRP", "InvoicePrice"];

#[derive(Default)]
pub(super) struct Offer<'a> {
    pub(super) price: Option<Decimal>,
    pub(super) currency: Option<String>,
    pub(super) availability: Option<&'static str>,
    /// The offer, and the product or variant that it is for.
    pub(super) sources: Vec<Thing<'a>>,
}

/// The cheapest offer for any of `products`. Only prices in the first currency are compared, and
/// zero counts only if there is no other, since shops give it to what is not for sale.
pub(super) fn lowest<'a>(products: &[Thing<'a>]) -> Offer<'a> {
    let (mut offers, mut seen) = (Vec::new(), BTreeSet::new());
    for &product in products {
        let before = offers.len();
        for outer in product.things("offers").filter(|it| seen.insert(it.identity())) {
            let outer_offer = read(outer, product, &Offer::default());
            let inner = outer.things("offers").map(|inner| read(inner, product, &outer_offer));
            let inner: Vec<_> = inner.collect();
            offers.push(outer_offer);
            offers.extend(inner);
        }
        if offers.len() == before {
            // Some shops put an offer's properties on the product itself.
            offers.push(read(product, product, &Offer::default()));
        }
    }
    let rank = |word| AVAILABILITIES.iter().position(|(known, _)| Some(*known) == word);
    let rank = |offer: &Offer<'_>| rank(offer.availability).unwrap_or(AVAILABILITIES.len());
    let best_availability = offers.iter().min_by_key(|it| rank(it)).and_then(|it| it.availability);
    let priced = offers.iter().filter(|offer| offer.price.is_some());
    let currency = priced.chain(&offers).find_map(|offer| offer.currency.clone());
    let cheapest = (offers.into_iter())
        .filter(|offer| offer.currency.is_none() || offer.currency == currency)
        .min_by_key(|it| {
            (it.price.as_ref().map_or(2, |it| it.is_zero().into()), it.price.clone(), rank(it))
        })
        .unwrap_or_default();
    Offer { currency, availability: cheapest.availability.or(best_availability), ..cheapest }
}

fn read<'a>(offer: Thing<'a>, product: Thing<'a>, outer: &Offer<'a>) -> Offer<'a> {
    let currency_of = |thing: Thing<'_>| thing.text("priceCurrency").and_then(|it| currency(&it));
    let own_currency = currency_of(offer).or_else(|| outer.currency.clone());
    let priced = |thing: Thing<'_>| {
        let currency = currency_of(thing).or_else(|| own_currency.clone());
        let price = ["price", "lowPrice", "minPrice"].into_iter().filter_map(|name| {
            thing.literals(name, &[]).filter_map(|it| Decimal::read(&it, currency.as_deref())).min()
        });
        Some((price.min_by_key(Decimal::is_zero)?, currency))
    };
    let specifications = || offer.things("priceSpecification");
    let specified = || {
        let asked = specifications().filter(|it| is_asked(*it));
        // A price per litre, or per month, stands beside the price of the whole.
        let is_per_unit = |it: Thing<'_>| {
            ["referenceQuantity", "billingDuration"].iter().any(|name| !it.values(name).is_empty())
        };
        asked.filter_map(|it| Some((is_per_unit(it), priced(it)?))).min().map(|(_, price)| price)
    };
    let stated = [priced(offer), specified()].into_iter().flatten();
    let (price, currency) = stated.min_by_key(|(price, _)| price.is_zero()).unzip();
    let currency = (currency.flatten().or_else(|| own_currency.clone()))
        .or_else(|| specifications().find_map(currency_of));
    let stock = offer.literals("availability", &["@id", "name"]).find_map(|it| availability(&it));
    Offer {
        price,
        currency,
        availability: stock.or(outer.availability),
        sources: vec![product, offer],
    }
}

fn is_asked(specification: Thing<'_>) -> bool {
    let is_other =
        |kind: String| OTHER_PRICES.iter().any(|it| it.eq_ignore_ascii_case(term(&kind)));
    !specification.literals("priceType", &["@id"]).any(is_other)
        && !specification.is_any(&["DeliveryChargeSpecification", "PaymentChargeSpecification"])
        && ["validForMemberTier", "priceComponentType"]
            .iter()
            .all(|it| specification.values(it).is_empty())
}

/// An ISO 4217 code. Of the signs, only those that name one currency count.
pub(super) fn currency(text: &str) -> Option<String> {
    match text.trim() {
        "€" => Some("EUR".into()),
        "₹" => Some("INR".into()),
        code => (code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_alphabetic()))
            .then(|| code.to_ascii_uppercase()),
    }
}

pub(super) fn availability(text: &str) -> Option<&'static str> {
    let word = term(text).replace([' ', '_', '-'], "").to_ascii_lowercase();
    (AVAILABILITIES.iter())
        .find(|(known, others)| known.eq_ignore_ascii_case(&word) || others.contains(&&*word))
        .map(|(known, _)| *known)
}
