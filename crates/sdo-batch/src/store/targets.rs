//! Finding the target that a row points at, and what to do with it.
//!
//! Targets of one URL, method and body share the start of their keys. Among them, a row takes the
//! one that has its view and has been bought. If only another view has been bought, the user's
//! rules say whether that stands. A target that belongs to another row of the input, by that row's
//! own options, is out of reach.

use std::collections::HashSet;

use rusqlite::{OptionalExtension, Row};
use sdo_proto::Scrape;

use super::{Store, Word, time};
use crate::schedule::{Likeness, OnDifference, Past, Resending, Standing};
use crate::services::Services;
use crate::target::{self, Address, Identity, Key, Profile};
use crate::{Result, State};

/// An address with more targets than this is not searched twice in vain.
const CROWD: usize = 16;

const SELECT: &str = "SELECT id, key, url, view, fragment, browser, last, climb, page, error,
    state, tried_at, (SELECT at FROM attempts WHERE id = page),
    (SELECT size_cap FROM attempts WHERE id = last),
    EXISTS (SELECT 1 FROM marks WHERE marks.target = targets.id AND job IS NOT NULL) FROM targets";

/// A row of `targets`.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub(crate) id: i64,
    pub(crate) key: Key,
    url: String,
    view: Option<String>,
    fragment: String,
    browser: Option<String>,
    pub(crate) last: Option<i64>,
    pub(crate) climb: Option<i64>,
    pub(crate) page: Option<i64>,
    pub(crate) error: Option<String>,
    pub(crate) past: Past,
}

/// A page that is wanted.
pub(crate) struct Want<'a> {
    /// As the user spelt it, with any token masked.
    pub(crate) url: &'a str,
    /// The options, whose own URL is ignored.
    pub(crate) options: &'a Scrape,
    pub(crate) profile: &'a Profile,
    pub(crate) identity: &'a Identity,
}

pub(crate) struct Located {
    pub(crate) target: Target,
    pub(crate) standing: Standing,
    pub(crate) likeness: Likeness,
    /// Whether a page of another view was at hand, so that other rules might pick another target.
    pub(crate) had_choice: bool,
}

/// Finds the targets of one input, or of one server's callers.
pub(crate) struct Locator {
    services: Services,
    is_new_store: bool,
    has_format_1_targets: bool,
    has_claims: bool,
    searched: HashSet<Address>,
}

impl Target {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        let Word(state) = row.get(10)?;
        let past = Past {
            state,
            tried_at: row.get::<_, Option<_>>(11)?.map(time),
            fetched_at: row.get::<_, Option<_>>(12)?.map(time),
            was_over: row.get::<_, Option<_>>(13)?.map(i64::unsigned_abs),
            is_submitted: row.get(14)?,
        };
        let (id, key, url, view, fragment, browser, last, climb, page, error) = row.try_into()?;
        Ok(Target { id, key, url, view, fragment, browser, last, climb, page, error, past })
    }

    fn is_bought(&self) -> bool {
        self.page.is_some() || self.past.state == State::Uncertain || self.past.is_submitted
    }

    /// A fragment goes to the service with its URL, so a browser that `auto` chose has heeded it too.
    fn has_fragment_of(&self, want: &Want<'_>) -> bool {
        let wanted = &want.identity.fragment;
        want.profile.browser.is_none()
            || self.fragment == *wanted
            || target::fragment(&self.url) == *wanted
    }

    fn likeness(&self, want: &Want<'_>) -> Likeness {
        let has_view = self.view.as_deref() == Some(&want.profile.view);
        match has_view && self.has_fragment_of(want) {
            false => Likeness::Other,
            true if self.page.is_none() || want.profile.accepts(self.browser.as_deref()) => {
                Likeness::Same
            }
            true => Likeness::Unrendered,
        }
    }

    /// In words, with the names of options in backticks.
    pub(crate) fn differences(&self, want: &Want<'_>) -> Vec<String> {
        let Some(view) = &self.view else {
            return vec![
                "an earlier version of sdo fetched them, with other options or another service"
                    .into(),
            ];
        };
        let mut differences = target::differences(view, &want.profile.view);
        match (&self.browser, &want.profile.browser) {
            (None, Some(_)) => differences.push("`render` is newly asked for".into()),
            (Some(used), Some(asked)) if !want.profile.accepts(Some(used)) => {
                differences.extend(target::differences(used, asked));
            }
            _ => {}
        }
        differences
    }
}

impl Store {
    pub(crate) fn target(&self, id: i64) -> Result<Target> {
        static BY_ID: std::sync::LazyLock<String> =
            std::sync::LazyLock::new(|| format!("{SELECT} WHERE id = ?"));
        Ok(self.db.prepare_cached(&BY_ID)?.query_row([id], Target::read)?)
    }

    /// The run that last sent the target, or 0.
    pub(crate) fn last_run(&self, target: &Target) -> Result<u32> {
        let mut select = self.db.prepare_cached("SELECT run FROM attempts WHERE id = ?")?;
        Ok(target.last.map_or(Ok(0), |last| select.query_row([last], |row| row.get(0)))?)
    }

    fn targets_between(&self, first: Key, last: Key) -> Result<Vec<Target>> {
        static BY_KEY: std::sync::LazyLock<String> =
            std::sync::LazyLock::new(|| format!("{SELECT} WHERE key BETWEEN ? AND ?"));
        let mut select = self.db.prepare_cached(&BY_KEY)?;
        Ok(select.query_map([first, last], Target::read)?.collect::<Result<_, _>>()?)
    }

    fn targets_at(&self, address: Address) -> Result<Vec<Target>> {
        self.targets_between(target::key(address, &[0; 8]), target::key(address, &[0xff; 8]))
    }

    pub(crate) fn add_target(&self, want: &Want<'_>) -> Result<Target> {
        let (Identity { key, fragment, .. }, view) = (want.identity, &want.profile.view);
        let mut insert = self.db.prepare_cached(
            "INSERT INTO targets (key, sandbox, url, site, view, fragment) VALUES (?, ?, ?, ?, ?, ?)",
        )?;
        let site = sdo_proto::machine::site(want.url);
        Ok(Target {
            id: insert.insert((key, self.sandbox, want.url, site, view, fragment))?,
            key: *key,
            url: want.url.to_owned(),
            view: Some(view.clone()),
            fragment: fragment.clone(),
            browser: None,
            last: None,
            climb: None,
            page: None,
            error: None,
            past: Past {
                state: State::Pending,
                tried_at: None,
                fetched_at: None,
                was_over: None,
                is_submitted: false,
            },
        })
    }
}

impl Locator {
    pub(crate) fn new(store: &Store, services: &Services) -> Result<Self> {
        let has = |sql| store.db.prepare(sql)?.exists([]);
        Ok(Locator {
            services: services.clone(),
            is_new_store: !has("SELECT 1 FROM targets")?,
            has_format_1_targets: has("SELECT 1 FROM targets WHERE view IS NULL")?,
            has_claims: false,
            searched: HashSet::new(),
        })
    }

    /// For a server, whose store fills while it looks.
    pub(crate) fn expect_changes(&mut self) {
        self.is_new_store = false;
    }

    /// Sets aside the target with this key for the rows with this profile. Where some rows have
    /// options of their own, call it for every row before locating the first.
    pub(crate) fn claim(&mut self, store: &Store, key: &Key, profile: &Profile) -> Result<()> {
        if self.is_new_store {
            return Ok(());
        }
        if !std::mem::replace(&mut self.has_claims, true) {
            store.db.execute_batch(
                "CREATE TEMP TABLE claims (key BLOB PRIMARY KEY, own) WITHOUT ROWID",
            )?;
        }
        store
            .db
            .prepare_cached("INSERT OR IGNORE INTO claims VALUES (?, ?)")?
            .execute((key, profile.digest()))?;
        Ok(())
    }

    /// The target is made if there is none.
    pub(crate) fn locate(
        &mut self,
        store: &Store,
        want: &Want<'_>,
        rules: &Resending,
    ) -> Result<Located> {
        let key = want.identity.key;
        let exact = store.targets_between(key, key)?.pop();
        let mut relatives = match &exact {
            Some(exact) if exact.is_bought() => Vec::new(),
            _ => self.relatives(store, want)?,
        };
        relatives.sort_by_key(|it| (it.likeness(want) as u8, std::cmp::Reverse(it.past.tried_at)));
        let mut had_choice = false;
        if let Some(bought) = relatives.iter().find(|it| it.is_bought()) {
            let found = Located::of(bought.clone(), want, rules);
            had_choice = found.had_choice;
            let is_sent =
                matches!(found.standing, Standing::Fetch | Standing::Resume | Standing::Retry);
            // The page that is asked for has been tried since, so the user has moved on from this one.
            let is_superseded = rules.on_difference != OnDifference::Keep
                && exact.as_ref().is_some_and(|exact| exact.past.tried_at > bought.past.tried_at);
            if found.likeness != Likeness::Other || !(is_sent || is_superseded) {
                return self.take(store, found, want);
            }
        }
        let same = relatives.into_iter().find(|it| it.likeness(want) == Likeness::Same);
        let target = exact.or(same).map_or_else(|| store.add_target(want), Ok)?;
        self.take(store, Located { had_choice, ..Located::of(target, want, rules) }, want)
    }

    fn take(&mut self, store: &Store, found: Located, want: &Want<'_>) -> Result<Located> {
        if self.has_claims && found.likeness != Likeness::Other {
            self.claim(store, &found.target.key, want.profile)?;
        }
        Ok(found)
    }

    /// The other targets at the address that this row may take.
    fn relatives(&mut self, store: &Store, want: &Want<'_>) -> Result<Vec<Target>> {
        let address = target::address_of(&want.identity.key);
        if self.is_new_store || self.searched.contains(&address) {
            return Ok(Vec::new());
        }
        let mut found = store.targets_at(address)?;
        if self.has_format_1_targets && !want.profile.is_get() {
            let bare = store.targets_at(want.identity.bare_address)?;
            found.extend(bare.into_iter().filter(|it| it.view.is_none()));
        }
        let (count, mut relatives) = (found.len(), Vec::new());
        for mut other in found.into_iter().filter(|it| it.key != want.identity.key) {
            if other.view.is_none() {
                self.recognise(store, &mut other, want)?;
            }
            let is_other_page = !other.has_fragment_of(want)
                && (other.browser.is_some() || !other.fragment.is_empty());
            if !is_other_page && self.is_free(store, &other, want)? {
                relatives.push(other);
            }
        }
        if self.has_claims && count > CROWD && relatives.is_empty() {
            self.searched.insert(address);
        }
        Ok(relatives)
    }

    fn is_free(&self, store: &Store, other: &Target, want: &Want<'_>) -> Result<bool> {
        if !self.has_claims {
            return Ok(true);
        }
        let mut select = store.db.prepare_cached("SELECT own = ? FROM claims WHERE key = ?")?;
        Ok(select
            .query_row((want.profile.digest(), other.key), |row| row.get(0))
            .optional()?
            .unwrap_or(true))
    }

    /// Gives a target of format 1 the options of `want`, if its old key shows that they were its own.
    fn recognise(&self, store: &Store, old: &mut Target, want: &Want<'_>) -> Result<()> {
        let mut scrape = want.options.clone();
        scrape.url.clone_from(&old.url);
        let is_match = self.services.providers().any(|service| {
            let hash = |order| target::format_1_hash(service.name(), store.sandbox, &order);
            service.order(&scrape).is_ok_and(|order| old.key.ends_with(&hash(order)))
        });
        if is_match {
            let own = want.profile.identify(&old.url, store.sandbox);
            old.key = target::key(target::address_of(&own.key), &old.key[16..]);
            (old.view, old.fragment) = (Some(want.profile.view.clone()), own.fragment);
            old.browser.clone_from(&want.profile.browser);
            let mut update = (store.db).prepare_cached(
                "UPDATE targets SET key = ?, view = ?, fragment = ?, browser = ? WHERE id = ?",
            )?;
            update.execute((old.key, &old.view, &old.fragment, &old.browser, old.id))?;
        }
        Ok(())
    }
}

impl Located {
    pub(crate) fn of(target: Target, want: &Want<'_>, rules: &Resending) -> Self {
        let likeness = target.likeness(want);
        Located {
            standing: rules.standing(&target.past, likeness),
            target,
            likeness,
            had_choice: likeness == Likeness::Other,
        }
    }
}
