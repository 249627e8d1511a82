//! Expectations of requests and pauses.

use std::collections::BTreeMap;
use std::time::Duration;

use sdo_proto::Request;
use sdo_proto::http::HeaderMap;
use serde_json::value::RawValue;

use super::{same, same_bytes, same_json};
use crate::Checked;
use crate::fields::{Fields, UNKNOWN, read};

type Pairs = Vec<(String, String)>;

pub(super) fn requests(expected: &RawValue, seen: &[Request]) -> Checked {
    if let Ok(count) = read(expected) {
        return same(count, seen.len());
    }
    let expected: Vec<Fields> = read(expected)?;
    same(expected.len(), seen.len())?;
    expected.into_iter().zip(seen).enumerate().try_for_each(|(index, (expected, seen))| {
        request(expected, seen).map_err(|why| format!("{index}: {why}"))
    })
}

fn request(expected: Fields, seen: &Request) -> Checked {
    let raw_query = seen.uri().query().unwrap_or_default();
    let query: Pairs = url::form_urlencoded::parse(raw_query.as_bytes()).into_owned().collect();
    expected.each(|key, raw| match key {
        "method" => same(&*read::<String>(raw)?, seen.method().as_str()),
        "path" => same(&*read::<String>(raw)?, seen.uri().path()),
        "raw_query" => same(&*read::<Option<String>>(raw)?.unwrap_or_default(), raw_query),
        "query" => same(&read(raw)?, &query),
        "query_set" => same(sorted(read(raw)?), sorted(query.clone())),
        "query_has" => match read::<Pairs>(raw)?.iter().find(|pair| !query.contains(pair)) {
            Some(pair) => Err(format!("{pair:?} is not in {query:?}")),
            None => Ok(()),
        },
        "headers" => {
            let expected: BTreeMap<String, Option<String>> = read(raw)?;
            let lists = expected.into_iter().map(|(name, value)| (name, Vec::from_iter(value)));
            headers(lists, seen.headers())
        }
        "body" => same_bytes(raw, seen.body()),
        "json" => {
            same_json(raw, &serde_json::from_slice(seen.body()).map_err(|why| why.to_string())?)
        }
        _ => Err(UNKNOWN.to_owned()),
    })
}

/// Each name must have exactly these lines.
pub(super) fn headers(
    mut expected: impl Iterator<Item = (String, Vec<String>)>,
    actual: &HeaderMap,
) -> Checked {
    expected.try_for_each(|(name, expected)| {
        // The space around a value is not part of it on the wire.
        let expected = expected.iter().map(|value| value.trim_ascii().into());
        let lines = actual.get_all(name.as_str()).iter();
        let lines = lines.map(|value| String::from_utf8_lossy(value.as_bytes().trim_ascii()));
        same(Vec::from_iter(expected), lines.collect()).map_err(|why| format!("{name}: {why}"))
    })
}

/// A gap with no pause needs no entry, but between two attempts it may have one that allows 0.
pub(super) fn waits(expected: &[(f64, f64)], gaps: &[Duration]) -> Checked {
    let pauses: Vec<_> = gaps.iter().map(|gap| gap.as_nanos() as f64 / 1e6).collect();
    if fits(expected, &pauses, true) {
        return Ok(());
    }
    let pauses: Vec<_> = pauses.into_iter().filter(|&pause| pause > 0.0).collect();
    Err(format!("expected {expected:?}, got {pauses:?}"))
}

fn fits(expected: &[(f64, f64)], pauses: &[f64], is_first: bool) -> bool {
    let Some((&pause, later)) = pauses.split_first() else { return expected.is_empty() };
    let counts = pause > 0.0 || !(is_first || later.is_empty());
    let as_next = expected.split_first().is_some_and(|(&(least, most), rest)| {
        counts && (least..=most).contains(&pause) && fits(rest, later, false)
    });
    as_next || (pause == 0.0 && fits(expected, later, false))
}

fn sorted(mut pairs: Pairs) -> Pairs {
    pairs.sort();
    pairs
}
