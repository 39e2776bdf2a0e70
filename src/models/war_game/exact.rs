//! The exact schedule: random sequential updating, on one rank.
//!
//! A round lists all gestures, shuffles the list, and plays their turns in that order. The table is
//! an array with a byte for each cell.

use ndarray::Array2;

use super::plan::{DITHERS, Dither};
use super::rule::{GameTable, play_turn};
use crate::geometry::{Lattice, Size};
use crate::lattice::{DenseLattice, Sublattice};
use crate::random::{Purpose, Stream};
use crate::world::{Cells, EMPTY, Model, Piece, Snapshot};

/// The turns that are played between two calls of `must_stop`.
const TURNS_BETWEEN_POLLS: usize = 1 << 20;

/// The bits of a listed column. A side has at most 1e9 cells, which leaves two bits of a `u32`
/// free.
const COLUMN_BITS: u32 = 30;

/// A whole table on one rank, played one gesture at a time.
#[derive(Clone)]
pub struct ExactGrid {
    lattice: Lattice,
    seed: u64,
    /// Whether a round is played by `play_one_block`, which has the same law and other random bits.
    is_one_block: bool,
    cells: DenseLattice,
    /// The column and the row of each gesture. It is listed afresh each round, so it carries no
    /// state. The two bits above the column hold the gesture's species at the start of the round,
    /// so that the round can be undone without a copy of the table.
    order: Vec<[u32; 2]>,
}

impl ExactGrid {
    pub fn new(lattice: Lattice, seed: u64, is_one_block: bool) -> Self {
        let cells = DenseLattice::empty(lattice.size);
        Self { lattice, seed, is_one_block, cells, order: Vec::new() }
    }

    /// The memory of a table with this number of `gestures`.
    pub fn bytes(size: Size, gestures: u64) -> u64 {
        size.cells() as u64 + gestures * size_of::<[u32; 2]>() as u64
    }

    fn list_gestures(&mut self) {
        let gestures = self.cells.0.fold(0, |sum, &cell| sum + usize::from(cell != EMPTY));
        // Every cell is written to the next free place, which saves an unpredictable branch.
        self.order.resize(gestures + 1, [0; 2]);
        let mut listed = 0;
        for (y, row) in (0..).zip(self.cells.0.rows()) {
            for (x, &cell) in (0u32..).zip(row) {
                self.order[listed] = [x | u32::from(cell) << COLUMN_BITS, y];
                listed += usize::from(cell != EMPTY);
            }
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
            play_turn(&mut self.cells.0, self.lattice, (x, y), |count| dither.pick(random, count));
        }
    }

    fn undo_round(&mut self) {
        self.cells.0.fill(EMPTY);
        for &gesture in &self.order {
            let (x, y) = place_of(gesture);
            self.cells.0[[y, x]] = (gesture[0] >> COLUMN_BITS) as u8;
        }
    }
}

/// The column and the row of a listed gesture.
fn place_of([x, y]: [u32; 2]) -> (usize, usize) {
    (x as usize % (1 << COLUMN_BITS), y as usize)
}

impl Model for ExactGrid {
    fn advance_unless(&mut self, round: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        if self.is_one_block {
            self.play_one_block(round);
            return true;
        }
        self.list_gestures();
        let mut draws = Stream::new(self.seed, Purpose::GridExact, round).draws();
        draws.shuffle(&mut self.order);
        for (number, turns) in self.order.chunks(TURNS_BETWEEN_POLLS).enumerate() {
            if number > 0 && must_stop() {
                self.undo_round();
                return false;
            }
            // A gesture moves only on its own turn, so each is still where it was listed.
            for here in turns.iter().copied().map(place_of) {
                play_turn(&mut self.cells.0, self.lattice, here, |count| draws.below(count));
            }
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

impl GameTable for Array2<u8> {
    #[inline]
    fn get(&self, x: usize, y: usize) -> u8 {
        self[[y, x]]
    }

    #[inline]
    fn set(&mut self, x: usize, y: usize, cell: u8) {
        self[[y, x]] = cell;
    }
}
