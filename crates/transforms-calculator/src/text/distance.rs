//! How alike two texts are. Like Java, these count UTF-16 units.

use penstock_hop_values::text::{lower_char, utf16_len};

pub fn utf16(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

/// [`utf16`] of the text with each character in lower case.
pub fn lower_utf16(text: &str) -> Vec<u16> {
    utf16(&text.chars().map(lower_char).collect::<String>())
}

pub fn levenshtein(a: &[u16], b: &[u16]) -> usize {
    strsim::generic_levenshtein(&Units(a), &Units(b))
}

/// `strsim` wants a sized collection that it can walk by reference.
struct Units<'a>(&'a [u16]);

impl<'a> IntoIterator for &Units<'a> {
    type Item = &'a u16;
    type IntoIter = std::slice::Iter<'a, u16>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

/// The distance needs a table with a cell for each pair of units.
pub fn check_damerau_length(text: &str) -> Result<(), String> {
    const MAX_UNITS: usize = 5000;
    match utf16_len(text) {
        ..=MAX_UNITS => Ok(()),
        _ => Err(format!("a Damerau-Levenshtein distance takes at most {MAX_UNITS} characters")),
    }
}

pub fn damerau_levenshtein(a: &[u16], b: &[u16]) -> usize {
    strsim::generic_damerau_levenshtein(a, b)
}

/// The Calculator's Jaro similarity.
pub fn jaro(a: &[u16], b: &[u16]) -> f64 {
    let (short, long) = if a.len() > b.len() { (b, a) } else { (a, b) };
    let reach = (long.len() / 2).saturating_sub(1);
    let (in_short, taken) = common_units(short, long, reach, reach + 1);
    let in_long: Vec<u16> =
        long.iter().zip(taken).filter(|(_, taken)| *taken).map(|(unit, _)| *unit).collect();
    jaro_of(a, b, &in_short, &in_long)
}

/// The Calculator's Jaro-Winkler similarity, in which a common start of any length counts.
pub fn jaro_winkler(a: &[u16], b: &[u16]) -> f64 {
    let jaro = jaro(a, b);
    let weight = (1.0 / a.len().max(b.len()) as f64).min(0.1);
    if jaro < 0.7 { jaro } else { jaro + weight * common_start(a, b) as f64 * (1.0 - jaro) }
}

/// Fuzzy Match's Jaro similarity. It follows the SecondString library, whose window depends on the
/// shorter text, and which gives 0 unless both texts have as many units in the other.
pub fn second_string_jaro(a: &[u16], b: &[u16]) -> f64 {
    let reach = a.len().min(b.len()) / 2 + 1;
    jaro_of(a, b, &common_units(a, b, reach, reach).0, &common_units(b, a, reach, reach).0)
}

pub fn second_string_jaro_winkler(a: &[u16], b: &[u16]) -> f64 {
    let jaro = second_string_jaro(a, b);
    jaro + common_start(a, b).min(4) as f64 * 0.1 * (1.0 - jaro)
}

/// The units of `a` that `b` has at about the same place, and which units of `b` those are.
fn common_units(a: &[u16], b: &[u16], before: usize, after: usize) -> (Vec<u16>, Vec<bool>) {
    let mut taken = vec![false; b.len()];
    let mut common = Vec::new();
    for (place, unit) in a.iter().enumerate() {
        let mut window =
            b.iter().zip(&mut taken).take(place + after).skip(place.saturating_sub(before));
        if let Some((_, taken)) = window.find(|(other, taken)| !**taken && *other == unit) {
            *taken = true;
            common.push(*unit);
        }
    }
    (common, taken)
}

fn jaro_of(a: &[u16], b: &[u16], common: &[u16], other_order: &[u16]) -> f64 {
    if common.is_empty() || common.len() != other_order.len() {
        return 0.0;
    }
    let swaps = common.iter().zip(other_order).filter(|(one, other)| one != other).count() / 2;
    let count = common.len() as f64;
    (count / a.len() as f64 + count / b.len() as f64 + (count - swaps as f64) / count) / 3.0
}

fn common_start(a: &[u16], b: &[u16]) -> usize {
    a.iter().zip(b).take_while(|(one, other)| one == other).count()
}

/// The share of pairs of neighbouring letters, within words, that both texts have.
pub fn letter_pair_similarity(a: &[u16], b: &[u16]) -> f64 {
    fn pairs(text: &[u16]) -> Vec<&[u16]> {
        text.split(|unit| matches!(unit, 0x09..=0x0D | 0x20))
            .flat_map(|word| word.windows(2))
            .collect()
    }
    if a.is_empty() && b.is_empty() {
        return 1.0;
    }
    let (ours, mut theirs) = (pairs(a), pairs(b));
    let all = ours.len() + theirs.len();
    let take =
        |pair| theirs.iter().position(|other| *other == pair).map(|at| theirs.swap_remove(at));
    2.0 * ours.into_iter().filter_map(take).count() as f64 / all as f64
}
