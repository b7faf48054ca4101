//! Finds records and separators from bit masks, where quotes simply alternate.

use super::chunk::{Found, Record};
use super::{Dialect, simd};

/// The separators of a chunk that are outside quotes, as one bit for each byte.
pub struct Bitmap {
    separators: Vec<u64>,
    pub opening_quotes: Vec<u32>,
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
    let mut separators = Vec::with_capacity(text.len().div_ceil(64));
    let mut records = Vec::with_capacity(text.len() / 64);
    let (mut opening_quotes, mut doubled_quotes, mut has_text_after_quote) = (Vec::new(), 0, false);
    let (mut start, mut start_line, mut lines) = (0, 0, 0);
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
        if stray != 0 || (!dialect.quoted_breaks && breaks & inside != 0) {
            return false;
        }
        doubled_quotes |= opening & after_quote;
        let stray_text = after_quote & !(inside | boundaries | quotes);
        has_text_after_quote |= stray_text != 0
            && separators.len() * 64 + (stray_text.trailing_zeros() as usize) < text.len();
        let mut unlisted = opening;
        while unlisted != 0 {
            opening_quotes.push(separators.len() as u32 * 64 + unlisted.trailing_zeros());
            unlisted &= unlisted - 1;
        }

        let mut ends = breaks & !inside;
        while ends != 0 {
            let end = separators.len() * 64 + ends.trailing_zeros() as usize;
            records.push(Record { start: start as u32, end: end as u32, line: start_line });
            start = end + 1 + usize::from(text.get(end..end + 2) == Some(b"\r\n"));
            start_line = lines + (breaks & (ends ^ (ends - 1))).count_ones();
            ends &= ends - 1;
        }
        separators.push(marks & !inside);
        lines += breaks.count_ones();
        was_inside = 0_u64.wrapping_sub(inside >> 63);
        (was_boundary, was_quote, was_return) = (boundaries >> 63, quotes >> 63, returns >> 63);
        true
    });
    let has_doubled_quotes = doubled_quotes != 0;
    let bitmap = Bitmap { separators, opening_quotes, has_doubled_quotes, has_text_after_quote };
    let is_whole = |record: &Record| {
        record.is_empty() || bitmap.count_within(record) + 1 >= dialect.min_fields
    };
    let is_usable = is_regular && (dialect.min_fields <= 1 || records.iter().all(is_whole));
    is_usable.then_some(Found { records, length: start, lines: start_line, bitmap: Some(bitmap) })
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
        simd::with_bit_instructions(
            #[inline(always)]
            || self.list_offsets(),
        )
    }

    #[inline(always)]
    fn list_offsets(&self) -> Vec<u32> {
        const GROUP: usize = 8;
        let count: usize = self.separators.iter().map(|mask| mask.count_ones() as usize).sum();
        let mut offsets = vec![0; count + GROUP];
        let mut filled = 0;
        for (block, &mask) in self.separators.iter().enumerate() {
            let (base, end) = (block as u32 * 64, filled + mask.count_ones() as usize);
            let mut mask = mask;
            // Writing too many, which the next block overwrites, saves a mispredicted branch.
            let mut write = |slots: &mut [u32]| {
                for slot in slots {
                    *slot = base + mask.trailing_zeros();
                    mask &= mask.wrapping_sub(1);
                }
            };
            write(&mut offsets[filled..filled + GROUP]);
            filled += GROUP;
            while filled < end {
                write(&mut offsets[filled..filled + GROUP]);
                filled += GROUP;
            }
            filled = end;
        }
        offsets.truncate(count);
        offsets
    }
}
