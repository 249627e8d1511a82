//! Values as the store spells them.

use std::time::Duration;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use sdo_proto::machine::Time;
use sdo_proto::route::{Signal, Tier};

use crate::State;

/// A value that is stored as one of a few words.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Word<T>(pub(crate) T);

impl Word<Signal> {
    pub(crate) fn as_str(self) -> &'static str {
        match self.0 {
            Signal::Good => "good",
            Signal::Challenge => "challenge",
            Signal::Shell => "shell",
            Signal::Lacking => "lacking",
            Signal::Refused => "refused",
            Signal::Declined => "declined",
            Signal::Lost => "lost",
        }
    }
}

impl FromSql for Word<Signal> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        use Signal::{Challenge, Declined, Good, Lacking, Lost, Refused, Shell};
        let all = [Good, Challenge, Shell, Lacking, Refused, Declined, Lost];
        among(all, |signal| Word(signal).as_str(), value)
    }
}

impl FromSql for Word<Tier> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        among(Tier::ALL, Tier::as_str, value)
    }
}

impl FromSql for Word<State> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        among(State::ALL, State::as_str, value)
    }
}

fn among<T: Copy>(
    all: impl IntoIterator<Item = T>,
    spell: impl Fn(T) -> &'static str,
    value: ValueRef<'_>,
) -> FromSqlResult<Word<T>> {
    let word = value.as_str()?;
    all.into_iter().find(|&it| spell(it) == word).map(Word).ok_or(FromSqlError::InvalidType)
}

/// SQLite's integers are signed, and its sums fail on overflow.
pub(crate) fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

pub(crate) fn millis(time: Time) -> i64 {
    i64::try_from(time.since(Time::EPOCH).as_millis()).unwrap_or(i64::MAX)
}

pub(crate) fn time(millis: i64) -> Time {
    Time::EPOCH + Duration::from_millis(millis.max(0).unsigned_abs())
}
