//! The scalar fallback: one `u64` as a vector, for any processor.

use super::Vector;

#[inline(always)]
fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

#[inline(always)]
fn high_half(word: u64) -> u32 {
    (word >> 32) as u32
}

impl Vector for u64 {
    const LANES: usize = 1;

    #[inline(always)]
    fn splat(word: u64) -> Self {
        word
    }

    #[inline(always)]
    fn load(words: &[u64]) -> Self {
        words[0]
    }

    #[inline(always)]
    fn store(self, words: &mut [u64]) {
        words[0] = self;
    }

    #[inline(always)]
    fn shift_left(self, bits: i32) -> Self {
        self << bits
    }

    #[inline(always)]
    fn shift_right(self, bits: i32) -> Self {
        self >> bits
    }

    #[inline(always)]
    fn shift_each_left(self, bits: Self) -> Self {
        self.unbounded_shl(bits as u32)
    }

    #[inline(always)]
    fn shift_each_right(self, bits: Self) -> Self {
        self.unbounded_shr(bits as u32)
    }

    #[inline(always)]
    fn exceeds(self, other: Self) -> Self {
        u64::from(self > other).wrapping_neg()
    }

    #[inline(always)]
    fn any(self) -> bool {
        self != 0
    }

    #[inline(always)]
    fn nonzero_lanes(self) -> u64 {
        (self != 0).into()
    }

    #[inline(always)]
    fn multiply_low(self, other: Self) -> Self {
        u64::from(self as u32) * u64::from(other as u32)
    }

    #[inline(always)]
    fn swap_halves(self) -> Self {
        self.rotate_left(32)
    }

    #[inline(always)]
    fn look_up_bytes(self, table: &[u8; 16]) -> Self {
        let entry = |place: u8| table.get(usize::from(place)).copied().unwrap_or(0);
        Self::from_le_bytes(self.to_le_bytes().map(entry))
    }

    #[inline(always)]
    fn add_halves(self, other: Self) -> Self {
        let low = (self as u32).wrapping_add(other as u32);
        join(low, high_half(self).wrapping_add(high_half(other)))
    }
}
