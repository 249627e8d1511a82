//! The tokenizer's input, searched with SIMD where runs are long: in text, scripts and values.

use std::cell::Cell;
use std::convert::Infallible;

use memchr::{memchr, memchr2};

/// Must hold no carriage return.
pub(super) struct Source<'a> {
    /// Shared, so that others can tell how far the tokenizer has come.
    rest: &'a Cell<&'a [u8]>,
    has_nul: bool,
}

impl<'a> Source<'a> {
    pub(super) fn new(rest: &'a Cell<&'a [u8]>, has_nul: bool) -> Self {
        Source { rest, has_nul }
    }
}

impl html5gum::Reader for Source<'_> {
    type Error = Infallible;

    #[inline(always)]
    fn read_byte(&mut self) -> Result<Option<u8>, Infallible> {
        let Some((first, rest)) = self.rest.get().split_first() else { return Ok(None) };
        self.rest.set(rest);
        Ok(Some(*first))
    }

    #[inline(always)]
    fn try_read_string(&mut self, text: &[u8], case_sensitive: bool) -> Result<bool, Infallible> {
        let Some((start, rest)) = self.rest.get().split_at_checked(text.len()) else {
            return Ok(false);
        };
        let is_next = if case_sensitive { start == text } else { start.eq_ignore_ascii_case(text) };
        if is_next {
            self.rest.set(rest);
        }
        Ok(is_next)
    }

    /// Gives one byte of `stops`, or else the run before the next. Each state of the tokenizer
    /// has constant stops, so inlining leaves it one arm of the `match`.
    #[inline(always)]
    fn read_until<'b>(
        &'b mut self,
        stops: &[u8],
        _: &'b mut [u8; 4],
    ) -> Result<Option<&'b [u8]>, Infallible> {
        let all = self.rest.get();
        let Some(first) = all.first() else { return Ok(None) };
        let is_stop = |byte: &u8| stops.iter().any(|stop| stop == byte);
        let end = match *stops {
            _ if is_stop(first) => Some(1),
            [a, 0, b'\r'] if !self.has_nul => memchr(a, all),
            [a, b, 0, b'\r'] if !self.has_nul => memchr2(a, b, all),
            _ => all.iter().position(is_stop),
        };
        let (run, rest) = all.split_at(end.unwrap_or(all.len()));
        self.rest.set(rest);
        Ok(Some(run))
    }
}
