//! The input of a `scrape_all`, as calls.

use std::fmt;

use crate::Page;
use crate::machine::call::Call;

/// The call for each of an iterator's URLs or options, made as it is read.
// A closure in its place would put `I::IntoIter` into the batch's hidden type. The compiler then
// cannot prove a future `Send` that holds a batch of `links.iter().map(..)` over an `.await`.
pub struct Scrapes<C, O, I> {
    client: C,
    call: fn(&C, O) -> Call<Page>,
    input: I,
}

impl<C, O, I> Scrapes<C, O, I> {
    /// The calls that `call` makes of `client` and each item of `input`.
    pub fn new(client: C, call: fn(&C, O) -> Call<Page>, input: I) -> Self {
        Scrapes { client, call, input }
    }
}

impl<C, O, I: Iterator<Item: Into<O>>> Iterator for Scrapes<C, O, I> {
    type Item = Call<Page>;

    fn next(&mut self) -> Option<Call<Page>> {
        Some((self.call)(&self.client, self.input.next()?.into()))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.input.size_hint()
    }
}

impl<C, O, I> fmt::Debug for Scrapes<C, O, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scrapes").finish_non_exhaustive()
    }
}
