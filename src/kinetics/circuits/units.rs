//! Bit-sliced comparison of random numbers with thresholds.
//!
//! Each slot of a vector draws a *unit*: a uniform number of up to 10 binary digits. Each digit is
//! a vector of its own. To find the slots whose unit is below a threshold:
//!
//! ```text
//! below = ties
//! for each digit, from the lowest:
//!     below = majority(below, the threshold's digit, not the unit's digit)
//! ```
//!
//! That is one instruction a digit with ternary logic, and four without. So without ternary logic,
//! each base-4 digit of the units is first compared with all four values. A threshold then takes
//! two instructions for two binary digits.

use crate::simd::Vector;

/// The most binary digits that a unit has.
const MOST_DIGITS: usize = 10;
const GROUPS: usize = MOST_DIGITS / 2;

/// Fills one word with each binary digit of `number`, the lowest digit first.
pub fn spread<const N: usize>(number: u32) -> [u64; N] {
    std::array::from_fn(|place| u64::from(number >> place & 1).wrapping_neg())
}

/// A number to compare units with.
#[derive(Clone)]
pub struct Threshold {
    /// The number in base 2, as [`spread`] gives it.
    digits: [u64; MOST_DIGITS],
    /// The number in base 4, the lowest digit first.
    groups: [Base4Digit; GROUPS],
}

#[derive(Clone, Copy)]
enum Base4Digit {
    Zero,
    One,
    Two,
    Three,
}

impl Threshold {
    pub fn new(units: u32) -> Self {
        let group = |n: usize| {
            [Base4Digit::Zero, Base4Digit::One, Base4Digit::Two, Base4Digit::Three]
                [(units >> (2 * n) & 3) as usize]
        };
        Self { digits: spread(units), groups: std::array::from_fn(group) }
    }
}

/// The units that the slots of one vector have drawn.
pub struct Units<V> {
    /// The complements of the binary digits. Only ternary logic uses them.
    zeros: [V; MOST_DIGITS],
    /// For each base-4 digit, the slots in which it is below 0, below 1, and so on up to 4.
    below: [[V; 5]; GROUPS],
}

impl<V: Vector> Units<V> {
    #[inline(always)]
    pub fn new() -> Self {
        let (none, all) = (V::splat(0), V::splat(!0));
        Self { zeros: [none; MOST_DIGITS], below: [[none, none, none, none, all]; GROUPS] }
    }

    /// Sets the lowest `DIGITS` binary digits from their complements. `DIGITS` is even.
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

    /// The slots whose unit is below the `threshold` in the lowest `DIGITS` digits, and the slots
    /// among the `ties` whose unit equals it.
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
