//! Decimal digits: reading one, writing several, and those of a double.

/// The powers of ten that a double holds exactly.
pub(crate) const EXACT_POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

/// Every integer up to this one is a double.
pub(crate) const MAX_EXACT_INTEGER: u64 = 1 << 53;

/// The top bit of each byte of a word.
pub(crate) const TOP_BITS: u64 = 0x8080_8080_8080_8080;
const ZERO_DIGITS: u64 = u64::from_le_bytes([b'0'; 8]);

/// A text of one to eight bytes in one word, behind as many zeros as it takes. Working on the whole
/// word avoids a loop, whose end the processor cannot predict.
#[derive(Clone, Copy)]
pub(crate) struct Word(u64);

impl Word {
    #[inline(always)]
    pub fn of(text: &[u8]) -> Option<Self> {
        let len = text.len();
        let bytes = match (text.first_chunk(), text.last_chunk()) {
            _ if !(1..=8).contains(&len) => return None,
            (Some(&first), Some(&last)) => {
                let [first, last] = [first, last].map(|half| u64::from(u32::from_le_bytes(half)));
                first | last << (8 * (len - 4))
            }
            _ => [0, len / 2, len - 1]
                .iter()
                .fold(0, |word, &at| word | u64::from(text[at]) << (8 * at)),
        };
        Some(Self((bytes << (64 - 8 * len)) | ((ZERO_DIGITS >> 8) >> (8 * len - 8))))
    }

    /// Quicker than [`Word::of`], where eight bytes can be loaded.
    #[inline(always)]
    pub fn loaded(text: crate::Spelling) -> Option<Self> {
        let (bytes, len) = (u64::from_le_bytes(*text.window()?), text.len());
        (1..=8)
            .contains(&len)
            .then(|| Self((bytes << (64 - 8 * len)) | ((ZERO_DIGITS >> 8) >> (8 * len - 8))))
    }

    #[inline(always)]
    pub fn is_digits(self) -> bool {
        self.strays() == 0
    }

    /// The top bit is set in the first byte that is no digit, and in none before it.
    #[inline(always)]
    fn strays(self) -> u64 {
        let values = self.0 ^ ZERO_DIGITS;
        (values.wrapping_add(u64::from_le_bytes([0x7F - 9; 8])) | values) & TOP_BITS
    }

    /// The number that it spells, if all its bytes are digits.
    #[inline(always)]
    pub fn value(self) -> Option<u64> {
        let pairs = (self.0 & 0x0F0F_0F0F_0F0F_0F0F).wrapping_mul(10 << 8 | 1) >> 8;
        let fours = (pairs & 0x00FF_00FF_00FF_00FF).wrapping_mul(100 << 16 | 1) >> 16;
        let all = (fours & 0x0000_FFFF_0000_FFFF).wrapping_mul(10_000 << 32 | 1) >> 32;
        (self.strays() == 0).then_some(all)
    }

    /// If its first byte that is no digit is `point`: the word without it, and how many follow it.
    #[inline(always)]
    pub fn without_point(self, point: u8) -> Option<(Self, usize)> {
        let at = self.strays().trailing_zeros() & !7;
        if self.0.checked_shr(at)? as u8 != point {
            return None;
        }
        let before = (1 << at) - 1;
        let closed = (self.0 & (!before << 8)) | ((self.0 & before) << 8) | u64::from(b'0');
        Some((Self(closed), 7 - at as usize / 8))
    }
}

/// The zeros of the other scripts whose digits Java reads.
const ZEROS: [u32; 36] = [
    0x660, 0x6F0, 0x7C0, 0x966, 0x9E6, 0xA66, 0xAE6, 0xB66, 0xBE6, 0xC66, 0xCE6, 0xD66, 0xDE6,
    0xE50, 0xED0, 0xF20, 0x1040, 0x1090, 0x17E0, 0x1810, 0x1946, 0x19D0, 0x1A80, 0x1A90, 0x1B50,
    0x1BB0, 0x1C40, 0x1C50, 0xA620, 0xA8D0, 0xA900, 0xA9D0, 0xA9F0, 0xAA50, 0xABF0, 0xFF10,
];

/// `Character.digit(c, 10)`.
#[inline]
pub(crate) fn digit_value(c: char) -> Option<u8> {
    let from = |zero: u32| {
        u32::from(c).checked_sub(zero).filter(|value| *value < 10).map(|value| value as u8)
    };
    if c.is_ascii() { from(u32::from(b'0')) } else { ZEROS.into_iter().find_map(from) }
}

#[inline]
pub(crate) fn push_zeros(count: usize, out: &mut Vec<u8>) {
    out.resize(out.len() + count, b'0');
}

#[inline]
pub(crate) fn push_char(c: char, out: &mut Vec<u8>) {
    out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
}

/// Writes `value` with zeros in front up to `width` digits.
#[inline]
pub(crate) fn push_padded(value: u64, width: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let text = buffer.format(value);
    push_zeros(width.saturating_sub(text.len()), out);
    out.extend_from_slice(text.as_bytes());
}

/// Numbers below this are written by [`push_short`].
pub(crate) const SHORT_LIMIT: u64 = 100_000_000;

/// Like [`push_padded`] for up to eight digits, which are all worked out at once.
#[inline(always)]
pub(crate) fn push_short(value: u64, width: usize, out: &mut Vec<u8>) {
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let high = ((fours * 10_486) >> 20) & 0x7F_0000_007F;
    let pairs = high | (fours - high * 100) << 16;
    let high = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    let digits = high | (pairs - high * 10) << 8;
    let dropped = (digits.trailing_zeros() / 8).min(8 - width as u32);
    let end = out.len() + 8 - dropped as usize;
    out.extend_from_slice(&(digits | ZERO_DIGITS).unbounded_shr(8 * dropped).to_le_bytes());
    out.truncate(end);
}

pub(crate) fn without_trailing_zeros(mut digits: &[u8]) -> &[u8] {
    while let [rest @ .., b'0'] = digits {
        digits = rest;
    }
    digits
}

/// The significant digits of a floating-point magnitude: `0.DIGITS` times ten to the power of
/// `point`. Zero has no digits.
pub(crate) struct FloatDigits {
    buffer: [u8; 24],
    len: usize,
    pub point: i32,
}

impl FloatDigits {
    /// The fewest digits that identify a finite value.
    pub fn shortest(value: impl ryu::Float) -> Self {
        Self::from_text(ryu::Buffer::new().format_finite(value))
    }

    /// Reads a number as Rust prints it, such as `-12.5` or `1.5e-7`.
    pub fn from_text(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let mut digits = Self { buffer: [0; 24], len: 0, point: exponent.parse().unwrap_or(0) };
        let mut in_fraction = false;
        for byte in mantissa.bytes() {
            match byte {
                b'-' => {}
                b'.' => in_fraction = true,
                b'0' if digits.len == 0 => digits.point -= i32::from(in_fraction),
                _ => {
                    digits.point += i32::from(!in_fraction);
                    if let Some(slot) = digits.buffer.get_mut(digits.len) {
                        *slot = byte;
                        digits.len += 1;
                    }
                }
            }
        }
        digits.len = without_trailing_zeros(digits.as_slice()).len();
        if digits.len == 0 {
            digits.point = 0;
        }
        digits
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    pub fn as_mut_slice(&mut self) -> &mut [u8] {
        &mut self.buffer[..self.len]
    }
}
