//! Amounts, kept exact.

use std::fmt;

use sdo_proto::internal::is_digits;
use sdo_proto::service::Lenient;
use serde::Serialize;

/// An amount, kept as the decimal text that it came as, such as `15.0000`. It is never a float.
///
/// Fields hold an `Option` of it: an amount that the service left out is unknown, not zero.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub struct Money(String);

impl Money {
    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The amount in units of `places` decimal places, for exact sums and comparisons: `0.0450`
    /// is 450 at 4 places. It is `None` if that would round or overflow, or for text that is not
    /// a plain decimal.
    pub fn units(&self, places: u8) -> Option<i128> {
        let (whole, fraction) = self.0.split_once('.').unwrap_or((&self.0, "0"));
        let is_plain = is_digits(whole.strip_prefix('-').unwrap_or(whole)) && is_digits(fraction);
        let (fraction, places) = (fraction.trim_end_matches('0'), usize::from(places));
        let digits = format!("{whole}{fraction:0<places$}");
        digits.parse().ok().filter(|_| is_plain && fraction.len() <= places)
    }

    pub(crate) fn read(reply: Lenient<'_>, key: &str) -> Option<Money> {
        reply.filled_text(key).map(Money)
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Not `pad`, under which `{:.2}` would cut `15.0000` to `15` and `250.10` to `25`.
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_exact_or_absent() {
        for (text, places, units) in [
            ("0.0450", 4, Some(450)),
            ("0.0450", 3, Some(45)),
            ("0.0450", 2, None),
            ("-0.5", 2, Some(-50)),
            ("15", 0, Some(15)),
            ("9007199254740993.0001", 4, Some(90_071_992_547_409_930_001)),
            ("1", 200, None),
            ("1e3", 4, None),
            ("+1", 4, None),
            (".", 4, None),
        ] {
            assert_eq!(Money(text.to_owned()).units(places), units, "{text} at {places}");
        }
    }
}
