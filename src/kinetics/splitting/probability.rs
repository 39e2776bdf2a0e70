//! Bit-wise Bernoulli comparison: acting with a probability, for the fewest random bits.

use crate::simd::Vector;

/// A probability, as the binary digits after the point. A pair compares as few random bits with it
/// as settle which is lower, so a power of two is cheapest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Probability(u64);

impl Probability {
    /// Digits that are kept.
    const DIGITS: usize = 63;

    pub fn new(probability: f64) -> Self {
        debug_assert!((0.0..1.0).contains(&probability));
        Self(((probability * (1u64 << Self::DIGITS) as f64) as u64) << 1)
    }

    /// Up to the last that is 1.
    #[inline(always)]
    pub fn digits(self) -> usize {
        (u64::BITS - self.0.trailing_zeros()) as usize
    }

    /// The digit in every bit of a word.
    #[inline(always)]
    pub fn digit(self, place: usize) -> u64 {
        (self.0 << place >> 63).wrapping_neg()
    }

    /// Whether the number with the given `digits` is lower.
    pub fn exceeds(self, digits: impl Fn(usize) -> bool) -> bool {
        let is_one = |place| self.digit(place) != 0;
        (0..self.digits()).find(|&place| digits(place) != is_one(place)).is_some_and(is_one)
    }
}

/// [`Probability::exceeds`] for a vector of pairs, one digit at a time.
#[derive(Clone, Copy)]
pub struct Comparison<V> {
    /// The pairs whose random digits have all equalled the probability's.
    pub undecided: V,
    pub below: V,
}

impl<V: Vector> Comparison<V> {
    #[inline(always)]
    pub fn among(pairs: V) -> Self {
        Self { undecided: pairs, below: V::splat(0) }
    }

    #[inline(always)]
    pub fn next_digit(&mut self, random: V, digit: V) {
        self.below = self.below | (self.undecided & digit & !random);
        self.undecided = self.undecided & !(digit ^ random);
    }
}
