//! The flags that name fields, and how one page's fields are printed.

use std::collections::BTreeMap;
use std::path::Path;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use sdo_extract::{Coverage, Error, Fields};
use sdo_proto::Page;

use crate::failure::{FAILED, Failure, Outcome};
use crate::{console, output};

const FIELDS: &str = "Fields";

#[derive(Debug, Args)]
struct Flags {
    /// A field: CSS for the first match's text, CSS@attr, CSS@abs:href, @product.price,
    /// @article.text, @markdown or @jsonld; repeat for more, or with one name for a fallback
    #[arg(long, value_name = "NAME=CSS", value_parser = named, help_heading = FIELDS)]
    select: Vec<(String, String)>,
    /// A field that lists every match
    #[arg(long, value_name = "NAME=CSS", value_parser = named, help_heading = FIELDS)]
    select_all: Vec<(String, String)>,
    /// A line for each match, with the fields taken inside it; :scope is the match itself
    #[arg(long, value_name = "CSS", help_heading = FIELDS)]
    each: Option<String>,
    /// Add name, price, currency, availability, sku, gtin, brand, image and rating, from the
    /// page's product markup
    #[arg(long, help_heading = FIELDS)]
    product: bool,
    /// Add title, author, date, text and markdown, of the page's main content
    #[arg(long, help_heading = FIELDS)]
    article: bool,
}

/// The flags, as the fields that they name. A mistake in one fails the command line.
#[derive(Debug)]
pub(crate) struct Select {
    pub(crate) fields: Fields,
}

impl Select {
    pub(crate) fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// One object with sorted keys, or with `--each` a line for each match.
    pub(crate) fn print(&self, page: &Page, file: Option<&Path>) -> Outcome {
        let records = page.fields(&self.fields)?;
        let mut coverage = Coverage::new(&self.fields);
        let json = records.iter().map(|record| {
            coverage.note(record);
            match self.fields.has_each() {
                true => serde_json::to_string(record),
                false => serde_json::to_string_pretty(&BTreeMap::from_iter(record.iter())),
            }
        });
        let json = json.collect::<Result<Vec<_>, _>>().map_err(std::io::Error::from)?.join("\n");
        match file {
            Some(path) => output::file(path, (json + "\n").as_bytes())?,
            None => output::json_text(&json)?,
        }
        warn_of_nulls(&coverage, "this page");
        Ok(())
    }
}

pub(crate) fn warn_of_nulls(coverage: &Coverage, pages: &str) {
    for name in coverage.never_found() {
        console::say(format_args!("sdo: the field {name:?} is null on {pages}"));
    }
}

impl Flags {
    /// Fields keep the order of the command line, but a selector comes before `--product` and
    /// `--article`, which are then its fallback.
    fn fields(self, matches: &ArgMatches) -> Result<Fields, Error> {
        type Add = fn(Fields, &str, &str) -> Result<Fields, Error>;
        let mut named = BTreeMap::new();
        for (id, given, add) in [
            ("select", &self.select, Fields::select as Add),
            ("select_all", &self.select_all, Fields::select_all),
        ] {
            let places = matches.indices_of(id).into_iter().flatten();
            named.extend(places.zip(given.iter().map(|field| (field, add))));
        }
        let mut fields = (named.into_values())
            .try_fold(Fields::new(), |fields, ((name, field), add)| add(fields, name, field))?;
        if self.product {
            fields = fields.product()?;
        }
        if self.article {
            fields = fields.article()?;
        }
        match &self.each {
            Some(_) if fields.is_empty() => {
                Err(Error::Syntax("--each needs a field, such as --select text=:scope".into()))
            }
            Some(each) => fields.each(each),
            None => Ok(fields),
        }
    }
}

impl Args for Select {
    fn augment_args(command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args_for_update(command)
    }
}

impl FromArgMatches for Select {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let fields = Flags::from_arg_matches(matches)?.fields(matches);
        let mistake = |why| clap::Error::raw(clap::error::ErrorKind::ValueValidation, why);
        Ok(Select { fields: fields.map_err(mistake)? })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|select| *self = select)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Syntax(why) => Failure::mistake(why),
            _ => Failure::new(FAILED, error),
        }
    }
}

fn named(text: &str) -> Result<(String, String), &'static str> {
    // `a[rel=next]` has its `=` too, and no name.
    let named =
        text.split_once('=').filter(|(name, _)| !name.trim().is_empty() && !name.contains('['));
    let (name, field) = named.ok_or("write it as NAME=CSS, such as title=h1")?;
    Ok((name.trim().to_owned(), field.to_owned()))
}
