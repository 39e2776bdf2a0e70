//! The units that a vector of pairs or of runs has drawn, compared with thresholds.
//!
//! In plain form, a comparison goes through the binary digits from the lowest, and keeps the majority
//! of the result so far, the threshold's digit and the complement of the unit's. That is one instruction
//! a digit with ternary logic, and four without. There, each two digits of the units are first compared
//! with all their values, which leaves two instructions for two digits.

use crate::simd::Vector;

/// The most that a unit has.
const MOST_DIGITS: usize = 10;
const GROUPS: usize = MOST_DIGITS / 2;

/// Each binary digit in all the bits of a word, the lowest first.
pub fn spread<const N: usize>(number: u32) -> [u64; N] {
    std::array::from_fn(|place| u64::from(number >> place & 1).wrapping_neg())
}

/// A number of units.
#[derive(Clone)]
pub struct Threshold {
    digits: [u64; MOST_DIGITS],
    /// In base 4.
    groups: [Group; GROUPS],
}

#[derive(Clone, Copy)]
enum Group {
    Zero,
    One,
    Two,
    Three,
}

impl Threshold {
    pub fn new(units: u32) -> Self {
        let group = |n: usize| {
            [Group::Zero, Group::One, Group::Two, Group::Three][(units >> (2 * n) & 3) as usize]
        };
        Self { digits: spread(units), groups: std::array::from_fn(group) }
    }
}

pub struct Units<V> {
    /// The complements of the digits.
    zeros: [V; MOST_DIGITS],
    /// For each group of two digits, the pairs in which it is below 0, below 1, and so on.
    below: [[V; 5]; GROUPS],
}

impl<V: Vector> Units<V> {
    #[inline(always)]
    pub fn new() -> Self {
        let (none, all) = (V::splat(0), V::splat(!0));
        Self { zeros: [none; MOST_DIGITS], below: [[none, none, none, none, all]; GROUPS] }
    }

    /// Takes the complements of the lowest so many `DIGITS`, an even number.
    #[inline(always)]
    pub fn set<const DIGITS: usize>(&mut self, zeros: &[V]) {
        if V::HAS_TERNARY_LOGIC {
            self.zeros[..DIGITS].copy_from_slice(&zeros[..DIGITS]);
            return;
        }
        for group in 0..DIGITS / 2 {
            let (low, high, below) =
                (zeros[2 * group], zeros[2 * group + 1], &mut self.below[group]);
            (below[1], below[2], below[3]) = (high & low, high, high | low);
        }
    }

    /// The pairs whose unit is below a `threshold` in those digits, or equal to it and among the `ties`.
    #[inline(always)]
    pub fn below<const DIGITS: usize>(&self, threshold: &Threshold, ties: V) -> V {
        let mut lower = ties;
        if V::HAS_TERNARY_LOGIC {
            for (&zero, &digit) in self.zeros[..DIGITS].iter().zip(&threshold.digits) {
                lower = V::full_add(lower, zero, V::splat(digit)).1;
            }
            return lower;
        }
        for (below, &group) in self.below[..DIGITS / 2].iter().zip(&threshold.groups) {
            lower = below[group as usize] | (below[group as usize + 1] & lower);
        }
        lower
    }
}
