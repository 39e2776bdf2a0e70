//! The ticks of one block in one slice: the loop in which the exact schedule spends most of its time.
//!
//! ```text
//! copy the block and its border, so that the cells fit a cache, and on a square lattice an index has 16 bits
//! for each batch of ticks:
//!     draw the sites and the neighbours, in vectors
//!     for each tick: look up what becomes of its two cells, with no branch on them or on a mark
//!     work out the times of the ticks that were deferred
//! copy the block back, without its marks
//! ```

use super::blocks::{Blocks, FLAT_BLOCK};
use super::deferred::{Marks, SET, Tick};
use super::outcomes::OutcomeTable;
use super::packed::Packed;
use super::ticks::{
    BATCH, Choices, Field, GapSums, Order, Slice, Words, batches, coordinate, event_word,
};
use super::window::{Frame, MARK, WALL, Window};
use crate::geometry::{Region, Size};
use crate::simd::{Vector, Vectorized, members};

/// The buffers of the kernel.
#[derive(Clone)]
pub struct Scratch {
    /// The block with its border, and then one wall that the rejected ticks act on. With room for
    /// any index of 16 bits, the loop of a square lattice needs no bounds checks.
    cells: Vec<u8>,
    pub words: Words,
    /// The step of each direction in a copy of this size, unless the lattice is square.
    steps: (Size, Vec<u32>),
}

/// An index in the copy of a block.
trait Index: Copy + Default + Into<u32> {
    /// Turns the words of a batch into the index of each tick's site, and that of its neighbour.
    fn locate(
        scratch: &Scratch,
        blocks: Blocks,
        block: Frame,
        choices: Choices,
        indices: &mut [[Self; BATCH]; 2],
    );

    #[inline(always)]
    fn get(self) -> usize {
        self.into() as usize
    }
}

impl Index for u16 {
    #[inline(always)]
    fn locate(
        scratch: &Scratch,
        blocks: Blocks,
        block: Frame,
        _: Choices,
        indices: &mut [[u16; BATCH]; 2],
    ) {
        match block.owned.size == FLAT_BLOCK && !blocks.wraps(0) && !blocks.wraps(1) {
            true => scratch.locate_on_square::<true>(blocks, block, indices),
            false => scratch.locate_on_square::<false>(blocks, block, indices),
        }
    }
}

impl Index for u32 {
    #[inline(always)]
    fn locate(
        scratch: &Scratch,
        _: Blocks,
        block: Frame,
        choices: Choices,
        [sites, others]: &mut [[u32; BATCH]; 2],
    ) {
        let (size, mut directions) = (block.size(), [0; BATCH]);
        let [pitch, plane, corner, nowhere] =
            [size.width, size.width * size.height, block.index(block.owned.corner()), size.cells()]
                .map(|number| number as u32);
        // The compiler vectorises this loop. A rejected tick gets the step after the last, which is 0.
        let no_step = (scratch.steps.1.len() - 1) as u16;
        for tick in 0..BATCH {
            let ([x, y, z, direction], stands) =
                choices.of_tick(false, |field| scratch.words.field(field)[tick]);
            let [x, y, z] = [u32::from(x), u32::from(y), u32::from(z)];
            let site = z
                .wrapping_mul(plane)
                .wrapping_add(y.wrapping_mul(pitch))
                .wrapping_add(x)
                .wrapping_add(corner);
            (sites[tick], directions[tick]) =
                if stands { (site, direction) } else { (nowhere, no_step) };
        }
        let steps = &scratch.steps.1[..];
        for tick in 0..BATCH {
            others[tick] = sites[tick].wrapping_add(steps[usize::from(directions[tick])]);
        }
    }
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
        match self.blocks.geometry.is_square() {
            true => self.simulate::<V, u16>(),
            false => self.simulate::<V, u32>(),
        }
    }
}

impl BlockKernel<'_> {
    #[inline(always)]
    fn simulate<V: Vector, I: Index>(self) {
        let Self { blocks, block, slice, window, habitat, scratch, deferred } = self;
        let frame = Frame { owned: blocks.cells(block), margins: blocks.border() };
        let (open, choices) =
            (blocks.open_sides(frame.owned), Choices::new(blocks.geometry, frame.owned.size));
        let has_rim = open != [[false; 2]; 3];
        scratch.load(blocks, frame, window);
        frame.mark_rim(&mut scratch.cells, (frame.local(frame.owned), open), blocks.rim(), true);

        let (first, mut gaps, to_window) = (deferred.len(), 0, to(window.frame, frame));
        let (mut draws, mut indices) =
            (slice.draws(blocks.number(block)), [[I::default(); BATCH]; 2]);
        for (salt, count) in batches(&mut draws, choices.drawn_in(slice), BATCH) {
            scratch.words.draw_for::<V>(choices, salt);
            I::locate(scratch, blocks, frame, choices, &mut indices);
            let (outcomes, ticks) = (slice.outcomes, (&indices, salt, count));
            let waiting = match (habitat.is_empty(), has_rim) {
                (true, true) => scratch.apply::<I, true>(outcomes, |_| 0, ticks),
                (true, false) => scratch.apply::<I, false>(outcomes, |_| 0, ticks),
                _ => scratch.apply::<I, true>(outcomes, |site| habitat.get(site), ticks),
            };
            if has_rim {
                let (sums, events) =
                    (GapSums::of(&scratch.words), scratch.words.field(Field::Event));
                let in_set =
                    |set: usize| members(waiting[set]).map(move |tick| (set * SET + tick) % BATCH);
                for tick in (0..BATCH / SET).flat_map(in_set) {
                    let [site, other] = [indices[0][tick].get(), indices[1][tick].get()];
                    let class = if habitat.is_empty() { 0 } else { habitat.get(site) };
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
fn to(window: Frame, block: Frame) -> impl Fn(usize) -> u64 {
    let (outer, inner) = (window.size(), block.size());
    let corner = outer.number(window.around(block.owned, block.margins).corner()) as u64;
    let after_row = (outer.width - inner.width) as u64;
    let after_layer = ((outer.height - inner.height) * outer.width) as u64;
    // For the indices of a block, multiplying by these and shifting is an exact division.
    let [by_row, by_layer] = [inner.width, inner.width * inner.height]
        .map(|length| (1u64 << 42).div_ceil(length as u64));
    move |index| {
        let index = index as u64;
        corner
            + index
            + ((index * by_row) >> 42) * after_row
            + ((index * by_layer) >> 42) * after_layer
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self { cells: Vec::new(), words: Words::ZEROS, steps: (Size::new(0, 0), Vec::new()) }
    }

    #[inline(always)]
    fn load(&mut self, blocks: Blocks, block: Frame, window: &Window) {
        self.cells.resize(self.cells.len().max(1 << 16).max(block.size().cells() + 1), WALL);
        if !blocks.geometry.is_square() && self.steps.0 != block.size() {
            let steps = blocks
                .geometry
                .offsets()
                .into_iter()
                .map(|offset| block.size().step(offset) as u32);
            self.steps = (block.size(), steps.chain([0]).collect());
        }
        let rows = window.frame.rows(window.frame.around(block.owned, block.margins));
        for (row, copy) in rows.zip(self.cells.chunks_exact_mut(block.pitch())) {
            copy.copy_from_slice(&window.cells[row]);
        }
        self.cells[block.size().cells()] = WALL;
    }

    #[inline(always)]
    fn store(&self, block: Frame, window: &mut Window) {
        let rows = window.frame.rows(window.frame.local(block.owned));
        for (from, to) in block.owned_rows().zip(rows) {
            for (stored, cell) in window.cells[to].iter_mut().zip(&self.cells[from]) {
                *stored = cell & !MARK;
            }
        }
    }

    /// [`Index::locate`] on a square lattice. The compiler vectorises this, as
    /// long as it has no branch. A block that `IS_REGULAR` has the usual size and does not wrap, so
    /// most of the work is compiled away.
    #[inline(always)]
    fn locate_on_square<const IS_REGULAR: bool>(
        &self,
        blocks: Blocks,
        block: Frame,
        indices: &mut [[u16; BATCH]; 2],
    ) {
        let Size { width, height, .. } = if IS_REGULAR { FLAT_BLOCK } else { block.owned.size };
        let [least_x, least_y] = [width, height].map(|side| (65536 % side) as u16);
        let [period_x, period_y] = [(0, width), (1, height)]
            .map(|(axis, side)| if !IS_REGULAR && blocks.wraps(axis) { side } else { 0 });
        let corner = block.index(block.owned.corner());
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
            indices[0][tick] = index(x, y) & stands | nowhere & !stands;
            indices[1][tick] = other & stands | nowhere & !stands;
        }
    }

    /// Applies or defers the first `count` ticks of the batch that has these `indices`, and returns the sets of those that it
    /// has deferred. `class` gives the habitat class of a site.
    #[inline(never)]
    fn apply<I: Index, const HAS_RIM: bool>(
        &mut self,
        outcomes: &OutcomeTable,
        class: impl Fn(usize) -> u8,
        (indices, salt, count): (&[[I; BATCH]; 2], u64, usize),
    ) -> [u64; BATCH / SET] {
        let length = if size_of::<I>() == 2 { 1 << 16 } else { self.cells.len() };
        let (cells, outcomes) = (&mut self.cells[..length], outcomes.lookup());
        let (events, mut sets) = (self.words.field(Field::Event), [0; BATCH / SET]);
        for (set, first) in sets.iter_mut().zip((0..count.min(BATCH)).step_by(SET)) {
            let (ticks, mut marks) = (first..count.min(first + SET).min(BATCH), Marks::default());
            for tick in ticks.clone() {
                let (site, other) = (indices[0][tick].get(), indices[1][tick].get());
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
