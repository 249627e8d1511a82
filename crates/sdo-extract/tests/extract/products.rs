//! Products, as shops mark them up.

use serde_json::{Value, json};

use crate::{URL, page, value};

fn script(json: Value) -> String {
    format!("<script type=application/ld+json>{json}</script>")
}

fn product(name: &str, offers: Value) -> Value {
    json!({"@type": "Product", "name": name, "offers": offers})
}

fn price(body: &str) -> Option<String> {
    value(&page(body), "@product.price")
}

#[test]
fn every_part_is_read() {
    let body = script(json!({"@graph": [
        {"@type": "http://schema.org/Product", "name": "Tea &amp; Co", "sku": 7, "gtin": "n/a",
         "gtin13": "0012345678905", "brand": {"@id": "#b"}, "image": [{"url": "/1.jpg"}, "/2.jpg"],
         "aggregateRating": {"ratingValue": "4,5"},
         "offers": {"price": "19,90", "priceCurrency": "eur", "availability": "schema:PreOrder"}},
        {"@id": "#b", "@type": "Brand", "name": "Acme"},
    ]}));
    let records = sdo_extract::Fields::new().product().unwrap().records(&page(body)).unwrap();
    assert_eq!(
        serde_json::to_string(&records[0]).unwrap(),
        r#"{"name":"Tea & Co","price":19.90,"currency":"EUR","availability":"PreOrder","sku":"7","gtin":"0012345678905","brand":"Acme","image":"https://shop.example/1.jpg","rating":4.5}"#
    );
}

#[test]
fn the_price_is_the_lowest_that_is_asked() {
    let cases = [
        json!([{"price": 25}, {"price": "9.5"}, {"price": 0}]),
        json!({"@type": "AggregateOffer", "lowPrice": 9.5, "highPrice": 25}),
        json!({"@type": "AggregateOffer", "offers": [{"price": 25}, {"price": 9.5}]}),
        json!([{"price": 9.5, "priceCurrency": "EUR"}, {"price": 8, "priceCurrency": "GBP"}]),
        json!({"priceSpecification": [
            {"price": 5, "priceType": "https://schema.org/StrikethroughPrice"},
            {"price": 1, "referenceQuantity": {"value": 100}},
            {"price": 9.5},
        ]}),
    ];
    for offers in cases {
        assert_eq!(price(&script(product("A", offers.clone()))).unwrap(), "9.5", "{offers}");
    }
}

#[test]
fn the_main_product_is_told_from_others_or_there_is_none() {
    let mug = product("Mug", json!({"price": 4}));
    let both = script(json!([mug, product("Kettle", json!({"price": 20}))]));
    assert_eq!(price(&both), None);
    assert_eq!(price(&format!("{both}<h1>Kettle</h1>")).unwrap(), "20");
    let here = product("Kettle", json!({"price": 20, "url": URL}));
    assert_eq!(price(&script(json!([mug, here]))).unwrap(), "20");
    assert_eq!(price(&script(json!({"@type": "ItemList", "itemListElement": [mug]}))), None);
    assert_eq!(page("<meta property=og:title content=News><b>19.90</b>").product(), Ok(None));
}

#[test]
fn later_sources_fill_gaps_but_lend_no_currency_to_another_price() {
    let tags = "<meta property=product:price:amount content=25>\
        <meta property=product:price:currency content=USD><meta property=product:brand content=Acme>";
    let product =
        page(script(product("A", json!({"price": 20}))) + tags).product().unwrap().unwrap();
    assert_eq!((product.currency, product.brand.as_deref()), (None, Some("Acme")));
    let items = "<div itemscope itemtype=https://schema.org/Product><p itemprop=offers itemscope>\
        <b itemprop=price>1.299,00 €</b></p><p itemprop=isRelatedTo itemscope><b itemprop=price>1";
    assert_eq!(price(&format!("{tags}{items}")).unwrap(), "1299.00");
}

#[test]
fn linked_data_is_mended_and_keeps_its_order_and_digits() {
    let body = "<script type='application/ld+json'>//<![CDATA[\n[{\"b\": 1.50, \"a\": \"x\ny // \\'\",},];\
        //]]></script><script type=application/ld+json>{oops</script>";
    assert_eq!(value(&page(body), "@jsonld").unwrap(), r#"[{"b":1.50,"a":"x\u000ay // '"}]"#);
}

#[test]
fn a_price_is_never_another_products() {
    let accessory = "<div itemscope itemtype=https://schema.org/Product>\
        <b itemprop=name>Descaler</b><b itemprop=price>3.99</b></div>";
    assert_eq!(price(&(script(product("Kettle", json!([]))) + accessory)), None);
    let at = |name, price, query| {
        product(name, json!({"price": price, "url": format!("{URL}?{query}")}))
    };
    assert_eq!(price(&script(json!([at("Kettle", 49, "id=1"), at("Spoon", 2, "id=2")]))), None);
    let cards = ["Kettle", "Spoon"].map(|name| product(name, json!({"price": 5})));
    assert_eq!(price(&script(json!(cards))), None);
    let sizes = json!([at("Kettle 2 l", 49, "variant=2"), at("Kettle 1 l", 29, "variant=1")]);
    assert_eq!(value(&page(script(sizes)), "@product.name").unwrap(), "Kettle 1 l");
}

#[test]
fn pesos_raised_cents_and_instalments_are_not_misread() {
    let offered = |offer| price(&script(product("Kettle", offer)));
    assert_eq!(offered(json!({"price": "19.990", "priceCurrency": "CLP"})).unwrap(), "19990");
    let terms = json!([{"price": 600}, {"price": 50, "billingDuration": 12}]);
    assert_eq!(offered(json!({"priceSpecification": terms})).unwrap(), "600");
    let raised =
        "<p itemscope itemtype=https://schema.org/Product><b itemprop=price>$19<sup>99</sup>";
    assert_eq!(price(raised), None);
}
