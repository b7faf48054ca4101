//! The linear congruential generator that `java.util.Random` specifies.

#[derive(Clone)]
pub struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;
    const STATE_BITS: u32 = 48;

    pub fn new(seed: i64) -> Self {
        Self(seed as u64 ^ Self::MULTIPLIER)
    }

    /// With 32 bits the result has a sign.
    pub fn next_bits(&mut self, bits: u32) -> i64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) % (1 << Self::STATE_BITS);
        ((self.0 >> (Self::STATE_BITS - bits)) as i32).into()
    }

    pub fn next_long(&mut self) -> i64 {
        (self.next_bits(32) << 32).wrapping_add(self.next_bits(32))
    }

    pub fn next_double(&mut self) -> f64 {
        ((self.next_bits(26) << 27) + self.next_bits(27)) as f64 / (1_u64 << 53) as f64
    }
}
