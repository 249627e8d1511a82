//! The tools that fetch one page, and how a page is shown.

use std::collections::BTreeMap;

use sdo_batch::{Ask, Fetched, Reuse};
use sdo_proto::html::Fields;
use sdo_proto::{Error, ErrorKind, Page, Result, Scrape};
use serde_json::Value;

use super::arguments::{self, filled};
use super::reply::Reply;
use super::toolbox::Toolbox;

/// The pictures that models take.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LARGEST_IMAGE: usize = 1 << 20;

/// What an agent wants to see of a page.
pub(super) struct View {
    fields: Fields,
    offset: Option<usize>,
}

pub(super) fn scrape(toolbox: &Toolbox, given: arguments::Page) -> Result<Reply> {
    let view = View::new(given.select, given.offset)?;
    let mut scrape = Scrape::new(given.url.trim());
    scrape.render = given.render.unwrap_or_default();
    scrape.super_proxy = given.super_proxy.unwrap_or_default();
    scrape.return_json = given.return_json.unwrap_or_default();
    scrape.geo_code = given.geo_code.unwrap_or_default();
    scrape.device = filled(given.device).map(|word| word.parse()).transpose()?;
    let output = filled(given.output).filter(|word| word != "raw");
    scrape.output = output.map(|word| word.parse()).transpose()?;
    scrape.session_id = match given.session_id {
        None => String::new(),
        Some(Value::String(digits)) => digits,
        Some(Value::Number(number)) => number.to_string(),
        Some(_) => return Err(Error::invalid("`sessionId` is an integer, or digits")),
    };
    let mut ask = Ask::from(scrape);
    ask.auto = given.auto.unwrap_or_default();
    look(toolbox, ask, given.fresh, &view)
}

pub(super) fn plugin(toolbox: &Toolbox, given: arguments::Plugin) -> Result<Reply> {
    let call = Scrape::plugin(&given.route, &given.params.unwrap_or_default())?;
    look(toolbox, call.into(), given.fresh, &View::new(None, given.offset)?)
}

fn look(toolbox: &Toolbox, ask: Ask, fresh: Option<bool>, view: &View) -> Result<Reply> {
    let fetched = fetch(toolbox, &ask, fresh.unwrap_or_default(), view.offset)?;
    let (credits, age, route) = (fetched.credits, fetched.age, fetched.route);
    let rejection = fetched.rejection.clone();
    let page = fetched.into_page().map_err(|why| Error::new(ErrorKind::Io, why.to_string()))?;
    let mut reply = (Reply::default().fact("status", page.target_status().as_u16()))
        .fact("cost", credits)
        .fact("url", &ask.scrape.url);
    if let Some(age) = age {
        reply = reply.fact("age", format_args!("{} s, from the store", age.as_secs()));
    }
    if let Some(route) = route.filter(|_| ask.auto) {
        reply = reply.fact("route", route);
    }
    if let Some(why) = rejection {
        reply = Reply { is_error: true, ..reply }.fact("rejected", why);
        if !ask.auto && !ask.scrape.is_plugin() {
            reply = reply.fact("note", "with `auto`, dearer routes are tried");
        }
    }
    Ok(view.show(reply, &page))
}

fn fetch(toolbox: &Toolbox, ask: &Ask, is_fresh: bool, offset: Option<usize>) -> Result<Fetched> {
    let with = |reuse| {
        let mut ask = ask.clone();
        ask.reuse = reuse;
        toolbox.fetcher.fetch(ask)
    };
    match (offset, is_fresh) {
        (Some(1..), true) => {
            Err(Error::invalid("`offset` reads on in the stored page, so leave `fresh` out"))
        }
        (Some(1..), false) => with(Reuse::Only).map_err(|error| {
            error.with_note("`offset` never fetches: repeat the arguments of the first call")
        }),
        (_, true) => with(Reuse::Fresh),
        // Some agents give an offset of 0 with their first call.
        (Some(0), false) => match with(Reuse::Only) {
            Ok(fetched) if fetched.rejection.is_none() => Ok(fetched),
            _ => with(Reuse::Stored),
        },
        (None, false) => with(Reuse::Stored),
    }
}

impl View {
    /// A bad field is refused here, before anything is paid for.
    pub(super) fn new(
        select: Option<BTreeMap<String, String>>,
        offset: Option<usize>,
    ) -> Result<Self> {
        let fields = (select.iter().flatten())
            .try_fold(Fields::new(), |fields, (name, field)| fields.select(name, field))
            .map_err(|why| Error::invalid(format!("`select`: {why}")))?;
        Ok(View { fields, offset })
    }

    pub(super) fn show(&self, reply: Reply, page: &Page) -> Reply {
        if !self.fields.is_empty() {
            return match self.record(page) {
                Ok(json) => reply.quoting(json).starting_at(self.offset),
                Err(why) => Reply { is_error: true, ..reply }
                    .fact("error", "the fields cannot be read, but the page can")
                    .quoting(why),
            };
        }
        let content_type = page.content_type().unwrap_or_default().to_ascii_lowercase();
        let media_type = content_type.split(';').next().unwrap_or_default().trim();
        let image_type = IMAGE_TYPES.into_iter().find(|&known| known == media_type);
        let (text, size) = (page.text(), page.bytes().len());
        let is_binary = image_type.is_some()
            || media_type == "application/pdf"
            || text.bytes().take(1024).any(|byte| byte == 0);
        if !is_binary {
            return reply.quoting(text.into_owned()).starting_at(self.offset);
        }
        let image = image_type.filter(|_| page.is_success() && (1..=LARGEST_IMAGE).contains(&size));
        Reply { image: image.map(|media_type| (media_type, page.bytes().to_vec())), ..reply }
            .fact("body", format_args!("binary, {size} bytes, of the type below"))
            .quoting(media_type.to_owned())
    }

    fn record(&self, page: &Page) -> Result<String, String> {
        let records = page.fields(&self.fields).map_err(|why| why.to_string())?;
        serde_json::to_string(&records.first()).map_err(|why| why.to_string())
    }
}
