//! The reference implementation of the sublattice update: one gesture at a time, with the same
//! random bits as the multi-spin kernel.

use super::draws::{BITS, IS_LOWER, IS_RIGHT, PLAYS, address};
use super::plan::{Phase, PhasePlan};
use super::rule::{GameTable, play_turn};
use crate::geometry::{Boundary, Lattice};
use crate::lattice::{PERIOD, Tile, WORD_SPAN, Window};
use crate::world::EMPTY;

/// Plays the phases of `plan` on the whole window, ghost cells included. `arrived` marks the cells
/// that a gesture has moved into in this round, and so has had its turn.
pub fn play(tile: &mut Tile, arrived: &mut Tile, plan: &PhasePlan) {
    let (window, size) = (tile.window, tile.window.size);
    // A periodic boundary also joins the outermost ghost rows, which go out of date anyway.
    let boundary = if window.joins_row_ends() { Boundary::Periodic } else { Boundary::Walls };
    let table = Lattice { size, boundary };
    for phase in plan.phases {
        for_each_turn(phase, &window, |x, y, random| {
            if tile.get(x, y) != EMPTY && arrived.get(x, y) == 0 {
                let pick = |count| phase.dither.pick(random, count);
                if let Some((x, y)) = play_turn(tile, table, (x, y), pick) {
                    arrived.set(x, y, 1);
                }
            }
        });
    }
}

/// Calls `play` for each cell of the `window` that its block has drawn to play in this `phase`, with
/// the cell's column, its row and the random byte for its pick.
pub fn for_each_turn(phase: Phase, window: &Window, mut play: impl FnMut(usize, usize, u8)) {
    for top in (0..window.size.height).step_by(PERIOD) {
        // The number of the run of 64 blocks that was drawn last, and its words.
        let mut latest: Option<(usize, [u64; BITS])> = None;
        for left in (0..window.size.width).step_by(PERIOD) {
            let (global_x, global_y) = (window.global_x(left), window.global_y(top));
            let run = global_x / WORD_SPAN;
            let words = match latest {
                Some((number, words)) if number == run => words,
                _ => phase.draws.words(address(global_x, global_y)),
            };
            latest = Some((run, words));
            let bit = |bit: usize| (words[bit] >> (global_x / PERIOD % 64) & 1) as usize;
            let x = left + phase.corner.x + bit(IS_RIGHT);
            let y = top + phase.corner.y + bit(IS_LOWER);
            if bit(PLAYS) == 1 && x < window.size.width && y < window.size.height {
                play(x, y, (0..IS_RIGHT).map(|place| (bit(place) as u8) << place).sum());
            }
        }
    }
}

impl GameTable for Tile {
    fn get(&self, x: usize, y: usize) -> u8 {
        Tile::get(self, x, y)
    }

    fn set(&mut self, x: usize, y: usize, cell: u8) {
        Tile::set(self, x, y, cell);
    }
}
