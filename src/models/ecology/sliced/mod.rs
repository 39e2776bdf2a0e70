//! The bit-sliced kernel: one vector operation serves as many pairs as it has bits.
//!
//! With a period of 2, the first cells of a pass's pairs are two whole classes, and their partners
//! the other two, at most one row and one bit apart. A batch of passes goes down the tile as a
//! wavefront, so that a band of rows is fetched once and then stays in the cache.

mod exchange;
mod react;
mod rows;

use std::ops::Range;

use self::react::Reactions;
use self::rows::Rows;
use super::plan::{self, Action, Pairing, Pass, Plan};
use crate::lattice::{Class, Layout, Tile, Window};
use crate::simd::philox::{CHAINS, Keys};
use crate::simd::{Isa, MAX_LANES, Vector, Vectorized};

/// The words that the widest loop takes at a time. Every table reaches that far past its end.
const STRIDE: usize = CHAINS * MAX_LANES;

/// The words of a class in a band, unless one row has more. All planes then fit the L1 cache.
const BAND_WORDS: usize = 256;

pub struct SlicedKernel {
    pub isa: Isa,
    band_rows: usize,
    /// The Philox counter of each word of a class.
    counters: Vec<u64>,
    rows: Rows,
    reactions: Reactions,
    /// For each word of a band, the bits that begin a pair.
    paired: Vec<u64>,
    /// A band's partners, moved by one bit to line up.
    shifted: [Vec<u64>; 4],
}

/// The pairs of one class in one band.
struct Pairs<'a, const N: usize> {
    first: [&'a mut [u64]; N],
    second: [&'a mut [u64]; N],
    paired: &'a [u64],
    counters: &'a [u64],
}

/// The random words of the pairs of one class in one pass.
struct Dice<'a> {
    pass: &'a Pass,
    keys: Keys,
    half: usize,
}

impl SlicedKernel {
    pub fn new(window: &Window<2>, plan: &Plan, isa: Isa) -> Self {
        let Layout { pitch, rows, .. } = window.layout();
        // A band costs its words in whole strides, and about one more to set up.
        let cost =
            |rows: &usize| ((rows * pitch).div_ceil(STRIDE) + 1) * BAND_WORDS * STRIDE / rows;
        let band_rows = match rows * pitch <= 2 * BAND_WORDS {
            true => rows,
            false => (1..=BAND_WORDS / pitch).min_by_key(cost).unwrap_or(1),
        };
        let columns: Vec<usize> = window.columns().map(|columns| columns.start).collect();
        let mut counters = Vec::with_capacity(rows * pitch + STRIDE);
        for y in (0..rows).map(|row| window.global_y(2 * row)) {
            counters.extend(columns.iter().map(|&x| plan::counter(x, y)));
        }
        counters.extend([0; STRIDE]);
        let room = band_rows * pitch + STRIDE;
        Self {
            isa,
            band_rows,
            counters,
            rows: Rows::new(window, room),
            reactions: Reactions::new(plan),
            paired: vec![0; room],
            shifted: std::array::from_fn(|_| vec![0; room + 2 * pitch]),
        }
    }

    /// The counters, and the tables that are as long as a row.
    pub fn bytes(window: &Window<2>) -> u64 {
        let Layout { pitch, rows, .. } = window.layout();
        8 * (pitch * (rows + 16)) as u64
    }

    /// A wavefront spans about a row for every four passes, and should stay in the L2 cache.
    pub fn longest_batch(layout: &Layout<2>) -> usize {
        (32768 / layout.pitch).clamp(8, 256)
    }

    /// Each pass comes with the ghost rows that are spoilt by then, and are not worth playing.
    pub fn play(&mut self, tile: &mut Tile<2>, batch: &[(Pass, usize)]) {
        match tile.planes.len() {
            2 => self.isa.run(Batch::<2> { kernel: self, tile, batch }),
            3 => self.isa.run(Batch::<3> { kernel: self, tile, batch }),
            _ => self.isa.run(Batch::<4> { kernel: self, tile, batch }),
        }
    }

    /// Plays the pairs whose first cell is in one of the two classes, and among the window's rows `ys`.
    #[inline(always)]
    fn play_half<V: Vector, const N: usize>(
        &mut self,
        tile: &mut Tile<2>,
        dice: &Dice,
        ys: Range<usize>,
    ) {
        let (layout, Pairing { parity, dx, dy }) = (tile.layout, dice.pass.pairing);
        let class = match dx {
            0 => Class { x: dice.half, y: parity },
            _ => Class { x: parity, y: dice.half },
        };
        let rows = layout.rows_within(class, ys);
        if rows.is_empty() {
            return;
        }
        let to_y = (2 * rows.start + class.y).wrapping_add_signed(dy);
        let partners = layout.locate((class.x + dx) % 2, to_y).0;
        let (start, words) = (rows.start * layout.pitch, rows.len() * layout.pitch);
        let (whole, is_shifted) = (words.next_multiple_of(CHAINS * V::LANES), class.x + dx == 2);
        self.paired[..words].copy_from_slice(&self.rows.paired(dice.pass.pairing)[..words]);
        self.paired[words..words + STRIDE].fill(0);

        if is_shifted {
            for (plane, shifted) in tile.planes.iter().zip(&mut self.shifted) {
                self.rows.shift::<V>(plane, partners, shifted, words);
            }
        }
        let own = layout.start(class) + start;
        let mut pairs = Pairs::<N> {
            first: [(); N].map(|()| Default::default()),
            second: [(); N].map(|()| Default::default()),
            paired: &self.paired[..whole],
            counters: &self.counters[start..][..whole],
        };
        for (n, (plane, shifted)) in tile.planes[..N].iter_mut().zip(&mut self.shifted).enumerate()
        {
            let runs = plane.get_disjoint_mut([own..own + whole, partners..partners + whole]);
            let [first, second] = runs.expect("classes lie apart");
            pairs.first[n] = first;
            pairs.second[n] =
                if is_shifted { &mut shifted[layout.pitch..][..whole] } else { second };
        }
        match dice.pass.action {
            Action::Exchange(chance) => exchange::play::<V, N>(pairs, dice, chance),
            Action::React => self.reactions.play::<V, N>(pairs, dice, words),
        }
        if is_shifted {
            for (plane, shifted) in tile.planes.iter_mut().zip(&self.shifted) {
                self.rows.shift_back::<V>(shifted, &mut plane[partners..], words);
            }
        }
    }
}

struct Batch<'a, const N: usize> {
    kernel: &'a mut SlicedKernel,
    tile: &'a mut Tile<2>,
    batch: &'a [(Pass, usize)],
}

impl<const N: usize> Vectorized for Batch<'_, N> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { kernel, tile, batch } = self;
        let (window, band) = (tile.window, 2 * kernel.band_rows);
        let height = window.size.height;
        let has_bottom = window.interior().bottom() < height;
        // In rows of cells: whether a pass's pairs reach above and below an even band.
        let reach = |Pairing { parity, dx, dy }: Pairing| {
            [dy < 0, dy > 0 && (dx == 1 || parity == 1)]
                .map(|out| 2 * usize::from(out && band < height))
        };
        let total_lag: usize = batch.iter().flat_map(|(pass, _)| reach(pass.pairing)).sum();
        for front in (0..height + total_lag).step_by(band) {
            // A pass stays clear of the rows that those before it have yet to finish.
            let mut lag = 0;
            for (pass, spoilt) in batch {
                let [above, below] = reach(pass.pairing);
                lag += below;
                let top = usize::from(pass.pairing.dy < 0).max(*spoilt.min(&window.top));
                let unplayed =
                    usize::from(pass.pairing.dy > 0).max(if has_bottom { *spoilt } else { 0 });
                let start = front.saturating_sub(lag).max(top);
                let end = (front + band).saturating_sub(lag).min(height - unplayed);
                lag += above;
                if start < end {
                    let keys = Keys::new(pass.key);
                    for half in 0..2 {
                        kernel.play_half::<V, N>(tile, &Dice { pass, keys, half }, start..end);
                    }
                }
            }
        }
    }
}
