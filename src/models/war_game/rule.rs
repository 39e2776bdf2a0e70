//! One gesture's turn, in plain code. The exact schedule and the reference both play by it.

use crate::geometry::Lattice;
use crate::world::{EMPTY, predator_of};

/// The neighbours, in the order in which the available ones are numbered.
pub const DIRECTIONS: [(isize, isize); 8] =
    [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

pub trait Table {
    fn get(&self, x: usize, y: usize) -> u8;
    fn set(&mut self, x: usize, y: usize, cell: u8);
}

/// Plays the gesture at (`x`, `y`), and returns where it went if it moved. Given the number of
/// available neighbours, `pick` chooses one.
#[inline]
pub fn play_turn(
    table: &mut impl Table,
    lattice: Lattice,
    (x, y): (usize, usize),
    pick: impl FnOnce(usize) -> usize,
) -> Option<(usize, usize)> {
    let own = table.get(x, y);
    let (mut available, mut count) = ([(0, 0); 8], 0);
    for direction in DIRECTIONS {
        if let Some(there) = lattice.neighbour(x, y, direction) {
            available[count] = there;
            count += usize::from(table.get(there.0, there.1) != own);
        }
    }
    if count == 0 {
        return None;
    }
    let there = available[pick(count)];
    let other = table.get(there.0, there.1);
    let winner = if other == predator_of(own) { other } else { own };
    table.set(there.0, there.1, winner);
    table.set(x, y, if other == EMPTY { EMPTY } else { winner });
    (other == EMPTY).then_some(there)
}
