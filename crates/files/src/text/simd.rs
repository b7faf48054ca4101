//! Finds the bytes that structure delimited text, 64 at a time.

/// Bit `n` of a mask stands for byte `n` of a block.
type Masks = [u64; 4];

/// How many blocks are handled together.
pub const GROUP: usize = 64;

pub struct Group {
    /// For each needle: the mask of the block before the group, and then those of its own.
    pub masks: [[u64; GROUP + 1]; 4],
    /// Which bytes there are, as the text may end within the group.
    pub valid: [u64; GROUP],
}

/// Calls `visit` with the masks of `needles` for each group of `text`, until it returns false. The
/// text counts as coming after the third needle. Returns whether every group was visited.
pub fn for_each_group(text: &[u8], needles: [u8; 4], visit: impl FnMut(&Group) -> bool) -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        if x86::is_recent() {
            // SAFETY: the processor has the features that the function is compiled for.
            return unsafe { x86::with_avx2(text, needles, visit) };
        }
    }
    walk(text, |block| portable_masks(block, needles), visit)
}

/// The places of the bits that are set in each byte.
static BITS_OF_BYTE: [[u32; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut rest, mut slot) = (byte, 0);
        while rest != 0 {
            table[byte][slot] = usize::trailing_zeros(rest);
            (rest, slot) = (rest & (rest - 1), slot + 1);
        }
        byte += 1;
    }
    table
};

pub fn count_bits(masks: &[u64]) -> usize {
    with_recent_instructions(
        #[inline(always)]
        || masks.iter().map(|mask| mask.count_ones() as usize).sum(),
    )
}

/// The place of each bit that is set. It writes too many, which the next step overwrites, and so
/// needs no branch that depends on the bits.
pub fn set_bits(masks: &[u64]) -> Vec<u32> {
    const SLACK: usize = 72;
    with_recent_instructions(
        #[inline(always)]
        || {
            let count = count_bits(masks);
            let (mut places, mut filled) = (vec![0; count + SLACK], 0);
            let is_sparse = count < masks.len() / 2 * 3;
            for (&mask, base) in masks.iter().zip((0_u32..).step_by(64)) {
                let Some(slots) = places[filled..].first_chunk_mut::<SLACK>() else { break };
                if is_sparse && mask.count_ones() <= 2 {
                    let mut rest = mask;
                    for slot in &mut slots[..2] {
                        *slot = base + rest.trailing_zeros();
                        rest &= rest.wrapping_sub(1);
                    }
                } else {
                    let (mut bases, mut before) = ([base; 8], 0);
                    for byte in mask.to_le_bytes() {
                        let (bits, at) = (&BITS_OF_BYTE[usize::from(byte)], before % 64);
                        slots[at..at + 8].copy_from_slice(&std::array::from_fn::<_, 8, _>(
                            |lane| bases[lane] + bits[lane],
                        ));
                        bases = bases.map(|own| own + 8);
                        before += byte.count_ones() as usize;
                    }
                }
                filled += mask.count_ones() as usize;
            }
            places.truncate(count);
            places
        },
    )
}

/// Compiles `work`, if it is inlined, with wide vectors and the instructions that count bits too.
fn with_recent_instructions<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        if x86::is_recent() {
            // SAFETY: the processor has the features that the function is compiled for.
            return unsafe { x86::call(work) };
        }
    }
    work()
}

#[inline(always)]
fn walk(
    text: &[u8],
    masks_of: impl Fn(&[u8; 64]) -> Masks,
    mut visit: impl FnMut(&Group) -> bool,
) -> bool {
    let (whole, rest) = text.as_chunks::<{ 64 * GROUP }>();
    let mut padded = [0; 64 * GROUP];
    padded[..rest.len()].copy_from_slice(rest);
    let mut group = Group { masks: [[0; GROUP + 1]; 4], valid: [u64::MAX; GROUP] };
    group.masks[2][GROUP] = 1 << 63;
    // One loop with one call, so that `visit` is compiled into it with the caller's features.
    for index in 0..text.len().div_ceil(64 * GROUP) {
        group.masks.iter_mut().for_each(|masks| masks[0] = masks[GROUP]);
        let blocks = whole.get(index).unwrap_or(&padded).as_chunks::<64>().0;
        for (at, block) in blocks.iter().enumerate() {
            let [a, b, c, d] = &mut group.masks;
            [a[at + 1], b[at + 1], c[at + 1], d[at + 1]] = masks_of(block);
        }
        for at in (0..GROUP).filter(|_| index == whole.len()) {
            let valid = !u64::MAX.unbounded_shl(rest.len().saturating_sub(64 * at) as u32);
            group.valid[at] = valid;
            group.masks.iter_mut().for_each(|masks| masks[at + 1] &= valid);
        }
        if !visit(&group) {
            return false;
        }
    }
    true
}

/// Compares eight bytes at a time within a word.
fn portable_masks(block: &[u8; 64], needles: [u8; 4]) -> Masks {
    const LOW_BITS: u64 = 0x7F7F_7F7F_7F7F_7F7F;
    const GATHER: u64 = 0x0102_0408_1020_4080;
    needles.map(|needle| {
        let pattern = u64::from_le_bytes([needle; 8]);
        block.as_chunks::<8>().0.iter().rev().fold(0, |mask, word| {
            let difference = u64::from_le_bytes(*word) ^ pattern;
            let equal = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
            (mask << 8) | ((equal >> 7).wrapping_mul(GATHER) >> 56)
        })
    })
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256i, _mm256_cmpeq_epi8, _mm256_movemask_epi8, _mm256_set1_epi8};

    use super::{Group, walk};

    pub fn is_recent() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt")
    }

    #[target_feature(enable = "avx2,bmi1,popcnt")]
    pub fn call<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[target_feature(enable = "avx2,bmi1,popcnt")]
    pub fn with_avx2(text: &[u8], needles: [u8; 4], visit: impl FnMut(&Group) -> bool) -> bool {
        let masks_of = |block: &[u8; 64]| {
            // SAFETY: both types are 64 bytes of plain data.
            let [low, high] = unsafe { std::mem::transmute::<[u8; 64], [__m256i; 2]>(*block) };
            let mask = |needle: u8| {
                let needle = _mm256_set1_epi8(needle as i8);
                let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, needle)) as u32;
                let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, needle)) as u32;
                u64::from(low) | u64::from(high) << 32
            };
            [mask(needles[0]), mask(needles[1]), mask(needles[2]), mask(needles[3])]
        };
        walk(text, masks_of, visit)
    }
}

#[test]
fn every_implementation_marks_the_same_bytes() {
    let text: Vec<u8> = (0..8192_u32).map(|index| (index * index / 7) as u8).collect();
    let needles = [0, b',', 0x80, 0xFF];
    let mut blocks = text.as_chunks::<64>().0.iter();
    for_each_group(&text, needles, |group| {
        for at in 1..=GROUP {
            let (block, masks) = (blocks.next().unwrap(), group.masks.map(|own| own[at]));
            let bits =
                |needle| (0..64).map(|bit| u64::from(block[bit] == needle) << bit).sum::<u64>();
            assert_eq!(masks, needles.map(bits));
            assert_eq!(masks, portable_masks(block, needles));
        }
        true
    });
    assert!(blocks.next().is_none());
}
