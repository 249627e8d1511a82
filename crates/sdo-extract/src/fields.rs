//! A set of named fields, and the records that it makes of a page.

use std::sync::Arc;

use crate::field::Reading;
use crate::select::Pick;
use crate::tree::NodeId;
use crate::{Document, Error, Field, Record, Result, Selector, Value};

/// Named [`Field`]s, to be taken from any number of pages on any number of threads.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Fields {
    columns: Vec<Column>,
    each: Option<Selector>,
}

#[derive(Debug, Clone)]
struct Column {
    name: Arc<str>,
    is_list: bool,
    /// The first that has a value wins.
    choices: Vec<Field>,
}

impl Fields {
    /// No fields yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the value of the first match. A name that is given again is a fallback, for pages
    /// where the earlier fields are null or empty.
    pub fn select(self, name: &str, field: &str) -> Result<Self> {
        self.add(name, false, field.parse()?)
    }

    /// Adds a list of every match.
    pub fn select_all(self, name: &str, field: &str) -> Result<Self> {
        self.add(name, true, field.parse()?)
    }

    /// Makes a record for each match, with selectors applied inside it. `:scope` is the match.
    pub fn each(self, css: &str) -> Result<Self> {
        let each: Selector = css.parse()?;
        if !matches!(each.pick, Pick::Text) {
            let problem = "names an attribute, but records are made of elements";
            return Err(Error::Syntax(format!("{css:?} {problem}")));
        }
        Ok(Fields { each: Some(each), ..self })
    }

    /// Adds `name`, `price`, `currency`, `availability`, `sku`, `gtin`, `brand`, `image` and
    /// `rating`, from the page's [`Product`](crate::Product).
    pub fn product(self) -> Result<Self> {
        Field::group("product.").try_fold(self, |all, (name, field)| all.add(name, false, field))
    }

    /// Adds `title`, `author`, `date`, `text` and `markdown`, from the page's
    /// [`Article`](crate::Article).
    pub fn article(self) -> Result<Self> {
        Field::group("article.").try_fold(self, |all, (name, field)| all.add(name, false, field))
    }

    fn add(mut self, name: &str, is_list: bool, field: Field) -> Result<Self> {
        match self.columns.iter_mut().find(|column| *column.name == *name) {
            _ if name.is_empty() => {
                return Err(Error::Syntax(format!("the field {field} needs a name")));
            }
            Some(column) if column.is_list != is_list => {
                return Err(Error::Syntax(format!(
                    "{name:?} names both a list and a single value"
                )));
            }
            Some(column) => column.choices.push(field),
            None => self.columns.push(Column { name: name.into(), is_list, choices: vec![field] }),
        }
        Ok(self)
    }

    /// Whether there are no fields.
    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// Whether a page may give several records.
    pub fn has_each(&self) -> bool {
        self.each.is_some()
    }

    /// The names, in the order in which they were first given.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|column| &*column.name)
    }

    /// A record of nulls, for a row that has no page.
    pub fn blank(&self) -> Record {
        Record(self.columns.iter().map(|column| (column.name.clone(), Value::Null)).collect())
    }

    /// The [`records`](Self::records) of a body, which is read as [`Document::new`] does. This is
    /// faster, since parsing ends where the rest of the page can no longer change a field.
    pub fn read(
        &self,
        body: &[u8],
        content_type: Option<&str>,
        url: Option<&str>,
    ) -> Result<Vec<Record>> {
        let takes_first_matches = !self.has_each() && !self.columns.iter().any(|it| it.is_list);
        let wanted: Option<Vec<_>> =
            self.columns.iter().flat_map(|it| &it.choices).map(Field::css).collect();
        let wanted = wanted.filter(|_| takes_first_matches);
        self.records(&Document::as_far_as(wanted.as_deref(), body, content_type, url))
    }

    /// The page's record, or one for each match of [`each`](Self::each). There is always at least
    /// one: where `each` has no match, selectors find nothing.
    pub fn records(&self, document: &Document) -> Result<Vec<Record>> {
        let reading = Reading::new(document)?;
        let mut scopes: Vec<_> = match &self.each {
            Some(each) => reading.search.find(&each.css, NodeId::ROOT).map(Some).collect(),
            None => vec![Some(NodeId::ROOT)],
        };
        if scopes.is_empty() {
            scopes.push(None);
        }
        let record = |scope| {
            let values =
                self.columns.iter().map(|it| Ok((it.name.clone(), it.value(&reading, scope)?)));
            let values = values.collect::<Result<Vec<_>>>()?;
            reading.search.spend(size_of_val(&*values));
            reading.search.check().map(|()| Record(values))
        };
        scopes.into_iter().map(record).collect()
    }
}

impl Column {
    fn value<'a>(&'a self, reading: &Reading<'a>, scope: Option<NodeId>) -> Result<Value> {
        let mut empty = Value::Null;
        for field in &self.choices {
            let take = if self.is_list { Reading::all } else { Reading::first };
            match take(reading, field, scope)? {
                value if !value.is_empty() => return Ok(value),
                value if empty == Value::Null => empty = value,
                _ => {}
            }
        }
        Ok(empty)
    }
}
