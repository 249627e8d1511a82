//! Tells the product that a page is about from those that it only shows.

use std::collections::BTreeSet;

use html5ever::local_name;
use url::Url;

use super::offer;
use crate::Document;
use crate::linked::{Graph, Meta, Thing};
use crate::text::{collapsed, inner_text};
use crate::tree::NodeId;

const TYPES: [&str; 8] = [
    "Product",
    "ProductGroup",
    "ProductModel",
    "IndividualProduct",
    "SomeProducts",
    "Vehicle",
    "Car",
    "Motorcycle",
];

/// Works, which count as products when they are on offer.
const WORKS: [&str; 5] =
    ["Book", "VideoGame", "SoftwareApplication", "MobileApplication", "MusicAlbum"];

/// What the page calls itself.
pub(super) struct Identity<'a> {
    document: &'a Document,
    urls: Vec<Url>,
    titles: Vec<String>,
}

impl<'a> Identity<'a> {
    pub(super) fn new(document: &'a Document, meta: &Meta<'_>) -> Self {
        let tree = &document.tree;
        let named = |name| tree.elements(NodeId::ROOT).filter(move |(_, tag)| tag.is_html(&name));
        let canonical = named(local_name!("link"))
            .find(|(_, tag)| tree.attribute(tag, "rel") == Some("canonical"))
            .and_then(|(_, tag)| tree.attribute(tag, "href"));
        let stated = canonical.into_iter().chain(meta.all(&["og:url"]).next());
        let stated = stated.filter_map(|link| document.absolute(link));
        let heading = named(local_name!("h1")).next().map(|(id, _)| inner_text(tree, id));
        let titles = heading.into_iter().chain(meta.text(&["og:title"]));
        Identity {
            document,
            urls: document.address.url.clone().into_iter().chain(stated).collect(),
            titles: titles.map(|title| collapsed(&title).to_lowercase()).collect(),
        }
    }

    /// Whether the product says that it is at this page's address. `None` if it gives none.
    fn is_here(&self, product: Thing<'_>) -> Option<bool> {
        let links = (["url", "mainEntityOfPage"].into_iter())
            .flat_map(|name| product.literals(name, &["@id", "url"]))
            .chain(product.things("offers").take(1).flat_map(|it| it.literals("url", &[])))
            .filter(|link| !link.starts_with('#'))
            .filter_map(|link| self.document.absolute(&link));
        links.map(|link| self.urls.iter().any(|own| is_same_page(own, &link))).max()
    }

    /// Whether it may be the page's product, which is known by this name, and not an accessory.
    pub(super) fn may_be_the_one_named(&self, product: Thing<'_>, known: &str) -> bool {
        let names = name(product).into_iter().chain([known.to_lowercase()]).collect();
        self.is_titled(product)
            || self.is_here(product).unwrap_or_else(|| are_akin(&names))
            || names.len() == 1
    }

    fn is_titled(&self, product: Thing<'_>) -> bool {
        name(product).is_some_and(|name| self.titles.contains(&name))
    }
}

/// Variants and campaigns add to a query, but `?id=1` is not `?id=2`.
fn is_same_page(own: &Url, link: &Url) -> bool {
    let differs = |(name, value): (_, _)| {
        name != "variant" && link.query_pairs().any(|other| other.0 == name && other.1 != value)
    };
    own.path().trim_end_matches('/') == link.path().trim_end_matches('/')
        && !own.query_pairs().any(differs)
}

fn name(product: Thing<'_>) -> Option<String> {
    product.text("name").map(|name| name.to_lowercase())
}

fn is_product(thing: &Thing<'_>) -> bool {
    thing.is_any(&TYPES) || (thing.is_any(&WORKS) && !thing.values("offers").is_empty())
}

/// Every description of the main product. A shop's theme and its review plug-in often give one
/// each. There is none if several products have an equal claim, as in a listing.
pub(super) fn descriptions<'a>(graph: &'a Graph<'a>, page: &Identity<'_>) -> Vec<Thing<'a>> {
    let mut seen = BTreeSet::new();
    let mut of = |name: &'static str| -> Vec<_> {
        let inside = graph.roots().flat_map(|root| root.things(name));
        inside.filter(is_product).filter(|it| seen.insert(it.identity())).collect()
    };
    let (declared, acted_on) = (of("mainEntity"), of("object"));
    let roots = graph.roots().filter(is_product).filter(|it| seen.insert(it.identity()));
    let all: Vec<_> = declared.iter().copied().chain(roots).chain(acted_on).collect();
    let those = |test: &dyn Fn(Thing<'a>) -> bool| -> Vec<_> {
        all.iter().copied().filter(|it| test(*it)).collect()
    };
    let claims: [&dyn Fn() -> Vec<Thing<'a>>; 6] = [
        &|| if names(&all).len() <= 1 { all.clone() } else { Vec::new() },
        &|| Some(declared.clone()).filter(|it| names(it).len() == 1).unwrap_or_default(),
        &|| those(&|it| page.is_titled(it)),
        &|| {
            let here = those(&|it| page.is_here(it) == Some(true));
            // A listing's cards may differ from its own address only in their query.
            if are_akin(&names(&here)) { here } else { Vec::new() }
        },
        &|| {
            let group = those(&|it| it.is_any(&["ProductGroup"]));
            if group.len() == 1 { group } else { Vec::new() }
        },
        &|| {
            let offered = those(&|it| !it.values("offers").is_empty());
            let prices = offered.iter().map(|it| offer::lowest(&[*it]).price);
            let names = names(&offered);
            let agree =
                names.len() == 1 || are_akin(&names) && prices.collect::<BTreeSet<_>>().len() == 1;
            // Cards of one price lead to pages of their own.
            let elsewhere = offered.iter().filter(|it| page.is_here(**it) == Some(false));
            if agree && elsewhere.count() <= 1 { offered } else { Vec::new() }
        },
    ];
    let mut main = claims.iter().map(|it| it()).find(|it| !it.is_empty()).unwrap_or_default();
    let (known, chosen) = (names(&main), BTreeSet::from_iter(main.iter().map(|it| it.identity())));
    // A description with no price, such as a review plug-in's, needs the one that has it.
    let lacks_offer = main.iter().all(|it| it.values("offers").is_empty());
    main.extend(those(&|it| {
        !chosen.is_empty()
            && !chosen.contains(&it.identity())
            && (name(it).is_some_and(|name| known.contains(&name))
                || (lacks_offer && page.is_here(it) == Some(true)))
    }));
    main
}

/// Whether they all share a word, as the names of one product and its variants do.
fn are_akin(names: &BTreeSet<String>) -> bool {
    let words = names.iter().map(|name| {
        name.split(|c: char| !c.is_alphanumeric())
            .filter(|it| it.len() > 1)
            .collect::<BTreeSet<_>>()
    });
    names.len() < 2 || words.reduce(|all, own| &all & &own).is_some_and(|all| !all.is_empty())
}

pub(super) fn names(products: &[Thing<'_>]) -> BTreeSet<String> {
    products.iter().copied().filter_map(name).collect()
}
