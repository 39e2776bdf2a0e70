//! The exact schedule: random sequential updating, on one rank.
//!
//! A round lists all gestures, shuffles the list, and plays their turns in that order. The table is
//! an array with a byte for each cell. A turn has no branch on the cells: the available
//! neighbours are the bits of a number, and tables count them and find the one that is picked.

use std::hint::select_unpredictable;

use ndarray::Array2;

use super::plan::{DITHERS, Dither};
use super::rule::{DIRECTIONS, GameTable, play_turn};
use crate::geometry::{Boundary, Lattice, Size};
use crate::lattice::{DenseLattice, Sublattice, count_bytes};
use crate::random::{Purpose, SmallDraws, Stream};
use crate::world::{Cells, EMPTY, Model, Piece, Snapshot, predator_of};

/// The turns that are played between two calls of `must_stop`.
const TURNS_BETWEEN_POLLS: usize = 1 << 20;

/// The bits of a listed column. A side has at most 1e9 cells, which leaves two bits of a `u32`
/// free.
const COLUMN_BITS: u32 = 30;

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

/// The cells of a table row by row, and its width.
struct Rows<'a>(&'a mut [u8], usize);

impl GameTable for Rows<'_> {
    fn get(&self, x: usize, y: usize) -> u8 {
        self.0[y * self.1 + x]
    }

    fn set(&mut self, x: usize, y: usize, cell: u8) {
        self.0[y * self.1 + x] = cell;
    }
}

/// Plays the `turns` as [`play_turn`] does, reading each row of a gesture's neighbours as one word.
fn play_turns(cells: &mut [u8], lattice: Lattice, turns: &[[u32; 2]], draws: &mut SmallDraws) {
    let (Size { width, height, .. }, is_torus) =
        (lattice.size, lattice.boundary == Boundary::Periodic);
    for (x, y) in turns.iter().copied().map(place_of) {
        let (here, last_row) = (y * width + x, (height - 1) * width);
        let [is_left, is_right, is_top, is_bottom] =
            [x == 0, x + 1 == width, y == 0, y + 1 == height];
        // The middle of each row. Between walls the rows wrap too, and are then masked.
        let above = select_unpredictable(is_top, last_row + x, here.wrapping_sub(width));
        let rows = [above, here, select_unpredictable(is_bottom, x, here + width), here];
        let word = |middle: usize| {
            Some(u32::from_le_bytes(*cells.get(middle.wrapping_sub(1)..)?.first_chunk()?))
        };
        let (Some(top), Some(middle), Some(bottom), false) =
            (word(rows[0]), word(rows[1]), word(rows[2]), is_torus && (is_left | is_right))
        else {
            play_turn(&mut Rows(cells, width), lattice, (x, y), |count| draws.below(count as u32));
            continue;
        };
        let species = (middle >> 8) as u8;
        // A bit for each of the three cells that differs from the gesture, at the start of its byte.
        let differing = |row: u32| {
            let bits = row ^ (u32::from(species) * 0x0001_0101);
            (bits | bits >> 1) & 0x0001_0101
        };
        let spread = differing(top) | differing(middle) << 1 | differing(bottom) << 2;
        let blocked = (u32::from(is_left) * 0o007)
            | (u32::from(is_right) * 0o700)
            | (u32::from(is_top & !is_torus) * 0o111)
            | (u32::from(is_bottom & !is_torus) * 0o444);
        let available = (spread & 0o007 | spread >> 5 & 0o070 | spread >> 10 & 0o700) & !blocked;
        let choices = &CHOICES[available as usize];
        let picked = usize::from(choices.cells[draws.below(choices.count.into()) % 8]);
        let there = rows[picked / 4 % 4] + picked % 4 - 1;
        [cells[here], cells[there]] = OUTCOMES[usize::from(4 * species + cells[there]) % 16];
    }
}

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
        let cells = self.cells.0.as_slice().expect("it is contiguous");
        let gestures = cells.len() - count_bytes(cells, EMPTY) as usize;
        // Every cell is written to the next free place, which saves an unpredictable branch.
        self.order.resize(gestures + 1, [0; 2]);
        let mut listed = 0;
        for (y, row) in (0..).zip(cells.chunks(self.lattice.size.width)) {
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
        let draws = &mut SmallDraws::new(Stream::new(self.seed, Purpose::GridExact, round).draws());
        draws.shuffle(&mut self.order);
        for (number, turns) in self.order.chunks(TURNS_BETWEEN_POLLS).enumerate() {
            if number > 0 && must_stop() {
                self.undo_round();
                return false;
            }
            // A gesture moves only on its own turn, so each is still where it was listed.
            let cells = self.cells.0.as_slice_mut().expect("it is contiguous");
            play_turns(cells, self.lattice, turns, draws);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Region;
    use crate::testing::random_cells;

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
                assert_eq!(grid.cells.0, plain, "{lattice:?}, round {round}");
            }
        }
    }
}
