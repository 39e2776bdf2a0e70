//! The parallel schedule: a sublattice update in 16 phases, which all ranks and kernels share.
//!
//! The table is made of blocks of 4x4 cells, and a block of four quadrants of 2x2. In a phase,
//! every block plays one cell of the same quadrant. Those cells are at least three apart, so their
//! 3x3 neighbourhoods are disjoint and they can play at once.
//!
//! Each quadrant has one phase in each quarter of the round. Every block draws its own order of a
//! quadrant's four cells, so no cell plays early more often than late.
//!
//! A higher `accuracy` cuts the round into parts. Each part has all 16 phases, and each cell draws
//! the part in which it plays.

use super::draws::PhaseDraws;
use crate::lattice::{HALO, PERIOD, Sublattice};
use crate::random::{Purpose, Stream};

pub const PHASES: usize = 16;

/// How many cells a change can spread in one phase: from one side of a gesture to the other.
pub const REACH: usize = 2;
const _: () = assert!(REACH * PHASES <= HALO, "one exchange must serve a whole plan");

/// The quadrant of each phase, with the quadrants numbered row by row. The second four phases
/// mirror the first four, which gives all quadrants the same mean time. The last eight exchange
/// those two groups, which also gives them the same spread of times.
const QUADRANTS: [usize; PHASES] = [0, 3, 1, 2, 2, 1, 3, 0, 2, 1, 3, 0, 0, 3, 1, 2];

/// The number of dithers: the least common multiple of the neighbour counts 1 to 8.
pub const DITHERS: usize = 840;

/// One phase, in which every block plays at most one cell.
#[derive(Debug, Clone, Copy)]
pub struct Phase {
    /// The top left cell of the quadrant that plays, within its block.
    pub corner: Sublattice,
    pub dither: Dither,
    pub draws: PhaseDraws,
}

/// A number, uniform in `0..DITHERS`, that removes the bias from all picks of one phase.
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

    /// The dither scaled to `0..count`, where it is still uniform.
    #[inline(always)]
    pub fn offset(self, count: usize) -> usize {
        self.0 * count / DITHERS
    }
}

/// The phases of one part of a round.
pub struct PhasePlan {
    pub phases: [Phase; PHASES],
}

impl PhasePlan {
    /// The plan of one `part` of a round. All `parts` of a round have the same salts, so they agree
    /// on the part that each cell has drawn, and each cell plays once.
    pub fn new(seed: u64, round: u64, part: u64, parts: u64) -> Self {
        let mut draws = Stream::new(seed, Purpose::GridSalts, round).draws();
        let order_salts = [(); 4].map(|()| draws.word());
        let share = (parts > 1).then(|| [part, part + 1].map(|edge| (256 * edge / parts) as u32));
        let phase = |number: usize| {
            let quadrant = QUADRANTS[number];
            let corner = Sublattice::of(2 * (quadrant % 2), 2 * (quadrant / 2));
            let (salt, dither) = (draws.word(), Dither(draws.below(DITHERS)));
            let (order_salt, quarter) = (order_salts[quadrant], number / 4);
            Phase { corner, dither, draws: PhaseDraws { salt, order_salt, quarter, share } }
        };
        Self { phases: std::array::from_fn(phase) }
    }

    /// For each phase, the number of ghost rows above a tile and below it that can still affect the
    /// tile from that phase on.
    pub fn reaches(&self) -> [[usize; 2]; PHASES] {
        let (mut reaches, mut needed) = ([[0; 2]; PHASES], [0; 2]);
        for (phase, reach) in self.phases.iter().zip(&mut reaches).rev() {
            // Rows are numbered outwards, from 0 for the first one beyond the tile's edge.
            for (needed, first) in needed.iter_mut().zip([2 - phase.corner.y, phase.corner.y]) {
                // A turn in the first row that is not yet needed can change the last row that is,
                // and reads one row further out. A turn in the last needed row reads the next.
                let has_turns = |row: usize| (row + PERIOD - first) % PERIOD < 2;
                *needed += if has_turns(*needed) { 2 } else { usize::from(has_turns(*needed + 3)) };
            }
            *reach = needed;
        }
        reaches
    }
}
