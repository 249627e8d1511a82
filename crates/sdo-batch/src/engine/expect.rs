//! What a good page has, and judging stored pages again when that changes.

use std::borrow::Borrow;
use std::sync::Arc;

use sdo_extract::{Document, Field};
use sdo_proto::route::Signal;
use sdo_proto::{Page, Verdict};

use crate::parallel::map_in_order;
use crate::store::{Store, StoredPage, Word};
use crate::{Error, Result};

/// The fields that a good page has, each as the user wrote it and parsed.
#[derive(Debug, Clone, Default)]
pub(crate) struct Expectations(Arc<[(String, Field)]>);

impl Expectations {
    pub(crate) fn parse(fields: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let parse =
            |text: &str| Ok((text.trim().to_owned(), text.parse().map_err(Error::invalid)?));
        fields.into_iter().map(|text| parse(text.as_ref())).collect::<Result<_>>().map(Expectations)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn judge(&self, page: &Page) -> Verdict {
        self.judge_parsed(page, || page.html())
    }

    /// For a caller that may have parsed the page already.
    pub(crate) fn judge_parsed<D: Borrow<Document>>(
        &self,
        page: &Page,
        parse: impl FnOnce() -> D,
    ) -> Verdict {
        if self.is_empty() {
            return page.verdict();
        }
        // A page that is past the parser's limits cannot be shown to lack anything.
        let parsed = parse();
        let document = parsed.borrow();
        if document.error().is_some() {
            return page.verdict();
        }
        let missing = self.0.iter().find(|(_, field)| matches!(field.is_in(document), Ok(false)));
        page.verdict_expecting(missing.map(|(text, _)| text.as_str()))
    }

    /// The store's expectations, after `new` ones have replaced them. A front that does not own
    /// the store's rows `is_guest`, and may not.
    pub(super) fn adopt(store: &Store, new: Option<&Expectations>, is_guest: bool) -> Result<Self> {
        let stored: String = store.setting("expect")?.unwrap_or_else(|| "[]".into());
        let stored: Vec<String> =
            serde_json::from_str(&stored).map_err(|why| Error::Database(why.into()))?;
        let Some(new) = new else { return Expectations::parse(stored) };
        let mut texts: Vec<_> = new.0.iter().map(|(text, _)| text.clone()).collect();
        texts.sort();
        if texts != stored {
            if is_guest && store.db.prepare("SELECT 1 FROM input")?.exists([])? {
                return Err(Error::invalid(
                    "this store holds a batch, and a new `expect` would judge all its rows again: \
                     give it to the batch, or use another store",
                ));
            }
            store.set("expect", serde_json::Value::from(texts).to_string())?;
            new.judge_again(store)?;
        }
        Ok(new.clone())
    }

    /// Judges the pages of each target's latest climb, and the page that it shows.
    pub(crate) fn judge_again(&self, store: &Store) -> Result<()> {
        let db = &store.db;
        db.execute_batch(
            "CREATE TEMP TABLE judged (target, attempt, outcome, error, PRIMARY KEY (target, attempt))",
        )?;
        let mut select = db.prepare(
            "SELECT target, attempt, is_listing FROM pages
             CROSS JOIN attempts ON attempts.id = attempt CROSS JOIN targets ON targets.id = target
             WHERE attempt >= climb OR attempt = page",
        )?;
        let pages = select.query_and_then([], |row| -> Result<_> {
            let (target, attempt, is_listing): (i64, i64, bool) = row.try_into()?;
            Ok((target, attempt, is_listing, StoredPage::read(db, attempt)?))
        })?;
        let judge = |stored: Result<(i64, i64, bool, Option<StoredPage>)>| -> Result<_> {
            let (target, attempt, is_listing, page) = stored?;
            let page = page.map(|page| page.unpack()).transpose()?;
            let verdict = |page: Page| if is_listing { page.verdict() } else { self.judge(&page) };
            Ok((target, attempt, page.map_or(Verdict::Good, verdict)))
        };
        let mut insert = db.prepare("INSERT INTO judged VALUES (?, ?, ?, ?)")?;
        map_in_order(pages.fuse(), judge, |judged| -> Result<()> {
            let (target, attempt, verdict) = judged?;
            let reason = (!verdict.is_good()).then(|| verdict.to_string());
            insert.execute((target, attempt, Word(Signal::of_page(&verdict)).as_str(), reason))?;
            Ok(())
        })?;
        drop((select, insert));
        // What the router learnt rested on the old expectations too.
        db.execute_batch(
            "UPDATE attempts SET outcome = judged.outcome, error = judged.error
                FROM judged WHERE id = attempt;
             UPDATE targets SET (page, error, state) = (
                SELECT iif(outcome IN ('good', 'lacking') OR page >= climb, attempt, page), judged.error,
                    CASE WHEN outcome = 'good' THEN 'done' WHEN state = 'pending' THEN state ELSE 'rejected' END
                FROM judged WHERE target = id AND attempt >= climb
                ORDER BY outcome = 'good' DESC, outcome = 'lacking' DESC, attempt DESC LIMIT 1)
             WHERE state IN ('done', 'rejected', 'pending')
                AND EXISTS (SELECT 1 FROM judged WHERE target = id AND attempt >= climb);
             DROP TABLE judged; DELETE FROM sites",
        )?;
        Ok(())
    }
}
