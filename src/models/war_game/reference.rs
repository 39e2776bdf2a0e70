//! The reference implementation of the sublattice update: one gesture at a time, with the same
//! random bits as the multi-spin kernel.

use super::draws::ReferenceTurns;
use super::plan::PhasePlan;
use super::rule::{GameTable, play_turn};
use crate::geometry::{Boundary, Lattice};
use crate::lattice::{PERIOD, Tile};
use crate::world::EMPTY;

/// Plays the phases of `plan` on the whole window, ghost cells included. `arrived` marks the cells
/// that a gesture has moved into in this round, and so has had its turn.
pub fn play(tile: &mut Tile, arrived: &mut Tile, plan: &PhasePlan) {
    let (window, size) = (tile.window, tile.window.size);
    // A periodic boundary also joins the outermost ghost rows, which go out of date anyway.
    let boundary = if window.joins_row_ends() { Boundary::Periodic } else { Boundary::Walls };
    let table = Lattice { size, boundary };
    for phase in plan.phases {
        let mut turns = ReferenceTurns::new(phase.draws);
        for top in (0..size.height).step_by(PERIOD) {
            for left in (0..size.width).step_by(PERIOD) {
                let turn = turns.at(window.global_x(left), window.global_y(top));
                let Some(((dx, dy), random)) = turn else { continue };
                let (x, y) = (left + phase.corner.x + dx, top + phase.corner.y + dy);
                if x >= size.width
                    || y >= size.height
                    || tile.get(x, y) == EMPTY
                    || arrived.get(x, y) == 1
                {
                    continue;
                }
                let pick = |count| phase.dither.pick(random, count);
                if let Some((x, y)) = play_turn(tile, table, (x, y), pick) {
                    arrived.set(x, y, 1);
                }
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
