//! Which cells a spreadsheet would run.

/// A telephone number has at least this many.
const PHONE_DIGITS: usize = 7;

/// An amount, a telephone number or a dash begins like a formula, but can call and fetch nothing.
pub(super) fn is_formula(cell: &str) -> bool {
    let cell = cell.trim_start_matches(|c: char| c.is_whitespace() || c.is_control());
    match cell.strip_prefix(['+', '-']) {
        Some(rest) => !(is_amount(rest) || is_phone_number(cell) || rest.chars().all(|c| c == '-')),
        None => cell.starts_with(['=', '@', '＝', '＋', '－', '＠']),
    }
}

/// A number with its unit, and no operator or bracket: `20%`, `5,00 €`, `$3.50`, `18 °C`.
fn is_amount(text: &str) -> bool {
    let is_sign = |c| matches!(c, '$' | '¢'..='¥' | '\u{20a0}'..='\u{20c0}');
    let is_space = |c| matches!(c, ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}');
    let number = text.trim_start_matches(|c| is_sign(c) || is_space(c) || c == '.');
    number.starts_with(|c: char| c.is_ascii_digit())
        && (number.chars())
            .all(|c| c.is_alphanumeric() || is_sign(c) || is_space(c) || ".,%‰°'’".contains(c))
}

fn is_phone_number(text: &str) -> bool {
    text.strip_prefix('+').is_some_and(|number| {
        number.chars().all(|c| c.is_ascii_digit() || " \u{a0}-./()".contains(c))
            && number.bytes().filter(u8::is_ascii_digit).count() >= PHONE_DIGITS
    })
}

#[cfg(test)]
mod tests {
    use super::is_formula;

    #[test]
    fn harmless_values_are_left_alone() {
        let cells = "-4.50|-20%|-20 % off|-5,00 €|-$3.50|-.5|+3|-18 °C|-5 EUR|+49 30 1234\
                     |+1 (555) 010-4567|-|--|a=b|";
        assert_eq!(cells.split('|').find(|cell| is_formula(cell)), None);
    }

    #[test]
    fn formulas_are_known() {
        let cells = [
            "=1",
            "\t =1",
            "＝1",
            "@SUM(A1)",
            "-2+3",
            "+1-1",
            "-A1",
            "-$A$1",
            "+SUM(1,2)",
            "-1 SUM(1)",
            "-1&A1",
            "-2+3+cmd|' /C calc'!A0",
            "-1 cmd|x!A0",
            "+49 30 1234567+HYPERLINK(A1)",
            "-1\n=1",
        ];
        assert_eq!(cells.into_iter().find(|cell| !is_formula(cell)), None);
    }
}
