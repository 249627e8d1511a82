//! Pages in, values out.

mod articles;
mod limits;
mod links;
mod products;
mod selection;

use sdo_extract::{Document, Field};

const URL: &str = "https://shop.example/aisle/kettle";

fn page(body: impl AsRef<[u8]>) -> Document {
    Document::new(body.as_ref(), None, Some(URL)).unwrap()
}

fn value(document: &Document, field: &str) -> Option<String> {
    field.parse::<Field>().unwrap().value(document).unwrap().as_str().map(str::to_owned)
}
