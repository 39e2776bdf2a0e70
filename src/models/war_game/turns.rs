//! The turns of the exact schedule, without a branch on the cells.
//!
//! Each row of a gesture's 3x3 cells is read as one word. The available neighbours become the bits of a
//! number, and tables count them, find the one that is picked, and give the outcome.

use super::rule::{DIRECTIONS, play_turn};
use crate::geometry::{Boundary, Lattice};
use crate::lattice::DenseLattice;
use crate::random::SmallDraws;
use crate::world::{EMPTY, predator_of};

/// The lowest bit of each of a row's three cells.
const LOWEST_BITS: u32 = 0x0001_0101;

/// A set of available neighbours.
#[derive(Clone, Copy)]
struct Choices {
    count: u8,
    /// For each of them in turn, its column and its row among the 3x3 cells around the gesture, as
    /// `column + 4 row`. An empty set lists the gesture's own cell, with which a turn changes nothing.
    cells: [u8; 8],
}

/// The choices of each set of the 3x3 cells, which has the bit `3 column + row` for each.
static CHOICES: [Choices; 512] = {
    let (mut all, mut entry) = ([Choices { count: 0, cells: [1 + 4; 8] }; 512], 0);
    while entry < 512 * 8 {
        let (set, (dx, dy)) = (entry / 8, DIRECTIONS[entry % 8]);
        if set >> (3 * (dx + 1) + dy + 1) & 1 == 1 {
            all[set].cells[all[set].count as usize] = (dx + 1 + 4 * (dy + 1)) as u8;
            all[set].count += 1;
        }
        entry += 1;
    }
    all
};

/// For a gesture and the cell that it has picked, at `4 gesture + cell`: what the two cells become.
static OUTCOMES: [[u8; 2]; 16] = {
    let (mut all, mut entry) = ([[EMPTY; 2]; 16], 4);
    while entry < 16 {
        let (species, other) = (entry as u8 / 4, entry as u8 % 4);
        let winner = if other == predator_of(species) { other } else { species };
        all[entry] = [if other == EMPTY { EMPTY } else { winner }, winner];
        entry += 1;
    }
    all
};

/// Plays the gestures at these `indices` in turn, as [`play_turn`] does.
#[inline(never)]
pub fn play_turns(
    table: &mut DenseLattice,
    lattice: Lattice,
    indices: impl Iterator<Item = usize>,
    draws: &mut SmallDraws,
) {
    let pitch = table.pitch();
    // On a torus, a gesture beside the frame has neighbours at the other end of the table.
    let wrapping = u32::from(lattice.boundary == Boundary::Periodic)
        * u32::from(DenseLattice::FRAME)
        * LOWEST_BITS;
    for here in indices {
        let cells = &mut table.framed[here - pitch - 1..][..2 * pitch + 4];
        let row = |first: usize| {
            u32::from_le_bytes(*cells[first..].first_chunk().expect("it is within the slice"))
        };
        let rows = [row(0), row(pitch), row(2 * pitch)];
        if (rows[0] | rows[1] | rows[2]) & wrapping != 0 {
            play_at_seam(table, lattice, here, draws);
            continue;
        }
        let species = (rows[1] >> 8) as u8;
        let [top, middle, bottom] = rows.map(|row| {
            let differing = row ^ (u32::from(species) * LOWEST_BITS);
            (differing | differing >> 1) & !(row / u32::from(DenseLattice::FRAME)) & LOWEST_BITS
        });
        // Each column has three bits at the start of its byte, and these are moved together.
        let spread = top | middle << 1 | bottom << 2;
        let choices =
            &CHOICES[(spread & 0o007 | spread >> 5 & 0o070 | spread >> 10 & 0o700) as usize];
        let picked = usize::from(choices.cells[draws.below(choices.count.into()) % 8]);
        let there = picked / 4 * pitch + picked % 4;
        [cells[pitch + 1], cells[there]] = OUTCOMES[usize::from(4 * species + cells[there]) % 16];
    }
}

#[cold]
#[inline(never)]
fn play_at_seam(table: &mut DenseLattice, lattice: Lattice, here: usize, draws: &mut SmallDraws) {
    let place = table.place_of(here);
    play_turn(table, lattice, place, |count| draws.below(count as u32));
}
