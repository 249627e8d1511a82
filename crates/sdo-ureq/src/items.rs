//! A lazy list as an iterator.

use std::fmt;
use std::iter::FusedIterator;

use sdo_proto::machine::{Fetched, Pager};
use sdo_proto::{Driver, Result};

use crate::Blocking;
use crate::pool::Pool;

/// The items of a list, fetched only as far as they are read.
#[must_use = "a list fetches nothing until it is read"]
pub struct Items<T> {
    driver: Blocking,
    pager: Pager<T>,
    /// Only a parallel list needs threads.
    pool: Option<Pool<Fetched<T>>>,
}

impl<T> Items<T> {
    pub(crate) fn new(driver: Blocking, pager: Pager<T>) -> Self {
        Items { driver, pager, pool: None }
    }
}

impl<T: Send + 'static> Iterator for Items<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        loop {
            if let Some(item) = self.pager.pop() {
                return Some(item);
            }
            let outcome = if self.pager.is_parallel() {
                let pool = self.pool.get_or_insert_with(|| Pool::new(self.driver.clone()));
                while let Some(call) = self.pager.start() {
                    pool.start(0, call);
                }
                if pool.is_idle() {
                    return None;
                }
                pool.wait()?.1
            } else {
                self.driver.run(self.pager.start()?)
            };
            self.pager.finish(outcome);
        }
    }
}

impl<T: Send + 'static> FusedIterator for Items<T> {}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Items").field(&self.pager).finish()
    }
}
