//! Java's `Collator` with its default rules, which English and German use.

use std::sync::LazyLock;

use foldhash::HashMap;
use penstock_core::{Error, Result};
use penstock_masks::Locale;

use crate::text::utf16_rank;

/// An element is a primary weight of 16 bits, then a secondary and a tertiary one of 8 bits each.
static ELEMENTS: LazyLock<HashMap<char, Vec<u32>>> = LazyLock::new(|| {
    let entry = |line: &str| {
        let mut numbers = line.split('\t').map(|number| u32::from_str_radix(number, 16).ok());
        Some((char::from_u32(numbers.next()??)?, numbers.flatten().collect()))
    };
    include_str!("../../data/collation.tsv").lines().filter_map(entry).collect()
});

/// Precedes each UTF-16 unit of a character that the rules do not name.
const UNMAPPED: u32 = 0x7FFF_0000;

/// The languages for which Java amends the default rules.
const TAILORED: [&str; 37] = [
    "ar", "be", "bg", "ca", "cs", "da", "el", "es", "et", "fi", "fr", "he", "hi", "hr", "hu", "is",
    "ja", "ko", "lt", "lv", "mk", "nb", "nn", "no", "pl", "ro", "ru", "sk", "sl", "sq", "sr", "sv",
    "th", "tr", "uk", "vi", "zh",
];

pub(super) fn check_locale(locale: Locale) -> Result<()> {
    if !TAILORED.contains(&locale.language()) {
        return Ok(());
    }
    let message = format!("the collator of the locale {} is not implemented", locale.id());
    Err(Error::unsupported(message).hint("-s user.language=en sorts by the default rules"))
}

/// Appends bytes that compare as the collator does at `strength`.
pub(super) fn write_key(text: &str, strength: u8, key: &mut Vec<u8>) {
    each_element(text, |[high, low, ..]| {
        if [high, low] != [0, 0] {
            key.extend([high, low]);
        }
    });
    key.extend([0, 0]);
    for level in 1..=usize::from(strength.min(2)) {
        each_element(text, |weights| key.push(weights[level + 1].saturating_add(1)));
        key.push(0);
    }
    if strength >= 3 {
        key.extend(text.bytes().map(utf16_rank));
    }
}

fn each_element(text: &str, mut visit: impl FnMut([u8; 4])) {
    for c in text.chars() {
        if let Some(elements) = ELEMENTS.get(&c) {
            elements
                .iter()
                .filter(|&&element| element != 0)
                .for_each(|element| visit(element.to_be_bytes()));
        } else {
            visit(UNMAPPED.to_be_bytes());
            c.encode_utf16(&mut [0; 2])
                .iter()
                .for_each(|&unit| visit((u32::from(unit) << 16).to_be_bytes()));
        }
    }
}
