//! From pages to data: CSS selection, readable text, links, feeds, products and articles.
//!
//! ```
//! use sdo_extract::{Document, Fields};
//!
//! let body = b"<li class=card><a href=/p/1>Kettle</a><li class=card><a href=/p/2>Mug</a>";
//! let document = Document::new(body, Some("text/html"), Some("https://shop.example/c/1"))?;
//! let fields = Fields::new().each(".card")?.select("name", "a")?.select("link", "a@abs:href")?;
//! let records = fields.records(&document)?;
//! assert_eq!(
//!     serde_json::to_string(&records[1])?,
//!     r#"{"name":"Mug","link":"https://shop.example/p/2"}"#
//! );
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Document`] is parsed once, and answers any number of questions. The crate does no I/O and
//! knows no service. It runs no scripts and reads no style sheets.

#![cfg_attr(not(test), forbid(clippy::disallowed_methods, clippy::disallowed_types))]

mod address;
mod article;
mod document;
mod element;
mod error;
mod feed;
mod field;
mod fields;
mod linked;
mod markdown;
mod markup;
mod parse;
mod product;
mod record;
mod select;
mod text;
mod tree;

pub use crate::article::Article;
pub use crate::document::Document;
pub use crate::element::Element;
pub use crate::error::{Error, Limit, Result};
pub use crate::feed::{Feed, FeedKind};
pub use crate::field::Field;
pub use crate::fields::Fields;
pub use crate::product::{Decimal, Product};
pub use crate::record::{Coverage, Record, Value};
pub use crate::select::Selector;
