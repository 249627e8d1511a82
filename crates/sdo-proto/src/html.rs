//! From a page to data, by the `sdo-extract` crate.
//!
//! ```
//! use sdo_proto::html::{Html, Selector};
//! let html = Html::parse("<h1> Kettle </h1><a href=/next>more</a>");
//! assert_eq!(html.first(&"h1".parse()?).as_deref(), Some("Kettle"));
//! assert_eq!(html.first(&"a@href".parse::<Selector>()?).as_deref(), Some("/next"));
//! # Ok::<(), sdo_proto::Error>(())
//! ```

pub use sdo_extract::{
    Article, Coverage, Decimal, Document as Html, Element, Error, Feed, FeedKind, Field, Fields,
    Limit, Product, Record, Selector, Value,
};

/// A mistake in a field is a bad option, and a page that cannot be read is a reply that cannot be
/// decoded.
impl From<Error> for crate::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Syntax(text) => crate::Error::invalid(text),
            other => crate::Error::new(crate::ErrorKind::Decode, other.to_string()),
        }
    }
}
