//! `sdo extract`, and the fields that it shares with `sdo scrape`.

use sdo_mock::Reply;
use serde_json::json;

use crate::user::{Gateway, User, words};

const URL: &str = "https://shop.example/c/1";
const PAGE: &str = "<meta property=product:price:amount content=19,90>\
    <li><a href=../p/1>Kettle</a><i>red</i><i>steel</i><li><a href=/p/2>Mug</a>";

#[test]
fn a_saved_page_prints_what_scrape_does() {
    let fields = "--each li --select-all tags=i --select link=a@abs:href --select p=@product.price";
    let lines = r#"{"tags":["red","steel"],"link":"https://shop.example/p/1","p":19.90}
{"tags":[],"link":"https://shop.example/p/2","p":19.90}
"#;
    let gateway = Gateway::answering(Reply::html(PAGE));
    assert_eq!(gateway.user().run(&words(&format!("scrape {URL} {fields}"))).exits(0).out, lines);
    for saved in [PAGE.to_owned(), json!({ "content": PAGE }).to_string()] {
        let command = format!("extract - --url {URL} {fields}");
        assert_eq!(User::new().pipe(saved.as_bytes(), &words(&command)).exits(0).out, lines);
    }
}

#[test]
fn a_field_that_is_null_draws_a_line() {
    let user = User::new();
    std::fs::write(user.path("page.html"), b"<h1>Th\xe9i\xe8re \xe9maill\xe9e</h1>").unwrap();
    let ran = user.run(&words("extract page.html --select a=.prize --select b=h2 --select b=h1"));
    assert_eq!(ran.err, "sdo: the field \"a\" is null on this page\n");
    assert_eq!(ran.exits(0).json(), json!({"a": null, "b": "Théière émaillée"}));
}

#[test]
fn what_cannot_be_read_is_named() {
    let user = User::new();
    user.run(&words("extract missing.html --product")).exits(2).says("missing.html");
    user.run(&words("extract -")).exits(2).says("name a field");
    user.pipe(b"<urlset><url>", &words("extract - --select a=loc")).exits(1).says("cut short");
}
