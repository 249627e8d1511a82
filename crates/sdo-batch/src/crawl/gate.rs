//! Each origin's `robots.txt`, which is a target like any other and holds that origin's pages back.

use std::collections::HashMap;

use rusqlite::OptionalExtension;
use sdo_proto::Url;

use super::rules::Robots;
use crate::batch::Planner;
use crate::schedule::Standing;
use crate::store::Store;
use crate::{Result, State};

pub(super) enum Passage<'a> {
    Open,
    Forbidden,
    /// The file is this target, and is yet to come.
    Held(i64),
    /// Why it is not known what the site allows.
    Unknown(&'a str),
}

enum File {
    Awaited(i64),
    Read(Robots),
    Unreadable(String),
}

#[derive(Default)]
pub(super) struct Gate {
    /// By their URLs.
    files: HashMap<Url, File>,
    awaited: HashMap<i64, Url>,
}

impl Gate {
    /// Sends for the file if it is the origin's first link. A dry run holds nothing back.
    pub(super) fn ask(
        &mut self,
        store: &Store,
        planner: &mut Planner,
        url: &Url,
        options: Option<&str>,
        is_dry: bool,
    ) -> Result<Passage<'_>> {
        let Some(address) = Robots::url_for(url).filter(|it| it != url) else {
            return Ok(Passage::Open);
        };
        if !self.files.contains_key(&address) {
            let found = planner.admit_file(store, address.as_str(), options)?;
            let file = match found.standing {
                Standing::Stands | Standing::Differs => read(store, found.target.id)?,
                Standing::Submitted if found.target.page.is_some() => read(store, found.target.id)?,
                Standing::Submitted => File::Unreadable(
                    "the site's robots.txt is in Scrape.do's queue, from which a batch collects it"
                        .into(),
                ),
                _ if is_dry && found.target.page.is_some() => read(store, found.target.id)?,
                _ if is_dry => File::Read(Robots::default()),
                _ => {
                    self.awaited.insert(found.target.id, address.clone());
                    File::Awaited(found.target.id)
                }
            };
            self.files.insert(address.clone(), file);
        }
        Ok(match &self.files[&address] {
            File::Awaited(target) => Passage::Held(*target),
            File::Read(robots) if robots.allows(url) => Passage::Open,
            File::Read(_) => Passage::Forbidden,
            File::Unreadable(why) => Passage::Unknown(why),
        })
    }

    /// Reads the file, if `target` is one that is awaited.
    pub(super) fn note_end(&mut self, store: &Store, target: i64) -> Result<()> {
        if let Some(address) = self.awaited.remove(&target) {
            self.files.insert(address, read(store, target)?);
        }
        Ok(())
    }
}

fn read(store: &Store, target: i64) -> Result<File> {
    let target = store.target(target)?;
    let page = target.page.map(|attempt| store.page(attempt)).transpose()?.flatten();
    let robots = match page.map(|page| page.unpack()).transpose()? {
        Some(page) => Robots::from_reply(page.target_status().as_u16(), page.bytes()),
        // A gateway's status is its own, but for these two.
        None => (store.db)
            .prepare_cached("SELECT status FROM attempts WHERE id = ? AND (service = 'direct' AND status >= 300 OR status IN (404, 410))")?
            .query_row([target.last], |row| row.get(0))
            .optional()?
            .and_then(|status| Robots::from_reply(status, b"")),
    };
    Ok(robots.map_or_else(
        || {
            let cure = match target.past.state {
                State::Uncertain => "`resend_uncertain`",
                State::Done => "`max_age`",
                _ => "`retry_failed`",
            };
            let why = target.error.as_deref().unwrap_or("the site answered with an error");
            File::Unreadable(format!(
                "the site's robots.txt could not be read ({why}); {cure} asks for it again, and `ignore_robots` goes on without it"
            ))
        },
        File::Read,
    ))
}
