//! Names a row among many batches by one integer, which grows in row order.

/// An address is the index of a batch, followed by the index of a row in it.
#[derive(Clone, Copy)]
pub struct Addresses {
    batch_bits: u32,
    row_bits: u32,
}

impl Addresses {
    pub fn of(lengths: &[usize]) -> Self {
        let bits_below = |count: usize| bits_for(count.saturating_sub(1) as u64);
        let longest = lengths.iter().copied().max().unwrap_or(0);
        Self { batch_bits: bits_below(lengths.len()), row_bits: bits_below(longest).max(1) }
    }

    pub fn bits(self) -> u32 {
        self.batch_bits + self.row_bits
    }

    pub fn first_in(self, batch: usize) -> u64 {
        (batch as u64) << self.row_bits
    }

    /// The batch and the row. Bits above the address are ignored.
    #[inline]
    pub fn locate(self, item: u64) -> (usize, usize) {
        let batch = (item >> self.row_bits) & low_bits(self.batch_bits);
        (batch as usize, (item & low_bits(self.row_bits)) as usize)
    }
}

pub fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}

#[inline]
pub fn low_bits(count: u32) -> u64 {
    u64::MAX.unbounded_shr(u64::BITS - count)
}
