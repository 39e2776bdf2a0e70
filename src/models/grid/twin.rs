//! The plain twin of the bit-sliced kernel: the same bits, one gesture at a time.

use super::plan::Plan;
use super::rule::{Table, play_turn};
use crate::geometry::Boundary;
use crate::lattice::noise::PlainNoise;
use crate::lattice::{Lattice, PERIOD, Plane, Tile};
use crate::species::EMPTY;

/// Plays a round on the whole window. `arrived` marks the cells that a gesture has moved into.
pub fn play_round(tile: &mut Tile, arrived: &mut Plane, plan: &Plan) {
    let (window, layout) = (tile.window, tile.layout);
    let walled = Lattice { size: window.size, boundary: Boundary::Walls };
    let mut noise = PlainNoise::new(plan.noise);
    arrived.fill(0);
    for phase in plan.phases {
        for y in (phase.class.y..window.size.height).step_by(PERIOD) {
            for x in (phase.class.x..window.size.width).step_by(PERIOD) {
                let (word, bit) = layout.locate(x, y);
                if tile.get(x, y) == EMPTY || arrived[word] >> bit & 1 == 1 {
                    continue;
                }
                let random = noise.at(window.global_x(x), window.global_y(y));
                let moved = play_turn(tile, walled, (x, y), |count| phase.pick(random, count));
                if let Some((x, y)) = moved {
                    let (word, bit) = layout.locate(x, y);
                    arrived[word] |= 1 << bit;
                }
            }
        }
    }
}

impl Table for Tile {
    fn get(&self, x: usize, y: usize) -> u8 {
        Tile::get(self, x, y)
    }

    fn set(&mut self, x: usize, y: usize, cell: u8) {
        Tile::set(self, x, y, cell);
    }
}
