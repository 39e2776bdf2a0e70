//! The occupied share of a lattice, and the counts that it comes to.

use std::fmt;

use crate::geometry::Size;
use crate::world::Pattern;

/// A share of the cells, held as a fraction, so that 57/100 of 100 cells is 57 and never 56.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Density {
    pub(super) numerator: u128,
    pub(super) denominator: u128,
}

impl Density {
    /// A simulation refuses one that is not from 0 to 1.
    pub const fn new(numerator: u64, denominator: u64) -> Self {
        Self { numerator: numerator as u128, denominator: denominator as u128 }
    }

    /// Equal counts of so many `species`, rounded down. They may differ by one where the total
    /// matters more: for a pattern, and for a full world.
    pub(super) fn counts(self, size: Size, species: usize, pattern: Pattern) -> Vec<u64> {
        let total = (self.numerator * size.cells() as u128 / self.denominator) as u64;
        let is_full = self.numerator == self.denominator;
        let keeps_total = is_full || pattern != Pattern::Random;
        let share = |n| (total + if keeps_total { n } else { 0 }) / species as u64;
        (0..species as u64).map(share).collect()
    }
}

impl fmt::Display for Density {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.numerator, self.denominator)
    }
}
