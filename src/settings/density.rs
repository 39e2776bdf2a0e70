//! The occupied share of a lattice, and the counts that follow from it.

use crate::world::Pattern;

/// A share of the cells, held as a fraction, so that 57/100 of 100 cells is 57 and never 56.
#[derive(Debug, Clone, Copy, PartialEq, Eq, derive_more::Display)]
#[display("{numerator}/{denominator}")]
pub struct Density {
    pub(super) numerator: u128,
    pub(super) denominator: u128,
}

impl Density {
    /// The share `numerator / denominator`. A simulation refuses a share that is not from 0 to 1.
    pub const fn new(numerator: u64, denominator: u64) -> Self {
        Self { numerator: numerator as u128, denominator: denominator as u128 }
    }

    /// Divides the occupied cells equally among the `species`, rounding down. For a pattern or a
    /// full world the total matters more, so it is kept and the counts may differ by one.
    pub(super) fn counts(self, sites: usize, species: usize, pattern: Pattern) -> Vec<u64> {
        let total = (self.numerator * sites as u128 / self.denominator) as u64;
        let is_full = self.numerator == self.denominator;
        let keeps_total = is_full || pattern != Pattern::Random;
        let share = |n| (total + if keeps_total { n } else { 0 }) / species as u64;
        (0..species as u64).map(share).collect()
    }
}
