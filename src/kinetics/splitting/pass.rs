//! A pass of the parallel schedule: every cell is paired with one neighbour, and all pairs act at once.

use super::probability::Probability;
use crate::geometry::Lattice;
use crate::lattice::PAIR_SPAN;
use crate::simd::mix;

/// A class of bonds. It pairs every cell whose x (or y, if `dx` is 0) has this `parity` with its
/// neighbour at (`dx`, `dy`).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pairing {
    pub parity: usize,
    pub dx: usize,
    pub dy: isize,
}

impl Pairing {
    /// The directions are across, down, and then the two diagonals.
    pub fn new(direction: usize, parity: usize) -> Self {
        let (dx, dy) = [(1, 0), (0, 1), (1, 1), (1, -1)][direction];
        Self { parity, dx, dy }
    }

    /// The first cells of the pairs fill two sublattices. Returns which of the two has the cell
    /// (`x`, `y`).
    pub fn half(self, x: usize, y: usize) -> usize {
        if self.dx == 0 { x % 2 } else { y % 2 }
    }

    /// Whether the partner of the cell (`x`, `y`) would be behind a wall.
    pub fn leaves_unpaired(self, lattice: Lattice, x: usize, y: usize) -> bool {
        let sign = if [y, x][self.dx] % 2 == self.parity { 1 } else { -1 };
        lattice.neighbour(x, y, (sign * self.dx as isize, sign * self.dy)).is_none()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Pass {
    pub pairing: Pairing,
    /// The chance that a pair swaps its cells.
    pub swap: Probability,
    /// How long the pairs react, from 0 to [`MOST_TICKS`]. A whole cycle of reactions has two ticks.
    pub ticks: usize,
    /// The random words that make this pass's draws differ from all others: one for each
    /// [`Pairing::half`].
    pub salts: [u64; 2],
}

/// The longest pass is one that two cycles have in common.
pub const MOST_TICKS: usize = 4;

/// Where a pair, or a cell without a partner, finds its random bits.
#[derive(Clone, Copy)]
pub struct DrawAddress {
    /// The [`word_address`] of the first cell.
    pub address: u64,
    /// A pair's [`Pairing::half`]. For a cell without a partner, which of all four sublattices it
    /// is in.
    pub half: usize,
    /// The first cell's bit in its word.
    pub bit: usize,
}

impl DrawAddress {
    /// The draws of the lattice's cell (`x`, `y`) when it has no partner. `address` is its
    /// [`word_address`].
    pub fn unpaired(address: u64, x: usize, y: usize) -> Self {
        Self { address, half: 2 * (x % 2) + y % 2, bit: x / 2 % 64 }
    }
}

/// The input of the random generator for the word that holds the lattice's cell (`x`, `y`). It is
/// the same in all four sublattices, and on any rank.
pub fn word_address(x: usize, y: usize) -> u64 {
    mix::place(((x / PAIR_SPAN) as u64) << 32 | (y / 2) as u64)
}

/// Consecutive whole vectors of pairs, whose first cells are all in one sublattice.
pub struct Pairs<'a> {
    /// The number of planes of `first` and `second` that are in use.
    pub planes: usize,
    pub first: [&'a mut [u64]; 4],
    pub second: [&'a mut [u64]; 4],
    /// The mask of the bits that stand for a pair.
    pub paired: &'a [u64],
    /// The [`word_address`] of each word.
    pub addresses: &'a [u64],
    pub half: usize,
    pub classes: Option<HabitatPlanes<'a>>,
}

/// The habitat classes, from 0, of the cells of some [`Pairs`].
pub struct HabitatPlanes<'a> {
    /// The number of planes of each side that are in use.
    pub planes: usize,
    /// The planes of the first cells, and those of the second cells.
    pub sides: [[&'a [u64]; 4]; 2],
    /// Room for the result of [`HabitatPlanes::select`].
    pub mask: &'a mut [u64],
}

impl HabitatPlanes<'_> {
    /// The mask of the pairs in `among` whose two cells have these `classes`, or None if there is
    /// no such pair.
    #[inline(always)]
    pub fn select(&mut self, among: &[u64], classes: [u8; 2]) -> Option<&[u64]> {
        let mask = &mut self.mask[..among.len()];
        mask.copy_from_slice(among);
        for (side, class) in self.sides.iter().zip(classes) {
            for (n, plane) in side[..self.planes].iter().enumerate() {
                let (other, mut any) = (u64::from(class >> n & 1).wrapping_sub(1), 0);
                for (word, bits) in mask.iter_mut().zip(*plane) {
                    *word &= bits ^ other;
                    any |= *word;
                }
                if any == 0 {
                    return None;
                }
            }
        }
        Some(mask)
    }
}

impl Pairs<'_> {
    /// The `N` planes of the first cells and of the second.
    #[inline(always)]
    pub fn runs<const N: usize>(&mut self) -> [[&mut [u64]; N]; 2] {
        let mut runs: [[&mut [u64]; N]; 2] = [(); 2].map(|()| [(); N].map(|()| Default::default()));
        for (runs, planes) in runs.iter_mut().zip([&mut self.first, &mut self.second]) {
            for (run, plane) in runs.iter_mut().zip(planes) {
                // Cut to one length, so that a loop over them needs one bounds check.
                *run = &mut plane[..self.paired.len()];
            }
        }
        runs
    }
}
