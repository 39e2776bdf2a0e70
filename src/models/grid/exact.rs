//! The exact schedule: every gesture in turn, in a freshly shuffled order, on one rank.

use ndarray::Array2;

use super::rule::{Table, play_turn};
use crate::lattice::DenseLattice;
use crate::models::long_steps::LongSteps;
use crate::parallel::Comm;
use crate::random::{Purpose, Stream};
use crate::world::{EMPTY, Lattice, Model, Piece, Size, Snapshot};

/// Roughly.
const CELLS_A_SECOND: f64 = 2.5e7;
const TURNS_BETWEEN_POLLS: usize = 1 << 20;

#[derive(Clone)]
pub struct ExactGrid {
    lattice: Lattice,
    seed: u64,
    cells: DenseLattice,
    /// Column and row of each gesture. Listed afresh each round, so that it carries no state.
    order: Vec<[u32; 2]>,
    long_steps: LongSteps,
}

impl ExactGrid {
    pub fn new(lattice: Lattice, seed: u64) -> Self {
        let cells = DenseLattice::empty(lattice.size);
        let long_steps = LongSteps::new(lattice.size.cells() as f64 / CELLS_A_SECOND);
        Self { lattice, seed, cells, order: Vec::new(), long_steps }
    }

    pub fn bytes(size: Size, gestures: u64) -> u64 {
        size.cells() as u64 + gestures * size_of::<[u32; 2]>() as u64
    }

    fn list_gestures(&mut self) {
        let gestures = self.cells.0.fold(0, |sum, &cell| sum + usize::from(cell != EMPTY));
        // Every cell is written to the next free place, which saves an unpredictable branch.
        self.order.resize(gestures + 1, [0; 2]);
        let mut listed = 0;
        for (y, row) in (0..).zip(self.cells.0.rows()) {
            for (x, &cell) in (0..).zip(row) {
                self.order[listed] = [x, y];
                listed += usize::from(cell != EMPTY);
            }
        }
        self.order.truncate(gestures);
    }
}

impl Model for ExactGrid {
    fn advance(&mut self, round: u64) {
        self.advance_unless(round, &mut || false);
    }

    fn advance_unless(&mut self, round: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let is_long = self.long_steps.wants_copy(self.cells.0.len() as u64, &Comm::single());
        let mut before = is_long.then(|| self.cells.clone());
        self.list_gestures();
        let mut draws = Stream::new(self.seed, Purpose::GridExact, round).draws();
        draws.shuffle(&mut self.order);
        for turns in self.order.chunks(TURNS_BETWEEN_POLLS) {
            if let Some(before) = before.take_if(|_| must_stop()) {
                self.cells = before;
                return false;
            }
            // A gesture moves only on its own turn, so each is still where it was listed.
            for &[x, y] in turns {
                let here = (x as usize, y as usize);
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

impl Table for Array2<u8> {
    #[inline]
    fn get(&self, x: usize, y: usize) -> u8 {
        self[[y, x]]
    }

    #[inline]
    fn set(&mut self, x: usize, y: usize, cell: u8) {
        self[[y, x]] = cell;
    }
}
