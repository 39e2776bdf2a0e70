//! The ticks of one block in one slice: the loop in which the exact schedule spends most of its time.
//!
//! ```text
//! copy the block and its border, so that an index has 16 bits and the cells fit the L1 cache
//! for each batch of ticks:
//!     draw the sites and the neighbours, in vectors
//!     for each tick: look up what becomes of its two cells, with no branch on them or on a mark
//!     work out the times of the ticks that were deferred
//! copy the block back, without its marks
//! ```

use super::blocks::{BLOCK, Blocks};
use super::deferred::{Marks, SET, Tick};
use super::outcomes::OutcomeTable;
use super::packed::Packed;
use super::ticks::{BATCH, Field, GapSums, Order, Slice, Words, batches, coordinate, event_word};
use super::window::{Frame, MARK, WALL, Window};
use crate::geometry::{Region, Size};
use crate::simd::{Vector, Vectorized, members};

/// The buffers of the kernel.
#[derive(Clone)]
pub struct Scratch {
    /// The block with its border, and then one wall that the rejected ticks act on. With room for
    /// any index of 16 bits, the loop needs no bounds checks.
    cells: Box<[u8; 1 << 16]>,
    pub words: Words,
    /// For each tick of a batch, the index of the site that acts, and that of its neighbour.
    indices: [[u16; BATCH]; 2],
}

/// The work of one block in one slice.
pub struct BlockKernel<'a> {
    pub blocks: Blocks,
    /// The block, as a span.
    pub block: Region,
    pub slice: Slice<&'a OutcomeTable>,
    pub window: &'a mut Window,
    /// The class of each cell of the [`Scratch`], or nothing if there is one class.
    pub habitat: &'a Packed,
    pub scratch: &'a mut Scratch,
    /// The list to which the deferred ticks are added.
    pub deferred: &'a mut Vec<Tick>,
}

impl Vectorized for BlockKernel<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { blocks, block, slice, window, habitat, scratch, deferred } = self;
        let frame = Frame { owned: blocks.cells(block), margins: blocks.border() };
        let open = blocks.open_sides(frame.owned);
        let has_rim = open != [[false; 2]; 2];
        let is_regular = frame.owned.size == BLOCK && !blocks.wraps(0) && !blocks.wraps(1);
        scratch.load(frame, window);
        frame.mark_rim(&mut scratch.cells[..], (frame.local(frame.owned), open), 1, true);

        let (first, mut gaps, to_window) = (deferred.len(), 0, to(window.frame, frame));
        let mut draws = slice.draws(blocks.number(block));
        for (salt, count) in batches(&mut draws, slice.drawn_in(frame.owned.size), BATCH) {
            scratch.words.draw::<V>(salt);
            match is_regular {
                true => scratch.locate::<true>(blocks, frame),
                false => scratch.locate::<false>(blocks, frame),
            }
            let waiting = match (habitat.is_empty(), has_rim) {
                (true, true) => scratch.apply::<true>(slice.outcomes, |_| 0, salt, count),
                (true, false) => scratch.apply::<false>(slice.outcomes, |_| 0, salt, count),
                _ => scratch.apply::<true>(slice.outcomes, |site| habitat.get(site), salt, count),
            };
            if has_rim {
                let (sums, events) =
                    (GapSums::of(&scratch.words), scratch.words.field(Field::Event));
                let in_set =
                    |set: usize| members(waiting[set]).map(move |tick| (set * SET + tick) % BATCH);
                for tick in (0..BATCH / SET).flat_map(in_set) {
                    let [site, other] = [scratch.indices[0][tick], scratch.indices[1][tick]];
                    let class = if habitat.is_empty() { 0 } else { habitat.get(site.into()) };
                    let event = events[tick];
                    let word = slice
                        .outcomes
                        .deciding_bits((event >> 8) as u8, || event_word(salt, tick, event));
                    deferred.push(Tick {
                        key: gaps + sums.up_to(tick),
                        word: word | u64::from(class),
                        cells: [to_window(site), to_window(other)],
                    });
                }
                gaps += sums.up_to(count - 1);
            }
        }
        let order = Order::new(blocks.number(block), gaps, &mut draws);
        deferred[first..].iter_mut().for_each(|tick| tick.key = order.key(tick.key));
        scratch.store(frame, window);
    }
}

/// Maps an index in the frame of a `block` to the index in the `window`.
#[inline(always)]
fn to(window: Frame, block: Frame) -> impl Fn(u16) -> u64 {
    let Region { x, y, .. } = window.around(block.owned, block.margins);
    let [corner, skipped] = [y * window.pitch() + x, window.pitch() - block.pitch()];
    // For numbers of 16 bits, multiplying by this and shifting is an exact division.
    let reciprocal = (1u64 << 32).div_ceil(block.pitch() as u64);
    move |index| {
        let row = (u64::from(index) * reciprocal) >> 32;
        corner as u64 + u64::from(index) + row * skipped as u64
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self { cells: bytemuck::zeroed_box(), words: Words::ZEROS, indices: [[0; BATCH]; 2] }
    }

    #[inline(always)]
    fn load(&mut self, block: Frame, window: &Window) {
        let rows = window.frame.rows(window.frame.around(block.owned, block.margins));
        for (row, copy) in rows.zip(self.cells.chunks_exact_mut(block.pitch())) {
            copy.copy_from_slice(&window.cells[row]);
        }
        self.cells[block.size().cells()] = WALL;
    }

    #[inline(always)]
    fn store(&self, block: Frame, window: &mut Window) {
        let rows = window.frame.rows(window.frame.local(block.owned));
        for (from, to) in block.rows(block.local(block.owned)).zip(rows) {
            for (stored, cell) in window.cells[to].iter_mut().zip(&self.cells[from]) {
                *stored = cell & !MARK;
            }
        }
    }

    /// Turns the words of a batch into the indices of its ticks. The compiler vectorises this, as
    /// long as it has no branch. A block that `IS_REGULAR` has the usual size and does not wrap, so
    /// most of the work is compiled away.
    #[inline(always)]
    fn locate<const IS_REGULAR: bool>(&mut self, blocks: Blocks, block: Frame) {
        let Size { width, height } = if IS_REGULAR { BLOCK } else { block.owned.size };
        let [least_x, least_y] = [width, height].map(|side| (65536 % side) as u16);
        let [period_x, period_y] = [(0, width), (1, height)]
            .map(|(axis, side)| if !IS_REGULAR && blocks.wraps(axis) { side } else { 0 });
        let corner = block.index(block.owned.x, block.owned.y);
        let [width, height, period_x, period_y, pitch, corner, nowhere] =
            [width, height, period_x, period_y, block.pitch(), corner, block.size().cells()]
                .map(|number| number as u16);
        let directions = blocks.geometry.neighbours.count().map_or(0, |count| count as u16 - 1);
        let mask = |condition: bool| u16::from(condition).wrapping_neg();
        // A step of -1 is 2^16 - 1, and all sums wrap.
        let moved = |at: u16, step: u16, side: u16, period: u16| {
            let to = at.wrapping_add(step);
            to.wrapping_add(period & mask(to == u16::MAX)).wrapping_sub(period & mask(to == side))
        };
        let index = |x: u16, y: u16| y.wrapping_mul(pitch).wrapping_add(x).wrapping_add(corner);
        let (columns, rows) = (self.words.field(Field::Column), self.words.field(Field::Row));
        let events = self.words.field(Field::Event);
        for tick in 0..BATCH {
            let (x, has_x) = coordinate(columns[tick], width, least_x);
            let (y, has_y) = coordinate(rows[tick], height, least_y);
            // `DIRECTIONS` has opposite steps in pairs: across, down, and the two diagonals.
            let direction = events[tick] & directions;
            let (sign, line) = ((direction & 1).wrapping_neg() | 1, direction >> 1);
            let dx = sign & mask(line != 1);
            let dy = (sign ^ mask(line == 3) << 1) & mask(line != 0);
            let other = index(moved(x, dx, width, period_x), moved(y, dy, height, period_y));
            let stands = mask(has_x) & mask(has_y);
            self.indices[0][tick] = index(x, y) & stands | nowhere & !stands;
            self.indices[1][tick] = other & stands | nowhere & !stands;
        }
    }

    /// Applies or defers the first `count` ticks of the batch, and returns the sets of those that it
    /// has deferred. `class` gives the habitat class of a site.
    #[inline(never)]
    fn apply<const HAS_RIM: bool>(
        &mut self,
        outcomes: &OutcomeTable,
        class: impl Fn(usize) -> u8,
        salt: u64,
        count: usize,
    ) -> [u64; BATCH / SET] {
        let (cells, outcomes) = (&mut *self.cells, outcomes.lookup());
        let (events, mut sets) = (self.words.field(Field::Event), [0; BATCH / SET]);
        for (set, first) in sets.iter_mut().zip((0..count.min(BATCH)).step_by(SET)) {
            let (ticks, mut marks) = (first..count.min(first + SET).min(BATCH), Marks::default());
            for tick in ticks.clone() {
                let (site, other) =
                    (usize::from(self.indices[0][tick]), usize::from(self.indices[1][tick]));
                let (before, word) =
                    ([cells[site], cells[other]], move || event_word(salt, tick, events[tick]));
                let after = outcomes.of(class(site), before, (events[tick] >> 8) as u8, word);
                [cells[site], cells[other]] = after;
                marks.push(if HAS_RIM { after[0] } else { WALL });
            }
            *set = marks.set(ticks.len());
        }
        sets
    }
}
