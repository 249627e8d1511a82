//! An `.xlsx` number as text. Only its format tells a date or a code such as `007` from an amount.

use chrono::{NaiveDate, NaiveTime, TimeDelta};

#[derive(Debug, Clone, Copy, Default)]
pub(super) enum Format {
    #[default]
    Plain,
    Date,
    /// With zeros in front, to this many digits.
    Padded(usize),
}

impl Format {
    pub(super) fn built_in(id: usize) -> Format {
        match id {
            14..=22 | 27..=36 | 45 | 47 | 50..=58 => Format::Date,
            _ => Format::Plain,
        }
    }

    pub(super) fn from_code(code: &str) -> Format {
        if (2..=30).contains(&code.len()) && code.bytes().all(|digit| digit == b'0') {
            return Format::Padded(code.len());
        }
        // Letters in quotes, in brackets or after an escape stand for themselves.
        let mut signs = code.chars();
        while let Some(sign) = signs.next() {
            match sign.to_ascii_lowercase() {
                '"' => drop(signs.find(|&it| it == '"')),
                '[' => drop(signs.find(|&it| it == ']')),
                '\\' | '_' | '*' => drop(signs.next()),
                'y' | 'd' | 'h' => return Format::Date,
                _ => {}
            }
        }
        Format::Plain
    }

    /// Dates are written as in ISO 8601. Some workbooks count their days from 1904.
    pub(super) fn show(self, written: &str, is_from_1904: bool) -> Option<String> {
        let number: f64 = written.trim().parse().ok()?;
        let is_whole = written.bytes().all(|digit| digit.is_ascii_digit());
        match self {
            Format::Date => date(number, is_from_1904),
            Format::Padded(digits) if is_whole => Some(format!("{written:0>digits$}")),
            _ if is_whole => None,
            // A spreadsheet shows 15 digits, so 19.899999999999999 is 19.9.
            _ => Some(format!("{number:.14e}").parse::<f64>().ok()?.to_string()),
        }
    }
}

fn date(days: f64, is_from_1904: bool) -> Option<String> {
    let (year, month, day) = if is_from_1904 { (1904, 1, 1) } else { (1899, 12, 30) };
    let start = NaiveDate::from_ymd_opt(year, month, day)?.and_time(NaiveTime::MIN);
    let moment =
        start.checked_add_signed(TimeDelta::try_seconds((days * 86_400.0).round() as i64)?)?;
    Some(match moment.time() {
        time if (0.0..1.0).contains(&days) => time.to_string(),
        NaiveTime::MIN => moment.date().to_string(),
        _ => moment.to_string(),
    })
}
