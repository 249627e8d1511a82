//! Every link that a run has met, in temporary tables, so that memory stays flat.

use rusqlite::{OptionalExtension, Row};
use sdo_proto::Url;
use sdo_proto::machine::Time;

use super::rules::{Link, Role, clean, identity};
use crate::store::{Store, millis};
use crate::{Error, Result, target};

const ROLES: [Role; 5] = [Role::Start, Role::Found, Role::Next, Role::Entry, Role::Sitemap];

/// `waiting` has the places whose page, or whose host's `robots.txt`, is a target being fetched.
/// `unread` has those whose page is in the store, and `bought` the URL under which each stored page
/// is known. `covered` has where redirects have led. `listed` has what each chain of paging has
/// listed, and on which page first.
const TABLES: &str = "
    CREATE TEMP TABLE frontier (place INTEGER PRIMARY KEY, name INTEGER UNIQUE, url, role, depth,
        parent, chain, target);
    CREATE TEMP TABLE waiting (target, is_held, place, PRIMARY KEY (target, is_held, place)) WITHOUT ROWID;
    CREATE TEMP TABLE unread (depth, place, PRIMARY KEY (depth, place)) WITHOUT ROWID;
    CREATE TEMP TABLE bought (name INTEGER PRIMARY KEY, url);
    CREATE TEMP TABLE covered (name INTEGER PRIMARY KEY);
    CREATE TEMP TABLE listed (chain, name, place, PRIMARY KEY (chain, name)) WITHOUT ROWID";

/// A link in the frontier.
#[derive(Debug)]
pub(super) struct Place {
    /// In the order in which they were met. It is also the row's position.
    pub(super) id: i64,
    pub(super) link: Link,
    /// The URL of the page that links to it.
    pub(super) parent: Option<String>,
    /// The first page of its chain of paging, which may be itself.
    pub(super) chain: i64,
    pub(super) target: Option<i64>,
}

pub(super) enum Met {
    New(Place),
    /// It was known, by a longer way or only from a sitemap.
    Nearer(Place),
    Again,
}

pub(super) struct Frontier {
    has_bought: bool,
}

impl Frontier {
    /// Redirects that were seen before `since` are no longer trusted.
    pub(super) fn new(store: &Store, since: Time) -> Result<Self> {
        store.db.execute_batch(TABLES)?;
        let mut select = store.db.prepare(
            "SELECT url, url FROM targets WHERE sandbox = ?1 AND last IS NOT NULL AND url NOT LIKE '%#%'
             UNION ALL SELECT final_url, url FROM targets CROSS JOIN attempts ON attempts.id = page
             WHERE sandbox = ?1 AND final_url != url AND url NOT LIKE '%#%' AND at >= ?2 AND outcome = 'good'",
        )?;
        let mut insert = store.db.prepare("INSERT OR IGNORE INTO bought VALUES (?, ?)")?;
        let mut has_bought = false;
        for row in select.query_map((store.sandbox, millis(since)), |row| row.try_into())? {
            let (known_as, url): (String, String) = row?;
            if let Ok(known_as) = Url::parse(&known_as) {
                has_bought |= insert.execute((name_of(&known_as), url))? > 0;
            }
        }
        Ok(Frontier { has_bought })
    }

    /// Adds a link of the page `from`, unless it is known in any spelling.
    pub(super) fn meet(&self, store: &Store, mut link: Link, from: Option<&Place>) -> Result<Met> {
        let mut name = name_of(&link.url);
        // Pages come in another order in each run, and so may a page's spellings.
        if self.has_bought && from.is_some() {
            let mut select = store.db.prepare_cached("SELECT url FROM bought WHERE name = ?")?;
            let bought: Option<String> = select.query_row([name], |row| row.get(0)).optional()?;
            let other = bought.filter(|url| url != link.url.as_str());
            if let Some(url) = other.and_then(|url| Url::parse(&url).ok()) {
                (name, link.url) = (name_of(&url), url);
            }
        }
        let parent = from.map(|from| from.link.url.as_str());
        let mut find =
            store.db.prepare_cached("SELECT place, depth, role FROM frontier WHERE name = ?")?;
        let known: Option<(i64, u32, Option<u8>)> =
            find.query_row([name], |row| row.try_into()).optional()?;
        match known {
            Some((id, depth, role)) => {
                // An entry's links are not followed, unless a page links to it too.
                let is_now_linked = link.role == Role::Found && role == Some(Role::Entry as u8);
                if is_now_linked {
                    let update = "UPDATE frontier SET role = ? WHERE place = ?";
                    store.db.prepare_cached(update)?.execute((link.role as u8, id))?;
                }
                if link.depth < depth {
                    let update = "UPDATE frontier SET depth = ?, parent = ? WHERE place = ?";
                    store.db.prepare_cached(update)?.execute((link.depth, parent, id))?;
                } else if !is_now_linked {
                    return Ok(Met::Again);
                }
                Ok(Met::Nearer(self.place(store, id)?))
            }
            None => {
                let chain = from.filter(|_| link.role == Role::Next).map(|from| from.chain);
                let insert = "INSERT INTO frontier (name, url, role, depth, parent, chain) VALUES (?, ?, ?, ?, ?, ?)";
                let values = (name, link.url.as_str(), link.role as u8, link.depth, parent, chain);
                let id = store.db.prepare_cached(insert)?.insert(values)?;
                let (parent, chain) = (parent.map(String::from), chain.unwrap_or(id));
                Ok(Met::New(Place { id, link, parent, chain, target: None }))
            }
        }
    }

    /// Notes that a page has led to `url`, so that a link to that is not paid for too.
    pub(super) fn cover(&self, store: &Store, url: &Url) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO frontier (name, depth) VALUES (?, 0)";
        store.db.prepare_cached(insert)?.execute([name_of(url)])?;
        store.db.prepare_cached("REPLACE INTO covered VALUES (?)")?.execute([name_of(url)])?;
        Ok(())
    }

    /// Whether a found page has been fetched through a redirect since it was met.
    pub(super) fn is_covered(&self, store: &Store, place: &Place) -> Result<bool> {
        let mut select = store.db.prepare_cached("SELECT 1 FROM covered WHERE name = ?")?;
        Ok(place.link.role == Role::Found && select.exists([name_of(&place.link.url)])?)
    }

    /// Whether `page` lists anything that the earlier pages of its chain did not.
    pub(super) fn lists_more(
        &self,
        store: &Store,
        page: &Place,
        listed: &[String],
    ) -> Result<bool> {
        let mut add = store.db.prepare_cached(
            "INSERT INTO listed VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET place = ?3 WHERE place = ?3",
        )?;
        let mut add = |identity: &String| add.execute((page.chain, hash(identity), page.id));
        Ok(listed.iter().map(&mut add).sum::<rusqlite::Result<usize>>()? > 0)
    }

    pub(super) fn set_target(&self, store: &Store, place: &Place, target: i64) -> Result<()> {
        store
            .db
            .prepare_cached("UPDATE frontier SET target = ? WHERE place = ?")?
            .execute([target, place.id])?;
        Ok(())
    }

    /// `place` waits for its own page, or is `held` for a `robots.txt`.
    pub(super) fn wait(
        &self,
        store: &Store,
        place: &Place,
        target: i64,
        is_held: bool,
    ) -> Result<()> {
        store
            .db
            .prepare_cached("INSERT OR IGNORE INTO waiting VALUES (?, ?, ?)")?
            .execute((target, is_held, place.id))?;
        Ok(())
    }

    pub(super) fn first_waiting(
        &self,
        store: &Store,
        target: i64,
        is_held: bool,
    ) -> Result<Option<Place>> {
        let mut select = store.db.prepare_cached(
            "SELECT place, url, role, depth, parent, chain, frontier.target FROM waiting CROSS JOIN frontier USING (place)
             WHERE waiting.target = ? AND is_held = ? ORDER BY place LIMIT 1",
        )?;
        select.query_and_then((target, is_held), read)?.next().transpose()
    }

    pub(super) fn take_waiting(
        &self,
        store: &Store,
        target: i64,
        is_held: bool,
    ) -> Result<Option<Place>> {
        let Some(place) = self.first_waiting(store, target, is_held)? else { return Ok(None) };
        let delete = "DELETE FROM waiting WHERE target = ? AND is_held = ? AND place = ?";
        store.db.prepare_cached(delete)?.execute((target, is_held, place.id))?;
        Ok(Some(place))
    }

    pub(super) fn add_unread(&self, store: &Store, place: &Place) -> Result<()> {
        store
            .db
            .prepare_cached("INSERT OR IGNORE INTO unread VALUES (?, ?)")?
            .execute((place.link.depth, place.id))?;
        Ok(())
    }

    /// Some of the nearest places whose page is yet to be read.
    pub(super) fn take_unread(&self, store: &Store) -> Result<Vec<Place>> {
        let mut take = store.db.prepare_cached(
            "DELETE FROM unread WHERE (depth, place) IN (SELECT depth, place FROM unread
                WHERE depth = (SELECT min(depth) FROM unread) ORDER BY place LIMIT 1024) RETURNING place",
        )?;
        let mut ids = take.query_map([], |row| row.get(0))?.collect::<Result<Vec<i64>, _>>()?;
        ids.sort_unstable();
        ids.into_iter().map(|id| self.place(store, id)).collect()
    }

    fn place(&self, store: &Store, id: i64) -> Result<Place> {
        let select =
            "SELECT place, url, role, depth, parent, chain, target FROM frontier WHERE place = ?";
        store.db.prepare_cached(select)?.query_row([id], |row| Ok(read(row)))?
    }
}

fn read(row: &Row<'_>) -> Result<Place> {
    let (id, url, role, depth, parent, chain, target): (_, String, u8, _, _, Option<_>, _) =
        row.try_into()?;
    let url = url.parse().map_err(|why| Error::Database(Box::new(why)))?;
    let role = ROLES.into_iter().find(|&it| it as u8 == role).unwrap_or(Role::Found);
    Ok(Place { id, link: Link { url, role, depth }, parent, chain: chain.unwrap_or(id), target })
}

/// Equal for all spellings of a page. Only a start URL still has a fragment, which may be an app's route.
fn name_of(url: &Url) -> i64 {
    let route = url.fragment().filter(|it| it.starts_with(['/', '!']));
    hash(&(identity(&clean(url.clone())) + route.unwrap_or_default()))
}

fn hash(identity: &str) -> i64 {
    i64::from_le_bytes(target::hash(&[identity.as_bytes()]))
}
