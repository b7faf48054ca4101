//! Guesses the type of a column of texts.

use penstock_hop_values::text::utf16_len;
use penstock_hop_values::{Field, Rules, ValueType};
use penstock_masks::DateMask;

const DATE_MASKS: [&str; 16] = [
    "yyyy/MM/dd HH:mm:ss.SSS",
    "yyyy-MM-dd HH:mm:ss.SSS",
    "yyyy/MM/dd HH:mm:ss",
    "yyyy-MM-dd HH:mm:ss",
    "yyyy-MM-dd'T'HH:mm:ss",
    "MM/dd/yyyy HH:mm:ss",
    "dd/MM/yyyy HH:mm:ss",
    "yyyyMMddHHmmss",
    "yyyy/MM/dd",
    "yyyy-MM-dd",
    "MM/dd/yyyy",
    "MM-dd-yyyy",
    "dd/MM/yyyy",
    "dd-MM-yyyy",
    "dd.MM.yyyy",
    "yyyyMMdd",
];

pub fn guess(texts: &[&str], rules: &Rules) -> Field {
    let given = Vec::from_iter(texts.iter().map(|own| own.trim()).filter(|own| !own.is_empty()));
    let longest = texts.iter().map(|own| utf16_len(own)).max().unwrap_or(0) as i32;
    let field = |kind, mask: &str, length, precision| {
        Field::new("", kind)
            .with_mask(mask)
            .with_length(length, precision)
            .with_symbols(".", ",", "")
    };
    let all = |test: &dyn Fn(&str) -> bool| !given.is_empty() && given.iter().all(|own| test(own));
    let is_date = |mask: &&str| {
        let Ok(mask) = DateMask::new(mask, rules.locale, rules.zone, false) else { return false };
        let spelled = |millis| penstock_masks::java::text_of(|out| mask.format(millis, out));
        all(&|text| {
            mask.parse(text)
                .is_some_and(|(own, _)| spelled(own).replace('0', "") == text.replace('0', ""))
        })
    };
    if let Some(mask) = DATE_MASKS.into_iter().find(is_date) {
        return field(ValueType::Date, mask, -1, -1);
    }
    if all(&|text| text.parse::<i64>().is_ok()) {
        return field(
            ValueType::Integer,
            if texts.iter().any(|own| own.starts_with(' ')) { " #" } else { "#" },
            15,
            0,
        );
    }
    for [decimal, group] in [[".", ","], [",", "."]] {
        if let Some(decimals) = given
            .iter()
            .map(|own| decimals(own, decimal, group))
            .reduce(|a, b| a.zip(b).map(|(a, b)| a.max(b)))
            .flatten()
        {
            let mask =
                if given.iter().any(|own| own.contains(group)) { "#,###,###.#" } else { "#.#" };
            return field(
                ValueType::Number,
                mask,
                if decimals > 0 { longest } else { 15 },
                decimals as i32,
            )
            .with_symbols(decimal, group, "");
        }
    }
    match all(&|text| ["y", "n", "true", "false"].contains(&&*text.to_lowercase())) {
        true => field(ValueType::Boolean, "", -1, -1),
        false => field(ValueType::String, "", longest, -1),
    }
}

/// The digits after the decimal symbol, if the text is a number.
fn decimals(text: &str, decimal: &str, group: &str) -> Option<usize> {
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let is_grouped = whole.split(group).skip(1).all(|own| own.len() == 3);
    let digits = whole.strip_prefix('-').unwrap_or(whole).replace(group, "") + fraction;
    (is_grouped && !digits.is_empty() && digits.bytes().all(|own| own.is_ascii_digit()))
        .then_some(fraction.len())
}
