//! The exact schedule: random sequential updating, on one rank.
//!
//! A round lists all gestures, shuffles the list, and plays their turns in that order (`turns.rs`).

use super::plan::{DITHERS, Dither};
use super::rule::{GameTable, play_turn};
use super::turns::play_turns;
use crate::geometry::{Lattice, Size};
use crate::lattice::{DenseLattice, Sublattice};
use crate::random::{Purpose, SmallDraws, Stream};
use crate::world::{Cells, EMPTY, Model, Piece, Snapshot};

/// The turns that are played between two calls of `must_stop`.
const TURNS_BETWEEN_POLLS: usize = 1 << 20;

/// A whole table on one rank, played one gesture at a time.
#[derive(Clone)]
pub struct ExactGrid {
    lattice: Lattice,
    seed: u64,
    /// Whether a round is played by `play_one_block`, which has the same law and other random bits.
    is_one_block: bool,
    cells: DenseLattice,
    /// For each gesture, 4 times the index of its cell, plus its species at the start of the round. The
    /// species lets a round be undone without a copy of the table. The list is made afresh each round.
    order: Vec<usize>,
}

impl ExactGrid {
    pub fn new(lattice: Lattice, seed: u64, is_one_block: bool) -> Self {
        let cells = DenseLattice::empty(lattice.size);
        Self { lattice, seed, is_one_block, cells, order: Vec::new() }
    }

    /// The memory of a table with this number of `gestures`.
    pub fn bytes(size: Size, gestures: u64) -> u64 {
        DenseLattice::bytes(size) + gestures * size_of::<usize>() as u64
    }

    fn list_gestures(&mut self) {
        let mut counts = [0; 3];
        self.cells.count(&mut counts);
        let gestures = counts.iter().sum::<u64>() as usize;
        // Every cell is written to the next free place, which saves an unpredictable branch.
        self.order.resize(gestures + 1, 0);
        let (order, mut listed) = (&mut self.order[..], 0);
        for (index, &cell) in self.cells.framed.iter().enumerate() {
            order[listed] = 4 * index + usize::from(cell);
            listed += usize::from(cell % DenseLattice::FRAME != EMPTY);
        }
        self.order.truncate(gestures);
    }

    /// The parallel schedule on a table of at most 4x4 cells, which has nothing to play in
    /// parallel. A round shuffles all 16 cells of the block and plays the gestures in that order.
    fn play_one_block(&mut self, round: u64) {
        let mut draws = Stream::new(self.seed, Purpose::GridBlockOrder, round).draws();
        let mut order = Sublattice::all();
        draws.shuffle(&mut order);
        // A gesture moves only on its own turn, so the cells that are occupied now are to play.
        let Size { width, height, .. } = self.lattice.size;
        let has_gesture = |x, y| x < width && y < height && self.cells.cell([x, y, 0]) != EMPTY;
        // Every cell of the block draws a dither, with or without a gesture.
        let turn = |Sublattice { x, y }| (x, y, Dither(draws.below(DITHERS)), has_gesture(x, y));
        for (x, y, dither, _) in order.map(turn).into_iter().filter(|&(.., plays)| plays) {
            // The pick's eight bits are the lowest of each word of the cell's ChaCha block.
            let address = (y as u64) << 32 | x as u64;
            let words = Stream::new(self.seed, Purpose::GridBlockPick, round).block(address);
            let random = words.iter().rev().fold(0, |byte, &word| byte << 1 | word as u8 & 1);
            play_turn(&mut self.cells, self.lattice, (x, y), |count| dither.pick(random, count));
        }
    }

    fn undo_round(&mut self) {
        self.cells.clear();
        for &gesture in &self.order {
            self.cells.framed[gesture / 4] = (gesture % 4) as u8;
        }
    }
}

impl Model for ExactGrid {
    fn advance_unless(&mut self, round: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        if self.is_one_block {
            self.play_one_block(round);
            return true;
        }
        self.list_gestures();
        let draws = &mut SmallDraws::new(Stream::new(self.seed, Purpose::GridExact, round).draws());
        draws.shuffle(&mut self.order);
        for (number, turns) in self.order.chunks(TURNS_BETWEEN_POLLS).enumerate() {
            if number > 0 && must_stop() {
                self.undo_round();
                return false;
            }
            // A gesture moves only on its own turn, so each is still where it was listed.
            play_turns(
                &mut self.cells,
                self.lattice,
                turns.iter().map(|gesture| gesture / 4),
                draws,
            );
        }
        true
    }

    fn count(&self, counts: &mut [u64]) {
        self.cells.count(counts);
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Lattice(&self.cells)
    }

    fn place(&mut self, piece: Piece) {
        self.cells.place(piece);
    }
}

impl GameTable for DenseLattice {
    fn get(&self, x: usize, y: usize) -> u8 {
        self.framed[self.index(x, y)]
    }

    fn set(&mut self, x: usize, y: usize, cell: u8) {
        let index = self.index(x, y);
        self.framed[index] = cell;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Boundary, Region};
    use crate::testing::random_cells;

    impl GameTable for ndarray::Array2<u8> {
        fn get(&self, x: usize, y: usize) -> u8 {
            self[[y, x]]
        }

        fn set(&mut self, x: usize, y: usize, cell: u8) {
            self[[y, x]] = cell;
        }
    }

    #[test]
    fn a_round_is_the_plain_turns_in_the_shuffled_order() {
        let walls = [(15, 15), (1, 9), (7, 2)].map(|size| (size, Boundary::Walls));
        let tori = [(3, 3), (20, 5)].map(|size| (size, Boundary::Periodic));
        for ((width, height), boundary) in walls.into_iter().chain(tori) {
            let lattice = Lattice { size: Size::new(width, height), boundary };
            let mut plain = random_cells(lattice.size, 3, &[1, 3, 1, 1]);
            let mut grid = ExactGrid::new(lattice, 5, false);
            grid.place(Piece::Cells(Region::whole(lattice.size), plain.as_slice().unwrap()));
            for round in 1..=30 {
                let occupied = plain.indexed_iter().filter(|&(_, &cell)| cell != EMPTY);
                let mut order = Vec::from_iter(occupied.map(|((y, x), _)| (x, y)));
                let mut draws = Stream::new(5, Purpose::GridExact, round).draws();
                draws.shuffle(&mut order);
                for here in order {
                    play_turn(&mut plain, lattice, here, |count| draws.below(count));
                }
                grid.advance(round);
                assert_eq!(
                    grid.cells.states(),
                    plain.as_slice().unwrap(),
                    "{lattice:?}, round {round}"
                );
            }
        }
    }
}
