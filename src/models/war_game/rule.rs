//! One gesture's turn, in plain code. The fast kernels are tested against it.

use crate::geometry::Lattice;
use crate::world::{EMPTY, predator_of};

/// The steps (dx, dy) to the 8 neighbours, in the order in which the available ones are numbered.
pub const DIRECTIONS: [(isize, isize); 8] =
    [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// The cells that a turn reads and writes, however they are stored.
pub trait GameTable {
    fn get(&self, x: usize, y: usize) -> u8;
    fn set(&mut self, x: usize, y: usize, cell: u8);
}

/// Plays the gesture at (`x`, `y`), and returns its new cell if it moved.
///
/// A neighbour is available if it is empty or holds another species. `pick` is given the number of
/// available neighbours, and returns the index of the one to take.
#[inline]
pub fn play_turn(
    table: &mut impl GameTable,
    lattice: Lattice,
    (x, y): (usize, usize),
    pick: impl FnOnce(usize) -> usize,
) -> Option<(usize, usize)> {
    let species = table.get(x, y);
    let (mut available, mut count) = ([(0, 0); 8], 0);
    for direction in DIRECTIONS {
        if let Some(there) = lattice.neighbour(x, y, direction) {
            available[count] = there;
            count += usize::from(table.get(there.0, there.1) != species);
        }
    }
    if count == 0 {
        return None;
    }
    let there = available[pick(count)];
    let other = table.get(there.0, there.1);
    let winner = if other == predator_of(species) { other } else { species };
    table.set(there.0, there.1, winner);
    table.set(x, y, if other == EMPTY { EMPTY } else { winner });
    (other == EMPTY).then_some(there)
}
