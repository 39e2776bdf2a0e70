//! The parallel schedule: what all ranks and kernels share in one part of a round.
//!
//! The table is made of blocks of 4x4 cells, each of four quadrants. In a phase, every block plays
//! one cell of the same quadrant. Those cells are at least three apart, so their neighbourhoods are
//! disjoint and they can play at once. Each quadrant has a phase in each quarter of the round, and
//! every block draws an order of its own for the four cells, so no cell is early more often than late.

use super::draws::PhaseDraws;
use crate::lattice::{HALO, PERIOD, Sublattice};
use crate::random::{Purpose, Stream};

pub const PHASES: usize = 16;

/// How far one phase carries influence: from a gesture's one side to its other.
pub const REACH: usize = 2;
const _: () = assert!(REACH * PHASES <= HALO, "one exchange must serve a whole plan");

/// Numbered row by row. Mirroring gives all four the same mean time, and mirroring that the same spread.
const QUADRANTS: [usize; PHASES] = [0, 3, 1, 2, 2, 1, 3, 0, 2, 1, 3, 0, 0, 3, 1, 2];

/// The least number that 1 to 8 all divide.
pub const DITHERS: usize = 840;

#[derive(Debug, Clone, Copy)]
pub struct Phase {
    /// The top left cell of the quadrant.
    pub corner: Sublattice,
    pub dither: Dither,
    pub draws: PhaseDraws,
}

/// Uniform in `0..DITHERS`.
#[derive(Debug, Clone, Copy)]
pub struct Dither(pub usize);

impl Dither {
    /// Which of `count` available neighbours a gesture picks, given its eight random bits.
    ///
    /// `random * count / 256` alone would favour some neighbours when `count` does not divide 256.
    /// The offset makes the numerator uniform in `0..256 * count`, so the pick is exactly uniform.
    pub fn pick(self, random: u8, count: usize) -> usize {
        (usize::from(random) * count + self.offset(count)) / 256
    }

    /// Uniform in `0..count`.
    #[inline(always)]
    pub fn offset(self, count: usize) -> usize {
        self.0 * count / DITHERS
    }
}

pub struct Plan {
    pub phases: [Phase; PHASES],
}

impl Plan {
    /// Each cell draws in which of a round's `parts` it plays. All parts have the same salts, so that
    /// they agree on that, and each cell plays once.
    pub fn new(seed: u64, round: u64, part: u64, parts: u64) -> Self {
        let mut draws = Stream::new(seed, Purpose::GridSalts, round).draws();
        let order_salts = [(); 4].map(|()| draws.word());
        let share = (parts > 1).then(|| [part, part + 1].map(|own| (256 * own / parts) as u32));
        let phase = |number: usize| {
            let quadrant = QUADRANTS[number];
            Phase {
                corner: Sublattice::of(2 * (quadrant % 2), 2 * (quadrant / 2)),
                draws: PhaseDraws {
                    salt: draws.word(),
                    order_salt: order_salts[quadrant],
                    quarter: number / 4,
                    share,
                },
                dither: Dither(draws.below(DITHERS)),
            }
        };
        Self { phases: std::array::from_fn(phase) }
    }

    /// For each phase, how many rows above a tile and below it matter to the tile from then on.
    pub fn reaches(&self) -> [[usize; 2]; PHASES] {
        let (mut reaches, mut needed) = ([[0; 2]; PHASES], [0; 2]);
        for (phase, reach) in self.phases.iter().zip(&mut reaches).rev() {
            // Rows count outwards from the first beyond the edge, as 0.
            for (needed, first) in needed.iter_mut().zip([2 - phase.corner.y, phase.corner.y]) {
                // A turn in the next row takes in two more, and one in the last that is needed one.
                let has_turns = |row: usize| (row + PERIOD - first) % PERIOD < 2;
                *needed += if has_turns(*needed) { 2 } else { usize::from(has_turns(*needed + 3)) };
            }
            *reach = needed;
        }
        reaches
    }
}
