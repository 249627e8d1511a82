//! `--select NAME=CSS`.

use std::collections::BTreeMap;

use sdo_ureq::html::{Html, Selector};

use crate::failure::{Failure, Outcome};

#[derive(Debug, clap::Args)]
pub(crate) struct Select {
    /// A field: the text of the first match, or with CSS@attr its attribute; repeat for more
    #[arg(long, value_name = "NAME=CSS", value_parser = field)]
    select: Vec<Field>,
}

#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) css: String,
    selector: Selector,
}

impl Select {
    pub(crate) fn is_empty(&self) -> bool {
        self.select.is_empty()
    }

    /// Fails if a name is given twice.
    pub(crate) fn checked(&self) -> Outcome<&[Field]> {
        for (at, Field { name, .. }) in self.select.iter().enumerate() {
            if self.select[..at].iter().any(|earlier| earlier.name == *name) {
                return Err(Failure::mistake(format!("--select {name} is given twice")));
            }
        }
        Ok(&self.select)
    }

    pub(crate) fn fields(&self, html: &str) -> BTreeMap<&str, Option<String>> {
        let html = Html::parse(html);
        self.select.iter().map(|field| (field.name.as_str(), html.first(&field.selector))).collect()
    }
}

fn field(text: &str) -> Result<Field, String> {
    // `a[rel=next]` has its `=` too, and no name.
    let named =
        text.split_once('=').filter(|(name, _)| !name.trim().is_empty() && !name.contains('['));
    let (name, css) = named.ok_or("write it as NAME=CSS, such as title=h1")?;
    let selector = css.parse().map_err(|error| format!("{error}"))?;
    Ok(Field { name: name.trim().to_owned(), css: css.to_owned(), selector })
}
