//! Java's masks. The first line is the pattern, and the second a text to read with it.

use penstock_masks::{DateMask, Decimal, Locale, NumberMask, Rounding, TimestampMask, Zone};

pub fn read_and_write(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    let (pattern, text) = input.split_once('\n').unwrap_or((&input, "1"));
    for (locale, zone) in [("en_US", "UTC"), ("de_DE", "Europe/Berlin")] {
        let (locale, zone) = (Locale::parse(locale).unwrap(), Zone::parse(zone).unwrap());
        if let Ok(mask) = NumberMask::new(pattern, &locale.number_symbols(), Rounding::HalfEven) {
            numbers(&mask, text);
        }
        for is_lenient in [true, false] {
            DateMask::new(pattern, locale, zone, is_lenient)
                .iter()
                .for_each(|mask| dates(mask, text));
            if let Ok(mask) = TimestampMask::new(pattern, locale, zone, is_lenient) {
                let read = mask.parse(text);
                assert!(
                    mask.parse_plain(text.as_bytes())
                        .is_none_or(|own| read == Some((own, text.len())))
                );
                read.iter().for_each(|(nanos, _)| mask.format(*nanos, &mut Vec::new()));
            }
        }
    }
}

/// As in a chunk of a file, where other fields follow.
fn followed(text: &str) -> String {
    format!("{text}{}", "1.2-".repeat(12))
}

/// Each shortcut must give nothing, or what the general path gives.
fn numbers(mask: &NumberMask, text: &str) {
    let (read, onward) = (mask.parse(text), followed(text));
    let whole = read.as_ref().filter(|(_, length)| *length == text.len()).map(|(own, _)| own);
    let spelling = (onward.as_bytes(), text.len()).into();
    for quick in
        mask.parse_short_i64(spelling).into_iter().chain(mask.parse_plain_i64(text.as_bytes()))
    {
        assert_eq!(Some(quick), whole.map(|own| own.to_i64()));
    }
    for quick in
        mask.parse_short_f64(spelling).into_iter().chain(mask.parse_plain_f64(text.as_bytes()))
    {
        assert_eq!(Some(quick), whole.map(|own| own.to_f64()));
    }
    mask.parse_big(text);
    let mut written = Vec::new();
    if let Some((value, _)) = read {
        mask.format_i64(value.to_i64(), &mut written).unwrap();
        mask.format_f64(value.to_f64(), &mut written).unwrap();
    }
    Decimal::parse(text).iter().for_each(|value| _ = mask.format_decimal(value, &mut written));
    String::from_utf8(written).unwrap();
}

fn dates(mask: &DateMask, text: &str) {
    let (read, onward) = (mask.parse(text), followed(text));
    let spelling = (onward.as_bytes(), text.len()).into();
    assert_eq!(mask.is_short(spelling), mask.parse_short(spelling).is_some());
    for quick in mask.parse_short(spelling).into_iter().chain(mask.parse_plain(text.as_bytes())) {
        assert_eq!(Some((quick, text.len())), read);
    }
    let mut written = Vec::new();
    read.map(|(millis, _)| millis)
        .into_iter()
        .chain(text.parse())
        .for_each(|own| mask.format(own, &mut written));
    String::from_utf8(written).unwrap();
}
