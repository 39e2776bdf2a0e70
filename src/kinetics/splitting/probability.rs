//! Bit-wise Bernoulli comparison: acting with a probability, for the fewest random bits.

use crate::simd::Vector;

/// A probability, as its binary digits after the point. A pair draws only as many random digits as
/// it takes to tell which number is lower, so a power of two is cheapest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Probability(u64);

impl Probability {
    /// The number of digits that are kept.
    const DIGITS: usize = 63;

    pub fn new(probability: f64) -> Self {
        debug_assert!((0.0..1.0).contains(&probability));
        Self(((probability * (1u64 << Self::DIGITS) as f64) as u64) << 1)
    }

    /// The number of digits up to the last 1.
    #[inline(always)]
    pub fn digits(self) -> usize {
        (u64::BITS - self.0.trailing_zeros()) as usize
    }

    /// A word filled with the digit at this `place`, where place 0 is worth 1/2.
    #[inline(always)]
    pub fn digit(self, place: usize) -> u64 {
        (self.0 << place >> 63).wrapping_neg()
    }

    /// Whether the probability exceeds the number that has these binary `digits`.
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
    /// The pairs whose number is known to be below the probability.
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
