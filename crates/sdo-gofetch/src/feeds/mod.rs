//! Dataset feeds: rows that are bought by the batch, and read one by one or as a file.
//!
//! There are two ways to buy. [`Feed::rows`] pulls a batch, hands over its rows, and pays after
//! the last. [`Feed::buy`] pays first, and has a file built for [`Feed::download`].
//!
//! In serde, replies have the service's own keys.

mod batch;
mod dataset;
mod export;
mod overview;
mod owned_index;
mod purchase;
mod rows;

pub use self::batch::{Batch, BatchState, Envelope, EnvelopeStatus};
pub use self::export::{Export, ExportStatus, Format, Receipt};
pub use self::overview::{
    Config, ConfigChange, Delivered, Listing, Overview, OwnedIndex, Pool, Stock,
};
pub use self::owned_index::IndexLoad;
pub use self::purchase::{Bought, Order, Purchase};
pub use self::rows::{FeedEvent, RowOptions};
pub use crate::quote::{Constraint, Quote, QuotedItems};

use std::path::Path;

use sdo_proto::http::Method;
use sdo_proto::{Driver, Wait};
use serde::de::DeserializeOwned;

use self::dataset::Dataset;
use crate::api::{Api, or_absent};
use crate::paging::{List, Paging};

/// One dataset feed, from [`GoFetch::feed`](crate::GoFetch::feed).
#[derive(Debug, Clone)]
pub struct Feed<D> {
    dataset: Dataset,
    driver: D,
}

/// The feed as a whole.
impl<D: Driver> Feed<D> {
    pub(crate) fn new(api: Api, slug: &str, driver: D) -> Self {
        Feed { dataset: Dataset { api, slug: slug.into() }, driver }
    }

    /// The feed's settings, stock and open batch. Do not poll it: it may settle a batch that is due.
    pub fn overview(&self) -> D::Reply<Overview> {
        self.driver.run(self.dataset.overview())
    }

    /// Changes the daily quota, the batch size or both.
    pub fn update_config(&self, change: ConfigChange) -> D::Reply<Overview> {
        self.driver.run(self.dataset.update_config(change))
    }

    /// Replaces the list of what you own already, which the feed does not sell you. Only the last
    /// part of `filename` is sent, and no file is read.
    ///
    /// The outcome appears later, in [`OwnedIndex::latest_load`]. A list that the service rejects
    /// still destroys the old one.
    pub fn upload_owned_index(
        &self,
        filename: impl AsRef<Path>,
        content: impl Into<Vec<u8>>,
    ) -> D::Reply<IndexLoad> {
        self.driver.run(self.dataset.clone().upload_owned_index(filename.as_ref(), content.into()))
    }
}

/// Reading first and paying after.
impl<D: Driver> Feed<D> {
    /// Pulls one batch and gives its rows. Asking past the last row acks the batch, which pays
    /// for it. After an error or an early stop there is no ack, and the next pull serves the same
    /// rows again. A row that does not fit `T` is such an error.
    ///
    /// Store each row before asking for the next. `collect`, `peekable` and other adapters that
    /// look ahead do ask past the last row.
    pub fn rows<T: DeserializeOwned + Send + 'static>(&self) -> D::Items<T> {
        self.driver.items(self.dataset.events(RowOptions::new()).filter_map(FeedEvent::into_row))
    }

    /// As [`rows`](Feed::rows), with the pull's answer before the rows and the bill after them.
    #[doc(alias = "pull_and_iterate")]
    pub fn rows_with<T: DeserializeOwned + Send + 'static>(
        &self,
        options: RowOptions,
    ) -> D::Items<FeedEvent<T>> {
        self.driver.items(self.dataset.events(options))
    }

    /// Opens a batch and reserves its price, or gives the one that is open.
    pub fn pull(&self) -> D::Reply<Envelope> {
        self.driver.run(self.dataset.pull())
    }

    /// Pays for a batch. A second ack costs nothing.
    pub fn ack(&self, batch_id: &str) -> D::Reply<Envelope> {
        self.driver.run(self.dataset.ack(batch_id))
    }

    /// A batch with its manifest, or `None` if there is no such batch.
    pub fn batch(&self, batch_id: &str) -> D::Reply<Option<Batch>> {
        let route = self.dataset.route(Method::GET, &["batches", batch_id]);
        self.driver.run(or_absent(self.dataset.api.read(route, Batch::read)))
    }

    /// One page of the batches.
    pub fn list_batches(&self, paging: Paging) -> D::Reply<List<Batch>> {
        self.driver.run(self.dataset.list("batches", Batch::read).page(paging))
    }

    /// All the batches, fetched as they are read.
    pub fn list_all_batches(&self, paging: Paging) -> D::Items<Batch> {
        self.driver.items(self.dataset.list("batches", Batch::read).all(paging))
    }

    /// One page of the rows of a batch that is open or acked.
    pub fn list_rows<T: DeserializeOwned + Send + 'static>(
        &self,
        batch_id: &str,
        paging: Paging,
    ) -> D::Reply<List<T>> {
        self.driver.run(self.dataset.rows(batch_id, 0).page(paging))
    }

    /// All the rows of a batch that is open or acked, fetched as they are read. It never acks.
    /// A row that does not fit `T` is an error, and the list goes on.
    pub fn list_all_rows<T: DeserializeOwned + Send + 'static>(
        &self,
        batch_id: &str,
        paging: Paging,
    ) -> D::Items<T> {
        self.driver.items(self.dataset.rows(batch_id, 0).all(paging))
    }
}

/// Paying first, for a file.
impl<D: Driver> Feed<D> {
    /// What a purchase would buy and cost now.
    pub fn quote(&self) -> D::Reply<Quote> {
        self.driver.run(self.dataset.quote())
    }

    /// Buys rows: [`prepare`](Feed::prepare), then [`place`](Feed::place). A ceiling that came
    /// from the quote follows it once if it goes stale; the caller's own is never changed.
    ///
    /// An error after the order was made has it as its [`detail`](sdo_proto::Error::detail). To
    /// survive a crash as well, take the two steps yourself and store the order between them.
    pub fn buy(&self, purchase: &Purchase) -> D::Reply<Bought> {
        self.driver.run(self.dataset.buy(purchase))
    }

    /// Fixes a purchase's key and ceiling, and buys nothing.
    pub fn prepare(&self, purchase: &Purchase) -> D::Reply<Order> {
        self.driver.run(self.dataset.prepare(purchase))
    }

    /// Buys what `order` says. However often it is placed, it is billed once, and the first
    /// receipt comes back.
    #[doc(alias = "replay")]
    pub fn place(&self, order: &Order) -> D::Reply<Bought> {
        self.driver.run(self.dataset.place(order.clone()))
    }

    /// Has a file built of an acked batch, at no charge. The default format is JSON Lines.
    pub fn export_batch(&self, batch_id: &str, format: Option<Format>) -> D::Reply<Receipt> {
        self.driver.run(self.dataset.export_batch(batch_id, format))
    }

    /// An export as it stands, or `None` if there is no such export.
    pub fn export(&self, export_id: &str) -> D::Reply<Option<Export>> {
        self.driver.run(or_absent(self.dataset.export(export_id)))
    }

    /// The export, once it is ready, failed or expired. Running out of time is a timeout error.
    pub fn wait_for_export(
        &self,
        export_id: &str,
        wait: impl Into<Wait>,
    ) -> D::Reply<Option<Export>> {
        self.driver.run(or_absent(self.dataset.wait_for_export(export_id, wait.into())))
    }

    /// Has a failed or expired export built again, at no charge.
    pub fn retry_export(&self, export_id: &str) -> D::Reply<Export> {
        let route = self.dataset.route(Method::POST, &["exports", export_id, "retry"]);
        self.driver.run(self.dataset.api.read(route, Export::read))
    }

    /// The file of a ready export, streamed as the gzip that it is. It is free, and is not retried:
    /// after an error, call this again.
    pub fn download(&self, export_id: &str) -> D::Download {
        self.driver.download(self.dataset.download(export_id))
    }

    /// One page of the exports, without their links.
    pub fn list_exports(&self, paging: Paging) -> D::Reply<List<Export>> {
        self.driver.run(self.dataset.list("exports", Export::read).page(paging))
    }

    /// All the exports, without their links, fetched as they are read.
    pub fn list_all_exports(&self, paging: Paging) -> D::Items<Export> {
        self.driver.items(self.dataset.list("exports", Export::read).all(paging))
    }
}
