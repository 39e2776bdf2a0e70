//! The random bits that each block of 4x4 cells draws in a phase, whichever rank asks for them.
//!
//! A block draws [`BITS`] bits. They come as that many random words for each run of 64 blocks in a
//! row of the table, and bit `b` of each word belongs to block `b` of the run.

use crate::lattice::{BAND, PERIOD, WORD_SPAN};
use crate::simd::Vector;
use crate::simd::mix::{self, PlaceDraws};

/// A block's first eight bits pick the neighbour, the lowest first. This bit says whether the cell
/// that plays is in the right column of the quadrant.
pub const IS_RIGHT: usize = 8;
/// The bit that says whether the cell that plays is in the lower row of the quadrant.
pub const IS_LOWER: usize = 9;
/// The bit that says whether that cell has its turn in this part of the round.
pub const PLAYS: usize = 10;
pub const BITS: usize = 11;

/// The number of the first draw that chooses a part of the round. The draws before it are the pick's.
const FIRST_PART_DRAW: usize = 8;

/// Plane `n` holds bit `n` of each block in a band.
#[derive(Clone)]
#[repr(align(64))]
pub struct RandomPlanes(pub [[u64; BAND]; BITS]);

/// All that decides the blocks' random bits in one phase, apart from their places.
#[derive(Debug, Clone, Copy)]
pub struct PhaseDraws {
    /// The salt of the pick and of the part, which is new in each phase.
    pub salt: u64,
    /// The salt of the order of a quadrant's four cells. The quadrant's four phases share it.
    pub order_salt: u64,
    /// The quarter of the round, from 0 to 3, and so the position in that order.
    pub quarter: usize,
    /// A cell plays in this part of the round if its random byte is at least the first bound and
    /// below the second. `None` if the round has only one part.
    pub share: Option<[u32; 2]>,
}

/// The hashed place of the run of 64 blocks that holds the table's block at (`x`, `y`).
pub fn address(x: usize, y: usize) -> u64 {
    mix::place((y as u64) << 32 | (x / WORD_SPAN * PERIOD) as u64)
}

impl PhaseDraws {
    /// The random words of the runs at a vector of addresses.
    #[inline(always)]
    pub fn words<V: Vector>(self, address: V) -> [V; BITS] {
        let draws = PlaceDraws::new(address, self.salt);
        let [a, b, c, d, e, f, g, h] = draws.words(0);
        // Each block takes one of eight orders: from any corner, first across or first down.
        let [starts_right, starts_lower, goes_down] =
            PlaceDraws::new(address, self.order_salt).words(0);
        let [odd, late] =
            [self.quarter & 1, self.quarter >> 1].map(|bit| (bit as u64).wrapping_neg());
        let is_right = starts_right ^ goes_down.select(V::splat(late), V::splat(odd));
        let is_lower = starts_lower ^ goes_down.select(V::splat(odd), V::splat(late));
        let mut plays = V::splat(!0);
        if let Some([start, end]) = self.share {
            let byte = draws.words(FIRST_PART_DRAW);
            plays = is_below(&byte, end) & !is_below(&byte, start);
        }
        [a, b, c, d, e, f, g, h, is_right, is_lower, plays]
    }

    /// Sets `planes[bit][i]` to the word `bit` of the run at `addresses[i]`, for each `i` below
    /// `count`. It rounds `count` up to whole vectors, so `addresses` must be that long.
    #[inline(always)]
    pub fn fill<V: Vector>(self, addresses: &[u64], count: usize, planes: &mut RandomPlanes) {
        for at in (0..count.min(BAND).div_ceil(V::LANES)).map(|vector| vector * V::LANES) {
            let words = self.words(V::load(&addresses[at..]));
            for (word, plane) in words.iter().zip(&mut planes.0) {
                word.store(&mut plane[at..]);
            }
        }
    }
}

/// Marks the blocks whose `byte`, given from its lowest bit, is below a `limit` of at most 256.
#[inline(always)]
fn is_below<V: Vector>(byte: &[V; 8], limit: u32) -> V {
    let mut below = V::splat(0);
    for (place, &bit) in byte.iter().enumerate() {
        below = if limit >> place & 1 == 1 { below | !bit } else { below & !bit };
    }
    below | V::splat(u64::from(limit >> 8).wrapping_neg())
}
