//! `sdo plugin`.

use sdo_proto::Json;

use crate::context::Context;
use crate::failure::Outcome;
use crate::flags::key_and_value;
use crate::{console, output, scrape};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:  sdo plugin google/search --param q=kettles")]
pub(crate) struct Command {
    /// The plugin, such as google/search or amazon/pdp
    route: String,
    /// One of its parameters; repeat for more
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    param: Vec<(String, String)>,
    /// Print even a binary body to a terminal
    #[arg(long)]
    raw: bool,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let page = context.scrapedo()?.plugin(&self.route, &self.param)?;
        console::say(scrape::status(&page));
        let json = page.is_json().then(|| Json::from_reply(page.bytes())?.pretty());
        match json {
            Some(Ok(json)) => output::json_text(&json),
            _ => output::body(page.bytes(), self.raw),
        }
        .map_err(|failure| output::rescue(failure, page.bytes()))
    }
}
