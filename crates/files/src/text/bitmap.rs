//! Finds records and separators from bit masks, where quotes simply alternate.

use super::chunk::{Found, Record};
use super::{Dialect, scan, simd};

/// The separators of a chunk that are outside quotes, as one bit for each byte.
pub struct Bitmap {
    separators: Vec<u64>,
    opening_quotes: Vec<u64>,
    /// Of those that open.
    pub quote_count: usize,
    pub has_doubled_quotes: bool,
    pub has_text_after_quote: bool,
}

/// Finds the records that a line end completes, or gives up if `text` needs the exact scanner.
pub fn find_records(text: &[u8], dialect: &Dialect) -> Option<Found> {
    let (separator, any_separator) = needle(&dialect.separator)?;
    let (quote, any_quote) = needle(&dialect.quote)?;
    if dialect.escape.bytes().next().is_some_and(|first| memchr::memchr(first, text).is_some()) {
        return None;
    }
    let blocks = text.len().div_ceil(64);
    let [mut separators, mut opening_quotes, mut ends] =
        [(); 3].map(|()| Vec::with_capacity(blocks));
    let (mut doubled_quotes, mut quoted_breaks, mut quote_count) = (0, 0, 0);
    let mut has_text_after_quote = false;
    // What the last byte of the block before was.
    let (mut was_inside, mut was_boundary, mut was_quote, mut was_return) = (0, 1, 0, 0);
    let needles = [separator, quote, b'\n', b'\r'];
    let is_regular = simd::for_each_block(text, needles, |[marks, quotes, feeds, returns]| {
        let (marks, quotes) = (marks & any_separator, quotes & any_quote);
        let breaks = returns | (feeds & !(returns << 1 | was_return));
        let inside = prefix_xor(quotes) ^ was_inside;
        let boundaries = marks | feeds | returns;
        let after_quote = quotes << 1 | was_quote;
        let opening = quotes & inside;
        let stray = opening & !(boundaries << 1 | was_boundary | after_quote);
        if stray != 0 {
            return false;
        }
        quoted_breaks |= breaks & inside;
        doubled_quotes |= opening & after_quote;
        let stray_text = after_quote & !(inside | boundaries | quotes);
        has_text_after_quote |= stray_text != 0
            && separators.len() * 64 + (stray_text.trailing_zeros() as usize) < text.len();
        // The masks are only stored here, as a loop over their bits would be mispredicted.
        separators.push(marks & !inside);
        opening_quotes.push(opening);
        ends.push(breaks & !inside);
        quote_count += opening.count_ones() as usize;
        was_inside = 0_u64.wrapping_sub(inside >> 63);
        (was_boundary, was_quote, was_return) = (boundaries >> 63, quotes >> 63, returns >> 63);
        true
    });
    if !is_regular || (quoted_breaks != 0 && !dialect.quoted_breaks) {
        return None;
    }
    let (mut start, mut line) = (0, 0);
    let records = Vec::from_iter(simd::set_bits(&ends).into_iter().map(|end| {
        let record = Record { start: start as u32, end, line };
        let end = end as usize;
        line += 1 + if quoted_breaks == 0 { 0 } else { scan::count_breaks(&text[start..end]) };
        start = end + 1 + usize::from(text.get(end..end + 2) == Some(b"\r\n"));
        record
    }));
    let has_doubled_quotes = doubled_quotes != 0;
    let bitmap = Bitmap {
        separators,
        opening_quotes,
        quote_count,
        has_doubled_quotes,
        has_text_after_quote,
    };
    let is_whole = |record: &Record| {
        record.is_empty() || bitmap.count_within(record) + 1 >= dialect.min_fields
    };
    let is_usable = dialect.min_fields <= 1 || records.iter().all(is_whole);
    is_usable.then_some(Found { records, length: start, lines: line, bitmap: Some(bitmap) })
}

/// The byte to look for, and a mask that clears the matches if there is nothing to look for.
fn needle(text: &str) -> Option<(u8, u64)> {
    match text.as_bytes() {
        [] => Some((0, 0)),
        &[byte] => Some((byte, u64::MAX)),
        _ => None,
    }
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn prefix_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ (bits << shift))
}

impl Bitmap {
    fn count_within(&self, record: &Record) -> usize {
        let (start, end) = (record.start as usize, record.end as usize);
        let below = |at: usize| (self.separators[at / 64] & ((1 << (at % 64)) - 1)).count_ones();
        let whole: u32 = self.separators[start / 64..end / 64].iter().map(|m| m.count_ones()).sum();
        (whole + below(end) - below(start)) as usize
    }

    /// The offset of each separator.
    pub fn offsets(&self) -> Vec<u32> {
        simd::set_bits(&self.separators)
    }

    pub fn opening_quotes(&self) -> Vec<u32> {
        simd::set_bits(&self.opening_quotes)
    }
}
