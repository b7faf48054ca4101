//! Guesses why a text is not a number or a date.

use std::sync::LazyLock;

use penstock_masks::{DateMask, Locale, NumberMask, Zone};

pub(super) fn for_number(mask: &NumberMask, text: &str) -> Option<String> {
    let text = text.trim();
    let is_numeric = |c: char| c.is_ascii_digit() || ".,+-eE' \u{a0}\u{202f}".contains(c);
    if text.is_empty() {
        return Some("the text is only spaces; set the field's trim type to both".to_owned());
    } else if !text.contains(|c: char| c.is_ascii_digit()) {
        return Some("is this a header line, or a text that stands for null?".to_owned());
    } else if text.ends_with('-') {
        return Some("a minus sign at the end is read by a mask such as `#.##;#.##-`".to_owned());
    } else if text.starts_with('(') && text.ends_with(')') {
        return Some(
            "a negative number in brackets is read by a mask such as `#.##;(#.##)`".to_owned(),
        );
    } else if text.starts_with('\u{2212}') {
        return Some(
            "the sign is U+2212, which a mask such as `#.##;\u{2212}#.##` reads".to_owned(),
        );
    } else if !text.chars().all(is_numeric) {
        return Some("a unit or a currency sign must be in the mask too".to_owned());
    }
    let last_separator = text.chars().rfind(|c| ".,".contains(*c));
    Some(match last_separator {
        _ if text.starts_with('+') => {
            "a plus sign is read only by a mask such as `+#.#;-#.#`".to_owned()
        }
        _ if text.contains('e') || text.contains("E+") => {
            "an exponent needs a capital E and no plus sign".to_owned()
        }
        Some(symbol) if symbol != mask.decimal_separator() => format!(
            "if {symbol:?} starts the decimals, make it the field's decimal symbol; if it groups digits, the mask must group them, as `#,##0.###` does"
        ),
        _ if text.contains([',', '.', '\'', ' ', '\u{a0}', '\u{202f}']) => {
            "to read grouped digits, set the field's grouping symbol and a mask such as `#,##0.###`"
                .to_owned()
        }
        _ => return None,
    })
}

static COMMON_MASKS: LazyLock<Vec<(String, DateMask)>> = LazyLock::new(|| {
    let days = [
        "yyyy-MM-dd",
        "yyyy/MM/dd",
        "dd/MM/yyyy",
        "MM/dd/yyyy",
        "dd.MM.yyyy",
        "dd-MM-yyyy",
        "MM-dd-yyyy",
        "yyyyMMdd",
        "dd-MMM-yyyy",
        "dd MMM yyyy",
        "MMM dd, yyyy",
    ];
    let times = [
        "",
        " HH:mm",
        " HH:mm:ss",
        " HH:mm:ss.SSS",
        "'T'HH:mm:ss",
        "'T'HH:mm:ssXXX",
        "'T'HH:mm:ss.SSS",
        "'T'HH:mm:ss.SSSXXX",
    ];
    let patterns = days.iter().flat_map(|day| times.map(|time| format!("{day}{time}")));
    let compile = |pattern: String| {
        DateMask::new(&pattern, Locale::US, Zone::UTC, false).ok().map(|mask| (pattern, mask))
    };
    patterns.filter_map(compile).collect()
});

/// `reads` says whether the field's own mask takes a text.
pub(super) fn for_date(text: &str, reads: impl Fn(&str) -> bool) -> Option<String> {
    let text = text.trim();
    // A short year would let `yyyy` read the day of another spelling.
    let is_modern = |millis: i64| millis > -30_000_000_000_000;
    let fits = |mask: &DateMask| {
        mask.parse(text).is_some_and(|(millis, len)| len == text.len() && is_modern(millis))
    };
    if let Some((pattern, _)) = COMMON_MASKS.iter().find(|(_, mask)| fits(mask)) {
        return Some(format!("the mask `{pattern}` reads this text"));
    }
    // With each two-digit number made 01, only the shape of the text is left to fail.
    let mut shape = String::with_capacity(text.len());
    for run in text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let is_pair = run.len() == 2 && run.iter().all(u8::is_ascii_digit);
        shape.push_str(if is_pair { "01" } else { str::from_utf8(run).ok()? });
    }
    reads(&shape)
        .then(|| "the text has the mask's shape, but there is no such day or time".to_owned())
}
