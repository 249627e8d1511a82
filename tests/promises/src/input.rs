//! Choices drawn from a fuzzer's bytes.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;

/// The source of a promise's choices. Once the bytes run out, every choice is the plainest.
#[derive(Debug)]
pub struct Input<'a> {
    data: Unstructured<'a>,
    reached: Vec<&'static str>,
}

impl<'a> Input<'a> {
    /// Choices made by these bytes.
    pub fn new(data: &'a [u8]) -> Self {
        Input { data: Unstructured::new(data), reached: Vec::new() }
    }

    /// The states that the promise got to, by which a test knows that it checked something.
    pub fn reached(&self) -> &[&'static str] {
        &self.reached
    }

    pub(crate) fn reach(&mut self, state: &'static str) {
        self.reached.push(state);
    }

    pub(crate) fn number(&mut self, range: RangeInclusive<usize>) -> usize {
        self.data.int_in_range(range.clone()).unwrap_or(*range.start())
    }

    pub(crate) fn one_in(&mut self, odds: usize) -> bool {
        self.number(1..=odds) == odds
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.number(0..=choices.len() - 1)].clone()
    }

    pub(crate) fn several<T>(
        &mut self,
        most: usize,
        mut one: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        (0..self.number(0..=most)).map(|_| one(self)).collect()
    }

    pub(crate) fn bytes(&mut self, most: usize) -> &'a [u8] {
        let length = self.number(0..=most).min(self.data.len());
        self.data.bytes(length).unwrap_or_default()
    }

    /// Up to `most` pieces, which are mostly `words` and now and then any bytes.
    pub(crate) fn soup(&mut self, most: usize, words: &[&'static str]) -> Vec<u8> {
        let piece = |input: &mut Self| match input.one_in(8) {
            true => input.bytes(8),
            false => input.pick(words).as_bytes(),
        };
        self.several(most, piece).concat()
    }

    pub(crate) fn text(&mut self, most: usize, words: &[&'static str]) -> String {
        String::from_utf8_lossy(&self.soup(most, words)).into_owned()
    }

    /// Cuts, flips, inserts or appends.
    pub(crate) fn damage(&mut self, bytes: &mut Vec<u8>) {
        let at = self.number(0..=bytes.len());
        match self.number(0..=3) {
            0 => bytes.truncate(at),
            1 => {
                bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1 << self.number(0..=7))
            }
            2 => drop(bytes.splice(at..at, self.bytes(8).iter().copied())),
            _ => bytes.extend(self.bytes(8)),
        }
    }
}
