//! What each block of 4x4 cells draws in a phase, whichever rank asks.
//!
//! A random word has a bit for each of 64 blocks in a row.

use crate::lattice::{Sublattice, WORD_SPAN};
use crate::random::Stream;
use crate::simd::mix::{self, Draws};
use crate::simd::{Vector, chacha};

/// A block's bits: eight for the pick, from the lowest on, and then these.
pub const IS_RIGHT: usize = 8;
pub const IS_LOWER: usize = 9;
pub const PLAYS: usize = 10;
pub const BITS: usize = 11;

/// The first of the draws that choose a part of the round. Those before it are the pick's.
const PART_DRAWS: usize = 8;

#[derive(Debug, Clone, Copy)]
pub enum Source {
    /// A cell plays in this part of the round if its random byte is in the `share`, or if there is none.
    Blocks { salt: u64, order_salt: u64, quarter: usize, share: Option<[u32; 2]> },
    /// Stream version 1: all blocks play the same `cell`, and a ChaCha block holds a word's picks.
    Sublattice { cell: Sublattice, stream: Stream },
}

/// What the bits of the word that holds the lattice's block at (`x`, `y`) are drawn from.
pub fn address(stream_version: u64, x: usize, y: usize) -> u64 {
    let number = (y as u64) << 32 | (x / WORD_SPAN * 4) as u64;
    if stream_version == 1 { number } else { mix::place(number) }
}

impl Source {
    /// The definition that [`Source::fill`] is tested against.
    pub fn words(self, address: u64) -> [u64; BITS] {
        match self {
            Self::Blocks { salt, order_salt, quarter, share } => {
                of_blocks(address, salt, order_salt, quarter, share)
            }
            Self::Sublattice { cell, stream } => {
                let (picks, rest) = (stream.block(address | offset(cell)), of_cell(cell));
                std::array::from_fn(
                    |bit| if bit < IS_RIGHT { picks[bit] } else { rest[bit - IS_RIGHT] },
                )
            }
        }
    }

    /// Sets `planes[bit][i]` for the first `count` addresses, and for up to a [`chacha::BATCH`] more.
    #[inline(always)]
    pub fn fill<V: Vector, const N: usize>(
        self,
        addresses: &[u64],
        count: usize,
        planes: &mut [[u64; N]; BITS],
    ) {
        match self {
            Self::Blocks { salt, order_salt, quarter, share } => {
                for at in (0..count.min(N).div_ceil(V::LANES)).map(|vector| vector * V::LANES) {
                    let words =
                        of_blocks(V::load(&addresses[at..]), salt, order_salt, quarter, share);
                    for bit in 0..BITS {
                        words[bit].store(&mut planes[bit][at..]);
                    }
                }
            }
            Self::Sublattice { cell, stream } => {
                let count = count.next_multiple_of(chacha::BATCH);
                let (picks, rest) = planes.split_first_chunk_mut().expect("the picks come first");
                chacha::blocks::<V, N>(stream, &addresses[..count], offset(cell), picks);
                rest.iter_mut()
                    .zip(of_cell(cell))
                    .for_each(|(plane, word)| plane[..count].fill(word));
            }
        }
    }
}

#[inline(always)]
fn of_blocks<V: Vector>(
    address: V,
    salt: u64,
    order_salt: u64,
    quarter: usize,
    share: Option<[u32; 2]>,
) -> [V; BITS] {
    let draws = Draws::new(address, salt);
    let [a, b, c, d, e, f, g, h] = draws.words(0);
    // One of eight orders: from any corner, across and then down or the other way round.
    let [starts_right, starts_lower, goes_down] = Draws::new(address, order_salt).words(0);
    let [odd, late] = [quarter & 1, quarter >> 1].map(|bit| (bit as u64).wrapping_neg());
    let is_right = starts_right ^ goes_down.select(V::splat(late), V::splat(odd));
    let is_lower = starts_lower ^ goes_down.select(V::splat(odd), V::splat(late));
    let mut plays = V::splat(!0);
    if let Some([start, end]) = share {
        let byte = draws.words(PART_DRAWS);
        plays = is_below(&byte, end) & !is_below(&byte, start);
    }
    [a, b, c, d, e, f, g, h, is_right, is_lower, plays]
}

/// For a `limit` up to 256.
#[inline(always)]
fn is_below<V: Vector>(byte: &[V; 8], limit: u32) -> V {
    let mut below = V::splat(0);
    for (place, &bit) in byte.iter().enumerate() {
        below = if limit >> place & 1 == 1 { below | !bit } else { below & !bit };
    }
    below | V::splat(u64::from(limit >> 8).wrapping_neg())
}

/// From a block's address to that of one of its cells.
fn offset(cell: Sublattice) -> u64 {
    (cell.y as u64) << 32 | cell.x as u64
}

/// The bits from [`IS_RIGHT`] on.
fn of_cell(cell: Sublattice) -> [u64; 3] {
    [cell.x % 2, cell.y % 2, 1].map(|bit| (bit as u64).wrapping_neg())
}

/// A phase's turns, one block at a time.
pub struct ReferenceTurns {
    source: Source,
    /// The first column and the row of the latest word, and its bits.
    latest: Option<((usize, usize), [u64; BITS])>,
}

impl ReferenceTurns {
    pub fn new(source: Source) -> Self {
        Self { source, latest: None }
    }

    /// If the lattice's block at (`x`, `y`) plays, which cell of the quadrant, and its bits for the pick.
    pub fn at(&mut self, x: usize, y: usize) -> Option<((usize, usize), u8)> {
        let word = (x / WORD_SPAN * WORD_SPAN, y);
        let version = if matches!(self.source, Source::Sublattice { .. }) { 1 } else { 2 };
        self.latest.take_if(|(latest, _)| *latest != word);
        let (_, words) =
            self.latest.get_or_insert_with(|| (word, self.source.words(address(version, x, y))));
        let bit = |bit: usize| (words[bit] >> (x / 4 % 64) & 1) as usize;
        let pick = (0..IS_RIGHT).map(|place| (bit(place) as u8) << place).sum();
        (bit(PLAYS) == 1).then(|| ((bit(IS_RIGHT), bit(IS_LOWER)), pick))
    }
}
