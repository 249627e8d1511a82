//! Taking each link through the gate to its page, and each page to its links.

use std::sync::Arc;

use sdo_proto::machine::Time;

use super::frontier::{Frontier, Met, Place};
use super::gate::{Gate, Passage};
use super::reader::{PageReader, Shared};
use super::rows::Rows;
use super::rules::{Fetched, Harvest, Link, Role, is_file};
use crate::batch::{Planner, Queued, Source};
use crate::parallel::map_in_order;
use crate::schedule::Standing;
use crate::store::{Store, StoredPage, millis};
use crate::{Halt, Result};

/// The user's choices that are not about links.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Bounds {
    pub(super) max_pages: Option<u64>,
    /// In its place, a cap that does not count the earlier runs.
    pub(super) max_new_pages: Option<u64>,
    pub(super) ignores_robots: bool,
    pub(super) lists_only: bool,
    pub(super) is_dry: bool,
}

pub(super) struct Walk {
    shared: Arc<Shared>,
    bounds: Bounds,
    file_options: Option<String>,
    frontier: Frontier,
    gate: Gate,
    rows: Rows,
    /// How many pages have been fetched since `since`, from when the caps count.
    fetched: u64,
    since: Time,
    is_at_max_pages: bool,
    forbidden: u64,
    /// How many pages gave no links, or not all, through a fault.
    faulty: u64,
    has_followed: bool,
    has_paged: bool,
    has_links: bool,
    /// Whether other rules have made a listing of a stored page, or the reverse.
    has_new_listings: bool,
}

impl Walk {
    /// Goes as far as the stored pages lead.
    pub(super) fn start(
        store: &Store,
        planner: &mut Planner,
        shared: Shared,
        mut bounds: Bounds,
        file_options: Option<String>,
    ) -> Result<Self> {
        let since = planner.rules.older_than.unwrap_or(Time::EPOCH);
        let fetched: i64 = store.db.query_row(
            "SELECT count(DISTINCT target) FROM attempts CROSS JOIN runs ON runs.id = run
             WHERE sandbox = ? AND at >= ? AND outcome NOT IN ('refused', 'declined')",
            (store.sandbox, millis(since)),
            |row| row.get(0),
        )?;
        let with_earlier = bounds.max_new_pages.map(|new| new + fetched.unsigned_abs());
        bounds.max_pages = bounds.max_pages.or(with_earlier);
        let mut walk = Walk {
            shared: Arc::new(shared),
            bounds,
            file_options,
            frontier: Frontier::new(store, since)?,
            gate: Gate::default(),
            rows: Rows::start(store, planner.rules.older_than)?,
            fetched: fetched.unsigned_abs(),
            since,
            is_at_max_pages: false,
            forbidden: 0,
            faulty: 0,
            has_followed: false,
            has_paged: false,
            has_links: false,
            has_new_listings: false,
        };
        for url in walk.shared.rules.scope.starts.clone() {
            walk.meet(store, planner, Link { url, role: Role::Start, depth: 0 }, None)?;
        }
        walk.read_stored(store, planner)?;
        if walk.has_new_listings && !walk.shared.expectations.is_empty() {
            walk.shared.expectations.judge_again(store)?;
        }
        Ok(walk)
    }

    fn meet(
        &mut self,
        store: &Store,
        planner: &mut Planner,
        mut link: Link,
        from: Option<&Place>,
    ) -> Result<()> {
        // A service may echo its token into a page, and it must not go on to the site or the store.
        let masked = planner.engine.services.mask(link.url.as_str());
        if masked != link.url.as_str() {
            let Ok(url) = masked.parse() else { return Ok(()) };
            link.url = url;
        }
        match self.frontier.meet(store, link, from)? {
            Met::New(place) => self.admit(store, planner, &place),
            Met::Nearer(place) => {
                self.rows.move_nearer(store, &place)?;
                let Some(target) = place.target else { return Ok(()) };
                let is_awaited = self.frontier.first_waiting(store, target, false)?.is_some();
                if is_awaited { Ok(()) } else { self.frontier.add_unread(store, &place) }
            }
            Met::Again => Ok(()),
        }
    }

    fn admit(&mut self, store: &Store, planner: &mut Planner, place: &Place) -> Result<()> {
        let (Link { url, role, depth }, file_options) = (&place.link, self.file_options.as_deref());
        let passage = match self.bounds.ignores_robots {
            true => Passage::Open,
            false => self.gate.ask(store, planner, url, file_options, self.bounds.is_dry)?,
        };
        let is_source = matches!(role, Role::Start | Role::Sitemap);
        let fault = match passage {
            Passage::Open => None,
            Passage::Held(file) => return self.frontier.wait(store, place, file, true),
            Passage::Unknown(why) => Some(why),
            Passage::Forbidden if is_source => {
                Some("the site's robots.txt forbids it; `ignore_robots` fetches it all the same")
            }
            Passage::Forbidden => {
                self.forbidden += 1;
                return Ok(());
            }
        };
        if fault.is_some() {
            planner.plan.left += 1;
            return self.rows.put(store, place, None, fault);
        }
        let found = if *role == Role::Sitemap || is_source && is_file(url) {
            planner.admit_file(store, url.as_str(), file_options)?
        } else {
            planner.backlog.rank = depth.saturating_add(u32::from(!is_source));
            planner.admit(store, url.as_str(), None, None)?
        };
        let is_sent = !matches!(found.standing, Standing::Stands | Standing::Differs);
        self.frontier.set_target(store, place, found.target.id)?;
        self.rows.put(store, place, Some(found.target.id), None)?;
        // A page that is to be fetched again may no longer have its old links. For a forecast they are
        // the best guess.
        if is_sent && !self.bounds.is_dry {
            self.frontier.wait(store, place, found.target.id, false)
        } else if found.target.page.is_some() && self.shared.rules.reads(&place.link) {
            self.frontier.add_unread(store, place)
        } else {
            Ok(())
        }
    }

    /// Follows the links of every stored page that has been reached, on every core.
    fn read_stored(&mut self, store: &Store, planner: &mut Planner) -> Result<()> {
        let shared = self.shared.clone();
        let harvest = |(place, stored): (Place, Result<Option<StoredPage>>)| -> Result<_> {
            let page = stored?.map(|stored| stored.unpack()).transpose()?;
            let harvest =
                page.map(|it| shared.rules.harvest(&place.link, &Fetched::new(&it, &place.link)));
            Ok((place, harvest))
        };
        loop {
            let places = self.frontier.take_unread(store)?;
            if places.is_empty() {
                return Ok(());
            }
            let pages = places.into_iter().map(|place| {
                let page = page_of(store, place.target);
                (place, page)
            });
            map_in_order(pages, harvest, |read| -> Result<()> {
                let (place, Some(harvest)) = read? else { return Ok(()) };
                let update =
                    "UPDATE targets SET is_listing = ?1 WHERE id = ?2 AND is_listing != ?1";
                let values = (shared.spares(&place.link, &harvest), place.target);
                self.has_new_listings |= store.db.prepare_cached(update)?.execute(values)? > 0;
                self.follow(store, planner, &place, harvest)
            })?;
        }
    }

    fn follow(
        &mut self,
        store: &Store,
        planner: &mut Planner,
        place: &Place,
        harvest: Harvest,
    ) -> Result<()> {
        let fault = harvest.fault.map(|why| planner.engine.services.mask(&why));
        self.faulty += u64::from(fault.is_some() && !harvest.is_file);
        match (&fault, harvest.is_file) {
            (None, false) => {}
            (Some(why), false) => self.rows.put(
                store,
                place,
                place.target,
                Some(&format!("some links may be missing: {why}")),
            )?,
            // A file's entries are the rows, and it is one itself only if it gave none, or not all.
            (None, true) => self.rows.remove(store, place)?,
            (Some(why), true) => self.rows.put(store, place, None, Some(why))?,
        }
        if let Some(url) = &harvest.redirect {
            self.frontier.cover(store, url)?;
        }
        self.has_followed |= harvest.has_match;
        self.has_paged |= !harvest.next.is_empty();
        self.has_links |= !harvest.links.is_empty();
        let goes_on = self.frontier.lists_more(store, place, &harvest.listed)?;
        let links = harvest.next.into_iter().filter(|_| goes_on).chain(harvest.links);
        links.into_iter().try_for_each(|link| self.meet(store, planner, link, Some(place)))
    }
}

/// The target's page, unless that is a challenge or a shell.
fn page_of(store: &Store, target: Option<i64>) -> Result<Option<StoredPage>> {
    let mut select = store.db.prepare_cached(
        "SELECT page FROM targets CROSS JOIN attempts ON attempts.id = page WHERE targets.id = ?
         AND (outcome IN ('good', 'lacking') OR url LIKE '%/robots.txt')",
    )?;
    let attempt = select.query_map([target], |row| row.get(0))?.next().transpose()?;
    Ok(attempt.map(|attempt| store.page(attempt)).transpose()?.flatten())
}

impl Source for Walk {
    type Reader = PageReader;

    fn reader(&mut self, store: &Store, queued: &Queued) -> Result<Option<PageReader>> {
        let place = self.frontier.first_waiting(store, queued.target, false)?;
        if let Some(place) = &place
            && self.frontier.is_covered(store, place)?
        {
            self.frontier.take_waiting(store, queued.target, false)?;
            return self.rows.remove(store, place).map(|()| None);
        }
        let link = place.map(|it| it.link);
        let is_source =
            link.as_ref().is_none_or(|it| matches!(it.role, Role::Start | Role::Sitemap));
        if self.bounds.lists_only && !is_source {
            return Ok(None);
        }
        if let Some(most) = self.bounds.max_pages {
            // To try a page again, or by another route, is not to fetch one more.
            let is_counted = (store.db)
                .prepare_cached(
                    "SELECT 1 FROM targets WHERE id = ? AND tried_at >= ? AND (state = 'uncertain'
                    OR (SELECT at FROM attempts WHERE id = page) >= ?2)",
                )?
                .exists((queued.target, millis(self.since)))?;
            if !is_counted && self.fetched >= most {
                self.is_at_max_pages = true;
                return Ok(None);
            }
            self.fetched += u64::from(!is_counted);
        }
        Ok(Some(PageReader { shared: self.shared.clone(), link }))
    }

    fn note_page(
        &mut self,
        store: &Store,
        planner: &mut Planner,
        target: i64,
        notes: Option<(Link, Harvest)>,
    ) -> Result<()> {
        let Some((link, harvest)) = notes else { return Ok(()) };
        let Some(place) = self.frontier.take_waiting(store, target, false)? else { return Ok(()) };
        // A shorter way to it may have been found while it was fetched.
        match place.link == link {
            true => self.follow(store, planner, &place, harvest),
            false => self.frontier.add_unread(store, &place),
        }
    }

    fn note_ends(&mut self, store: &Store, planner: &mut Planner, targets: &[i64]) -> Result<()> {
        for &target in targets {
            // It brought no page, and may have an older one.
            while let Some(place) = self.frontier.take_waiting(store, target, false)? {
                self.frontier.add_unread(store, &place)?;
            }
            self.gate.note_end(store, target)?;
            while let Some(place) = self.frontier.take_waiting(store, target, true)? {
                self.admit(store, planner, &place)?;
            }
        }
        self.read_stored(store, planner)
    }

    fn close(&mut self, store: &Store, planner: &Planner, halt: &mut Option<Halt>) -> Result<()> {
        let notice = &planner.engine.listener;
        if self.forbidden > 0 {
            notice(&format!(
                "robots.txt forbids {} of the pages found, which were left out",
                self.forbidden
            ));
        }
        if self.faulty > 0 {
            notice(&format!(
                "links may be missing from {} of the pages; the export's error says why",
                self.faulty
            ));
        }
        if let Err(difference @ crate::Error::Differs(_)) = planner.refuse_differences(store) {
            notice(&format!("some stored pages were let stand: {difference}"));
        }
        if halt.is_none() && self.is_at_max_pages {
            *halt = self.bounds.max_pages.map(Halt::MaxPages);
        }
        if halt.is_some() || self.bounds.lists_only {
            return Ok(());
        }
        if self.shared.rules.follow.is_some() && !self.has_followed {
            notice("the selector for `follow` matched no link on any page");
        }
        if self.shared.rules.next.is_some() && !self.has_paged {
            notice("the selector for `next` matched no link on any page");
        }
        if !self.shared.rules.scope.include.is_empty() && !self.has_links {
            notice(
                "no link matched `include`; it must also match the listings that lead to the pages",
            );
        }
        self.rows.drop_carried(store)
    }
}
