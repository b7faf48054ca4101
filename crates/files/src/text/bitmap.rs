//! Finds records and separators from bit masks, where quotes simply alternate.

use super::chunk::{Found, Record};
use super::simd::{GROUP, Group};
use super::{Dialect, scan, simd};

/// The separators of a chunk that are outside quotes, as one bit for each byte.
pub struct Bitmap {
    separators: Vec<u64>,
    opening_quotes: Vec<u64>,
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
    let mut marker = Marker { any_separator, any_quote, ..Marker::default() };
    for masks in [&mut marker.separators, &mut marker.opening_quotes, &mut marker.ends] {
        masks.reserve_exact(blocks.next_multiple_of(GROUP));
    }
    let is_regular = simd::for_each_group(
        text,
        [separator, quote, b'\n', b'\r'],
        #[inline(always)]
        |group| marker.mark(group),
    );
    let Marker {
        separators, opening_quotes, ends, quoted_breaks, doubled_quotes, stray_text, ..
    } = marker;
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
    let (has_doubled_quotes, has_text_after_quote) = (doubled_quotes != 0, stray_text != 0);
    let bitmap = Bitmap { separators, opening_quotes, has_doubled_quotes, has_text_after_quote };
    let is_whole = |record: &Record| {
        record.is_empty() || bitmap.count_within(record) + 1 >= dialect.min_fields
    };
    let is_usable = dialect.min_fields <= 1 || records.iter().all(is_whole);
    is_usable.then_some(Found { records, length: start, lines: line, bitmap: Some(bitmap) })
}

#[derive(Default)]
struct Marker {
    any_separator: u64,
    any_quote: u64,
    /// All ones if the block before ended within quotes.
    was_inside: u64,
    separators: Vec<u64>,
    opening_quotes: Vec<u64>,
    ends: Vec<u64>,
    // Each of these is 0 unless there is such a thing.
    quoted_breaks: u64,
    doubled_quotes: u64,
    stray_text: u64,
}

impl Marker {
    /// Returns false if a quote opens within a field. Its loops are written to be vectorised.
    #[inline(always)]
    fn mark(&mut self, Group { masks: [marks, quotes, feeds, returns], valid }: &Group) -> bool {
        let Self { any_separator, any_quote, .. } = *self;
        let [mut insides, mut separators, mut openings, mut ends] = [[0; GROUP]; 4];
        for at in 0..GROUP {
            insides[at] = prefix_xor(quotes[at + 1] & any_quote);
        }
        for inside in &mut insides {
            *inside ^= self.was_inside;
            self.was_inside = 0_u64.wrapping_sub(*inside >> 63);
        }
        let [mut stray_quotes, mut stray_text, mut quoted_breaks, mut doubled_quotes] = [0; 4];
        for at in 0..GROUP {
            let after = |before: u64, own: u64| own << 1 | before >> 63;
            let boundaries = |at: usize| marks[at] & any_separator | feeds[at] | returns[at];
            let (inside, own_quotes) = (insides[at], quotes[at + 1] & any_quote);
            let after_quote = after(quotes[at] & any_quote, own_quotes);
            let breaks = returns[at + 1] | (feeds[at + 1] & !after(returns[at], returns[at + 1]));
            openings[at] = own_quotes & inside;
            separators[at] = marks[at + 1] & any_separator & !inside;
            ends[at] = breaks & !inside;
            stray_quotes |=
                openings[at] & !(after(boundaries(at), boundaries(at + 1)) | after_quote);
            stray_text |= after_quote & valid[at] & !(inside | boundaries(at + 1) | own_quotes);
            quoted_breaks |= breaks & inside;
            doubled_quotes |= openings[at] & after_quote;
        }
        self.separators.extend_from_slice(&separators);
        self.opening_quotes.extend_from_slice(&openings);
        self.ends.extend_from_slice(&ends);
        self.stray_text |= stray_text;
        self.quoted_breaks |= quoted_breaks;
        self.doubled_quotes |= doubled_quotes;
        stray_quotes == 0
    }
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
    let mut bits = bits;
    for step in 0..6 {
        bits ^= bits << (1 << step);
    }
    bits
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

    pub fn has_quotes(&self) -> bool {
        self.opening_quotes.iter().any(|mask| *mask != 0)
    }

    /// The offset of each, unless there are more than `most`.
    pub fn opening_quotes(&self, most: usize) -> Option<Vec<u32>> {
        (simd::count_bits(&self.opening_quotes) <= most)
            .then(|| simd::set_bits(&self.opening_quotes))
    }
}
