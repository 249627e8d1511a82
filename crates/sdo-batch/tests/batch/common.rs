//! A sandbox, and a folder for a store.

use std::path::PathBuf;
use std::time::Duration;

use sdo_batch::{Batch, Engine, Export, Input, Record, State, Summary};
use sdo_mock::{Sandbox, SandboxBuilder};
use sdo_ureq::{Blocking, ScrapeDo, Settings};
use tempfile::TempDir;

pub(crate) type Client = ScrapeDo<Blocking>;

pub(crate) fn url(number: u32) -> String {
    format!("https://shop.example/p/{number}")
}

pub(crate) fn urls(numbers: impl IntoIterator<Item = u32>) -> String {
    numbers.into_iter().map(|number| url(number) + "\n").collect()
}

pub(crate) fn records(export: &Export) -> Vec<Record> {
    let mut records = Vec::new();
    let keep = |record| {
        records.push(record);
        sdo_batch::Result::<()>::Ok(())
    };
    export.for_each(keep).unwrap();
    records
}

pub(crate) struct Shop {
    pub(crate) sandbox: Sandbox,
    folder: TempDir,
}

impl Shop {
    pub(crate) fn new(sandbox: SandboxBuilder) -> Self {
        Shop { sandbox: sandbox.start().unwrap(), folder: TempDir::new().unwrap() }
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.folder.path().join("run.db")
    }

    pub(crate) fn client(&self, change: impl FnOnce(Settings) -> Settings) -> Client {
        let settings = self.sandbox.settings().backoff(Duration::ZERO);
        ScrapeDo::new(Blocking::new(), change(settings)).unwrap()
    }

    pub(crate) fn batch(&self, client: &Client) -> Batch {
        Batch::new(client, Blocking::new()).sandbox(false)
    }

    /// An engine whose pages count as real ones.
    pub(crate) fn engine(&self) -> Engine {
        Engine::new(&self.client(|it| it)).sandbox(false)
    }

    pub(crate) fn spent(&self) -> u64 {
        self.sandbox.books().credits_spent
    }

    pub(crate) fn finish(&self, batch: Batch, input: &str) -> Summary {
        batch.prepare(Input::new(input.as_bytes()), self.store()).unwrap().run().unwrap()
    }

    pub(crate) fn run(&self, input: &str) -> Summary {
        self.finish(self.batch(&self.client(|it| it)), input)
    }

    pub(crate) fn export(&self) -> Export {
        Export::open(self.store()).unwrap()
    }

    pub(crate) fn having(&self, state: State) -> Vec<String> {
        let rows = records(&self.export()).into_iter();
        rows.filter(|row| row.state == state).map(|row| row.url).collect()
    }

    pub(crate) fn paid_twice(&self) -> usize {
        self.sandbox.books().charges.values().filter(|&&count| count > 1).count()
    }
}

/// Moves all that the store has seen into the past.
pub(crate) fn age_store(store: &std::path::Path, by: Duration) {
    let by = by.as_millis();
    let update = format!(
        "UPDATE attempts SET at = at - {by}; UPDATE targets SET tried_at = tried_at - {by}"
    );
    rusqlite::Connection::open(store).unwrap().execute_batch(&update).unwrap();
}
