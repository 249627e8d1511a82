//! Prices, kept as the digits that the page gave.

use std::cmp::Ordering;
use std::fmt;

/// Currencies that are divided into thousandths, so that `1,250` can mean one and a quarter.
const THOUSANDTHS: [&str; 7] = ["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"];

/// Currencies whose prices have no fraction, so that `19.990` can only mean thousands.
const WHOLE: [&str; 9] = ["CLP", "COP", "HUF", "IDR", "ISK", "JPY", "KRW", "PYG", "VND"];

/// An exact number that is not negative, such as `19.90`. It compares by value.
#[derive(Debug, Clone)]
pub struct Decimal(String);

impl Decimal {
    /// The digits, with a point before any fraction.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn is_zero(&self) -> bool {
        self.parts() == ("0", "")
    }

    /// Reads the one number in `1.299,00 €`, `$1,299.00` or `1 299,-`. Two numbers are no answer.
    pub(super) fn read(text: &str, currency: Option<&str>) -> Option<Self> {
        let is_digit = |c: char| c.is_ascii_digit();
        let (start, end) = (text.find(is_digit)?, text.rfind(is_digit)?);
        let (before, number) = (&text[..start], &text[start..=end]);
        if before.ends_with(['-', '−']) || before.starts_with(['-', '−']) || number.len() > 40 {
            return None;
        }
        // The point of `Rs.499` ends a word, and that of `$.99` begins a fraction.
        if before.strip_suffix('.').is_some_and(|rest| !rest.ends_with(char::is_alphabetic)) {
            return number.chars().all(is_digit).then(|| Decimal(format!("0.{number}")));
        }
        let (whole, fraction) = match number.rfind(['.', ',']) {
            Some(at) if is_decimal_mark(number, at, currency, text.len() > number.len()) => {
                (&number[..at], &number[at + 1..])
            }
            _ => (number, ""),
        };
        let groups: Vec<_> =
            whole.split(|c: char| c.is_whitespace() || ".,'’".contains(c)).collect();
        let is_grouped = match groups[..] {
            // India groups by two, but for the last three.
            [first, ref middle @ .., last] => {
                matches!((first.len(), last.len()), (1..=3, 3))
                    && middle.iter().all(|group| matches!(group.len(), 2 | 3))
            }
            _ => true,
        };
        let whole = groups.concat();
        if !is_grouped || !whole.chars().chain(fraction.chars()).all(is_digit) {
            return None;
        }
        let whole = Some(whole.trim_start_matches('0')).filter(|it| !it.is_empty()).unwrap_or("0");
        Some(Decimal(if fraction.is_empty() {
            whole.into()
        } else {
            format!("{whole}.{fraction}")
        }))
    }

    fn parts(&self) -> (&str, &str) {
        let (whole, fraction) = self.0.split_once('.').unwrap_or((&self.0, ""));
        (whole, fraction.trim_end_matches('0'))
    }
}

/// Whether the last point or comma begins the fraction. Only a lone one before three digits is in
/// doubt. There a comma groups thousands. A point is decimal, as schema.org says, unless the
/// number was written for people, with a currency sign beside it, or its currency has no fractions.
fn is_decimal_mark(number: &str, at: usize, currency: Option<&str>, has_sign: bool) -> bool {
    let (whole, mark) = (&number[..at], &number[at..=at]);
    if whole.contains(mark) {
        return false;
    }
    let is_in_doubt = number.len() - at == 4
        && whole.len() <= 3
        && !whole.starts_with('0')
        && whole.bytes().all(|byte| byte.is_ascii_digit());
    let has_thousandths = currency.is_some_and(|code| THOUSANDTHS.contains(&code));
    let is_whole = currency.is_some_and(|code| WHOLE.contains(&code));
    !is_in_doubt || has_thousandths || (mark == "." && !has_sign && !is_whole)
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let (own, other) = (self.parts(), other.parts());
        (own.0.len(), own).cmp(&(other.0.len(), other))
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl Eq for Decimal {}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prices_are_read_as_shops_write_them() {
        let cases = [
            ("19,90", Some("19.90")),
            ("19.90", Some("19.90")),
            ("0019", Some("19")),
            ("1.299,00 €", Some("1299.00")),
            ("$1,299.5", Some("1299.5")),
            ("1\u{a0}299,-", Some("1299")),
            ("CHF 1'299.00", Some("1299.00")),
            ("1,23,456", Some("123456")),
            ("1.234.567", Some("1234567")),
            ("1,299", Some("1299")),
            ("1.299 €", Some("1299")),
            ("19.900", Some("19.900")),
            ("0,125", Some("0.125")),
            ("1299,000", Some("1299.000")),
            ("$.99", Some("0.99")),
            ("Rs.499", Some("499")),
            ("19.90 - 25.00", None),
            ("19.90 25.00", None),
            ("2 for 5", None),
            ("19 90", None),
            ("-5", None),
            ("1e3", None),
            ("Call us", None),
        ];
        for (text, expected) in cases {
            assert_eq!(Decimal::read(text, None).as_ref().map(Decimal::as_str), expected, "{text}");
        }
        assert_eq!(Decimal::read("KD 1,250", Some("KWD")).unwrap().as_str(), "1.250");
    }

    #[test]
    fn order_is_by_value() {
        let [a, b, c, d] = ["9.5", "9.50", "9.51", "10"].map(|it| Decimal::read(it, None).unwrap());
        assert!(a == b && b < c && c < d);
    }
}
