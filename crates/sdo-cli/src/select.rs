//! `--select NAME=CSS`.

use std::collections::BTreeMap;

use sdo_ureq::html::{Html, Selector};

use crate::failure::{Failure, Outcome};

#[derive(Debug, clap::Args)]
pub(crate) struct Select {
    /// A field: the text of the first match, or with CSS@attr its attribute; repeat for more
    #[arg(long, value_name = "NAME=CSS", value_parser = field)]
    select: Vec<(String, Selector)>,
}

impl Select {
    pub(crate) fn is_empty(&self) -> bool {
        self.select.is_empty()
    }

    /// Fails if a name is given twice.
    pub(crate) fn check(&self) -> Outcome {
        for (at, (name, _)) in self.select.iter().enumerate() {
            if self.select[..at].iter().any(|(earlier, _)| earlier == name) {
                return Err(Failure::mistake(format!("--select {name} is given twice")));
            }
        }
        Ok(())
    }

    pub(crate) fn fields(&self, html: &str) -> BTreeMap<&str, Option<String>> {
        let html = Html::parse(html);
        self.select.iter().map(|(name, selector)| (name.as_str(), html.first(selector))).collect()
    }
}

fn field(text: &str) -> Result<(String, Selector), String> {
    // `a[rel=next]` has its `=` too, and no name.
    let named =
        text.split_once('=').filter(|(name, _)| !name.trim().is_empty() && !name.contains('['));
    let (name, css) = named.ok_or("write it as NAME=CSS, such as title=h1")?;
    Ok((name.trim().to_owned(), css.parse().map_err(|error| format!("{error}"))?))
}
