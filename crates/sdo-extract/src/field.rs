//! One field of the language, and its value on a page.

use std::cell::OnceCell;
use std::fmt;
use std::str::FromStr;

use crate::linked::json_ld;
use crate::select::{Css, Search};
use crate::tree::NodeId;
use crate::{Article, Document, Error, Product, Result, Selector, Value};

/// What to take from a page.
///
/// | Written | Gives |
/// | --- | --- |
/// | `.price`, `img@src`, `a@abs:href` | What that [`Selector`] picks |
/// | `@product.name`, `.price`, `.currency`, `.availability`, `.sku`, `.gtin`, `.brand`, `.image`, `.rating` | A part of the [`Product`] |
/// | `@article.title`, `.author`, `.date`, `.text`, `.markdown` | A part of the [`Article`] |
/// | `@markdown` | [`Document::markdown`] |
/// | `@jsonld` | A list of the page's JSON-LD objects |
#[derive(Debug, Clone)]
pub struct Field(Source);

#[derive(Debug, Clone)]
enum Source {
    Selector(Selector),
    Page(&'static PageField),
}

/// Its name after the `@`, and how to get its values. Only images have more than one.
type PageField = (&'static str, fn(&Reading<'_>) -> Result<Vec<Value>>);

static PAGE_FIELDS: [PageField; 16] = [
    ("product.name", |page| page.product(|it| text(&it.name))),
    ("product.price", |page| page.product(|it| it.price.clone().map(Value::Number))),
    ("product.currency", |page| page.product(|it| text(&it.currency))),
    ("product.availability", |page| page.product(|it| text(&it.availability))),
    ("product.sku", |page| page.product(|it| text(&it.sku))),
    ("product.gtin", |page| page.product(|it| text(&it.gtin))),
    ("product.brand", |page| page.product(|it| text(&it.brand))),
    ("product.image", |page| page.product(|it| it.images.clone().into_iter().map(Value::Text))),
    ("product.rating", |page| page.product(|it| it.rating.clone().map(Value::Number))),
    ("article.title", |page| page.article(|it| text(&it.title))),
    ("article.author", |page| page.article(|it| text(&it.author))),
    ("article.date", |page| page.article(|it| text(&it.date))),
    ("article.text", |page| page.article(|it| filled(it.text()))),
    ("article.markdown", |page| page.article(|it| filled(it.markdown()))),
    ("markdown", |page| Ok(Vec::from_iter(filled(page.document.markdown()?)))),
    ("jsonld", |page| Ok(Vec::from_iter(json_ld::as_list(&page.document.tree).map(Value::Json)))),
];

fn text(text: &Option<String>) -> Option<Value> {
    text.clone().map(Value::Text)
}

fn filled(text: String) -> Option<Value> {
    (!text.is_empty()).then_some(Value::Text(text))
}

impl Field {
    /// The first match's value.
    pub fn value(&self, document: &Document) -> Result<Value> {
        let reading = Reading::new(document)?;
        let value = reading.first(self, Some(NodeId::ROOT))?;
        reading.search.check().map(|()| value)
    }

    /// Whether any match has a value that is not empty. A placeholder that a script has yet to
    /// fill does not count.
    pub fn is_in(&self, document: &Document) -> Result<bool> {
        let reading = Reading::new(document)?;
        let is_found = match &self.0 {
            Source::Selector(it) => reading.picks(it, NodeId::ROOT).any(|value| !value.is_empty()),
            Source::Page((_, values)) => !values(&reading)?.is_empty(),
        };
        reading.search.check().map(|()| is_found)
    }

    pub(crate) fn css(&self) -> Option<&Css> {
        match &self.0 {
            Source::Selector(selector) => Some(&selector.css),
            Source::Page(_) => None,
        }
    }

    /// The fields whose names begin with `group`, under the rest of their names.
    pub(crate) fn group(group: &str) -> impl Iterator<Item = (&'static str, Field)> {
        (PAGE_FIELDS.iter())
            .filter_map(move |it| Some((it.0.strip_prefix(group)?, Field(Source::Page(it)))))
    }
}

impl FromStr for Field {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some(name) = text.trim().strip_prefix('@') else {
            return text.parse().map(|selector| Field(Source::Selector(selector)));
        };
        let known = PAGE_FIELDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known.map(|it| Field(Source::Page(it))).ok_or_else(|| {
            let known = PAGE_FIELDS.map(|(name, _)| name).join(", @");
            Error::Syntax(format!(
                "{text:?} is not a field: write an attribute after a selector, as in a@href or \
                 :scope@href, or use one of @{known}"
            ))
        })
    }
}

/// As it is written.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Source::Selector(selector) => selector.fmt(f),
            Source::Page((name, _)) => write!(f, "@{name}"),
        }
    }
}

/// One pass over a page, in which the product and the article are each found at most once.
pub(crate) struct Reading<'a> {
    document: &'a Document,
    pub(crate) search: Search<'a>,
    product: OnceCell<Result<Option<Product>>>,
    article: OnceCell<Result<Option<Article>>>,
    values: [OnceCell<Result<Vec<Value>>>; PAGE_FIELDS.len()],
}

impl<'a> Reading<'a> {
    pub(crate) fn new(document: &'a Document) -> Result<Self> {
        document.error().cloned().map_or(Ok(()), Err)?;
        let (product, article, values) = Default::default();
        Ok(Reading { document, search: Search::new(&document.tree), product, article, values })
    }

    /// With no scope, a selector finds nothing.
    pub(crate) fn first(&self, field: &'a Field, scope: Option<NodeId>) -> Result<Value> {
        let value = match &field.0 {
            Source::Selector(it) => scope.and_then(|scope| self.picks(it, scope).next()),
            Source::Page(it) => self.of_page(it)?.into_iter().next(),
        };
        Ok(value.unwrap_or_default())
    }

    pub(crate) fn all(&self, field: &'a Field, scope: Option<NodeId>) -> Result<Value> {
        Ok(Value::List(match &field.0 {
            Source::Selector(it) => (scope.into_iter().flat_map(|scope| self.picks(it, scope)))
                .filter(|value| *value != Value::Null)
                .collect(),
            Source::Page(it) => self.of_page(it)?,
        }))
    }

    fn picks(&self, selector: &'a Selector, scope: NodeId) -> impl Iterator<Item = Value> {
        let matches = self.search.find(&selector.css, scope);
        matches.map(|id| self.document.pick(&self.search, id, &selector.pick).into())
    }

    fn of_page(&self, (name, values): &PageField) -> Result<Vec<Value>> {
        let at = PAGE_FIELDS.iter().position(|(known, _)| known == name).unwrap_or_default();
        let values = self.values[at].get_or_init(|| values(self)).clone()?;
        self.search.spend(values.iter().map(Value::size).sum());
        Ok(values)
    }

    fn product<I: IntoIterator<Item = Value>>(
        &self,
        part: fn(&Product) -> I,
    ) -> Result<Vec<Value>> {
        let product = self.product.get_or_init(|| self.document.product());
        Ok(product.as_ref().map_err(Error::clone)?.iter().flat_map(part).collect())
    }

    fn article(&self, part: fn(&Article) -> Option<Value>) -> Result<Vec<Value>> {
        let article = self.article.get_or_init(|| self.document.article());
        Ok(article.as_ref().map_err(Error::clone)?.iter().flat_map(part).collect())
    }
}
