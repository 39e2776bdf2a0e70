//! The parallel schedule on a table of one block, which is at most 4x4 cells.
//!
//! Such a table has nothing to play in parallel. A round shuffles all 16 cells of the block and
//! plays the gestures in that order, so it has exactly the law of the exact schedule.

use ndarray::Array2;

use super::plan::{DITHERS, Dither};
use super::rule::play_turn;
use crate::geometry::Lattice;
use crate::lattice::Sublattice;
use crate::random::{Purpose, Stream};
use crate::world::EMPTY;

pub fn play_round(cells: &mut Array2<u8>, lattice: Lattice, seed: u64, round: u64) {
    let mut draws = Stream::new(seed, Purpose::GridBlockOrder, round).draws();
    let mut order = Sublattice::all();
    draws.shuffle(&mut order);
    // A gesture moves only on its own turn, so the cells that are occupied now are the ones to play.
    let has_gesture = |x, y| cells.get([y, x]).is_some_and(|&cell| cell != EMPTY);
    // Every cell of the block draws a dither, with or without a gesture.
    let turns =
        order.map(|Sublattice { x, y }| (x, y, Dither(draws.below(DITHERS)), has_gesture(x, y)));
    for (x, y, dither, _) in turns.into_iter().filter(|&(.., has_gesture)| has_gesture) {
        // The pick's eight bits are the lowest of each word of the cell's ChaCha block.
        let address = (y as u64) << 32 | x as u64;
        let words = Stream::new(seed, Purpose::GridBlockPick, round).block(address);
        let random = words.iter().rev().fold(0, |byte, &word| byte << 1 | word as u8 & 1);
        play_turn(cells, lattice, (x, y), |count| dither.pick(random, count));
    }
}
