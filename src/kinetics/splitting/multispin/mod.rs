//! The parallel schedule's kernel, by multi-spin coding: one vector operation updates up to 512 pairs.
//!
//! In plain form (`reference.rs`), a pass is: for each pair of the pass's pairing, draw a random
//! number, and exchange or react if it is below the probability.
//!
//! Layout: a cell's state is one bit in each of 1 to 4 planes, and a plane stores its four
//! sublattices (x mod 2, y mod 2) apart. In any pairing, the first cells of the pairs fill two
//! sublattices, and their partners the other two. So a word of first cells faces a word of
//! partners, after a shift by at most one row and one bit.
//!
//! Cache blocking: the tile is cut into bands of rows. A batch of passes moves down it as a
//! wavefront, each pass a little behind the one before, so that a band is fetched from memory once
//! for them all.

mod interior;
mod row_ends;
mod walls;

use std::ops::Range;

use self::interior::Zone;
use self::row_ends::RowEnds;
use self::walls::Walls;
use super::pass::{HabitatPlanes, Pairing, Pairs, Pass, word_address};
use super::scheme::Scheme;
use crate::lattice::{Plane, PlaneLayout, Stage, Sublattice, Tile, Window};
use crate::simd::{Isa, MAX_LANES, Vector, Vectorized};

/// The number of words of a sublattice in a band, unless one row has more. All planes of a band
/// then fit the L1 cache.
const BAND_WORDS: usize = 256;

#[derive(Clone)]
pub struct MultispinKernel {
    pub isa: Isa,
    band_rows: usize,
    /// The [`word_address`] of each word of a sublattice.
    addresses: Plane,
    row_ends: RowEnds,
    /// For each word of a band, the bits that begin a pair.
    paired: Plane,
    /// For each plane, a band's partners, shifted by one bit so that they face their first cells.
    shifted: [Plane; 4],
    /// The shifted partners for each plane of the habitat, and then room for a mask.
    shifted_classes: Vec<Plane>,
    walls: Option<Walls>,
}

impl MultispinKernel {
    /// `planes` and `class_planes` are the numbers of planes of the states and of the habitat
    /// classes.
    pub fn new(window: &Window<2>, [planes, class_planes]: [usize; 2], isa: Isa) -> Self {
        let PlaneLayout { pitch, rows, .. } = window.layout();
        // The cost of a row, if a band costs its words in whole vectors and four more to set up.
        let cost =
            |rows: &usize| ((rows * pitch).div_ceil(MAX_LANES) + 4) * BAND_WORDS.pow(2) / rows;
        let band_rows = match rows * pitch <= 2 * BAND_WORDS {
            true => rows,
            false => (1..=BAND_WORDS / pitch).min_by_key(cost).unwrap_or(1),
        };
        let columns: Vec<usize> = window.columns().map(|columns| columns.start).collect();
        let mut addresses = Plane::zeros(rows * pitch + MAX_LANES);
        for (row, addresses) in addresses.chunks_mut(pitch).take(rows).enumerate() {
            for (address, &x) in addresses.iter_mut().zip(&columns) {
                *address = word_address(x, window.global_y(2 * row));
            }
        }
        let room = band_rows * pitch + MAX_LANES;
        let shifted = |is_used| Plane::zeros(if is_used { room + 2 * pitch } else { 0 });
        Self {
            isa,
            band_rows,
            addresses,
            row_ends: RowEnds::new(window, room),
            paired: Plane::zeros(room),
            shifted: std::array::from_fn(|n| shifted(n < planes)),
            shifted_classes: (0..=class_planes).map(|_| shifted(class_planes > 0)).collect(),
            walls: Walls::new(window),
        }
    }

    /// The memory of the addresses, and of the tables that are as long as a row.
    pub fn bytes(window: &Window<2>, planes: usize) -> u64 {
        let PlaneLayout { pitch, rows, .. } = window.layout();
        8 * (pitch * (rows + 11 + 3 * planes)) as u64
    }

    /// The most passes that a batch should have. A wavefront spans about one row for every four
    /// passes, and should stay in the L2 cache.
    pub fn longest_batch(layout: &PlaneLayout<2>) -> usize {
        (32768 / layout.pitch).clamp(8, 256)
    }

    /// Applies one `stage` of a `batch` of passes, and calls `meanwhile` between bands. Each pass comes
    /// with the number of ghost rows that are stale by then, which it skips.
    pub fn apply(
        &mut self,
        (tile, habitat): (&mut Tile<2>, Option<&Tile<2>>),
        scheme: &Scheme,
        batch: &[(Pass, usize)],
        stage: Stage,
        meanwhile: &mut dyn FnMut(),
    ) {
        for zone in Zone::of_stage(tile.window, batch.iter().map(|(pass, _)| pass.pairing), stage) {
            self.isa.run(Wavefront { kernel: self, tile, habitat, scheme, batch, zone, meanwhile });
        }
    }

    /// Applies half of a pass: the pairs whose first cell is in one of its two sublattices, and in
    /// the window's rows `ys`.
    #[inline(always)]
    fn apply_half<V: Vector>(
        &mut self,
        tile: &mut Tile<2>,
        habitat: Option<&Tile<2>>,
        scheme: &Scheme,
        pass: &Pass,
        half: usize,
        ys: Range<usize>,
    ) {
        let (layout, Pairing { parity, dx, dy }) = (tile.layout, pass.pairing);
        let sublattice = match dx {
            0 => Sublattice { x: half, y: parity },
            _ => Sublattice { x: parity, y: half },
        };
        let rows = layout.rows_within(sublattice, ys);
        if rows.is_empty() {
            return;
        }
        // The first word of the partners, and whether each lies one bit further along its row.
        let to_y = (2 * rows.start + sublattice.y).wrapping_add_signed(dy);
        let partners = layout.locate((sublattice.x + dx) % 2, to_y).0;
        let (start, words) = (rows.start * layout.pitch, rows.len() * layout.pitch);
        let (whole, is_shifted) = (words.next_multiple_of(V::LANES), sublattice.x + dx == 2);
        let mut paired = &self.row_ends.paired(pass.pairing, half)[..whole];
        if words < whole {
            self.paired[..whole].copy_from_slice(paired);
            self.paired[words..whole].fill(0);
            paired = &self.paired[..whole];
        }

        if is_shifted {
            for (plane, shifted) in tile.planes.iter().zip(&mut self.shifted) {
                self.row_ends.shift::<V>(plane, partners, shifted, words);
            }
        }
        let firsts = layout.start(sublattice) + start;
        let mut pairs = Pairs {
            planes: tile.planes.len(),
            first: Default::default(),
            second: Default::default(),
            paired,
            addresses: &self.addresses[start..][..whole],
            half,
            classes: None,
        };
        if let Some(Tile { planes, .. }) = habitat {
            let (mask, shifted) = self.shifted_classes.split_last_mut().expect("it has a mask");
            let mut sides = <[[&[u64]; 4]; 2]>::default();
            for (n, (plane, shifted)) in planes.iter().zip(shifted).enumerate() {
                if is_shifted {
                    self.row_ends.shift::<V>(plane, partners, shifted, words);
                }
                sides[0][n] = &plane[firsts..];
                sides[1][n] =
                    if is_shifted { &shifted[layout.pitch..] } else { &plane[partners..] };
            }
            pairs.classes = Some(HabitatPlanes { planes: planes.len(), sides, mask });
        }
        for (n, (plane, shifted)) in tile.planes.iter_mut().zip(&mut self.shifted).enumerate() {
            let runs = plane.get_disjoint_mut([firsts..firsts + whole, partners..partners + whole]);
            let [first, second] = runs.expect("sublattices are disjoint");
            pairs.first[n] = first;
            pairs.second[n] =
                if is_shifted { &mut shifted[layout.pitch..][..whole] } else { second };
        }
        scheme.update_pairs::<V>(pass, pairs);
        if is_shifted {
            for (plane, shifted) in tile.planes.iter_mut().zip(&self.shifted) {
                self.row_ends.shift_back::<V>(shifted, &mut plane[partners..], words);
            }
        }
    }
}

/// A batch of passes on its way down a tile.
struct Wavefront<'a> {
    kernel: &'a mut MultispinKernel,
    tile: &'a mut Tile<2>,
    habitat: Option<&'a Tile<2>>,
    scheme: &'a Scheme,
    batch: &'a [(Pass, usize)],
    zone: Zone,
    meanwhile: &'a mut dyn FnMut(),
}

impl Vectorized for Wavefront<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { kernel, tile, habitat, scheme, batch, zone, meanwhile } = self;
        let (window, band) = (tile.window, 2 * kernel.band_rows);
        let height = window.size.height;
        let has_bottom = window.interior().bottom() < height;
        // How many rows, rounded up to even, a pass's pairs reach above and below a band.
        let reach = |Pairing { parity, dx, dy }: Pairing| {
            [dy < 0, dy > 0 && (dx == 1 || parity == 1)]
                .map(|out| 2 * usize::from(out && band < height))
        };
        let total_lag: usize = batch.iter().flat_map(|(pass, _)| reach(pass.pairing)).sum();
        for front in (zone.bounds.start / band * band..zone.bounds.end + total_lag).step_by(band) {
            meanwhile();
            let mut zone = zone.clone();
            // Each pass runs `lag` rows behind the front, clear of the rows that earlier passes
            // have yet to finish.
            let mut lag = 0;
            for (pass, stale) in batch {
                let [above, below] = reach(pass.pairing);
                lag += below;
                // Leaves out the stale ghost rows, and a row whose partners are outside the window.
                let top = usize::from(pass.pairing.dy < 0).max(*stale.min(&window.top));
                let skipped =
                    usize::from(pass.pairing.dy > 0).max(if has_bottom { *stale } else { 0 });
                let rows = zone.next_rows(pass.pairing);
                let ys = front.saturating_sub(lag).max(rows.start)
                    ..(front + band).saturating_sub(lag).min(rows.end);
                let (start, end) = (ys.start.max(top), ys.end.min(height - skipped));
                lag += above;
                if start < end {
                    for half in 0..2 {
                        kernel.apply_half::<V>(tile, habitat, scheme, pass, half, start..end);
                    }
                }
                if let Some(walls) = kernel.walls.as_ref().filter(|_| scheme.updates_unpaired(pass))
                {
                    walls.apply(tile, habitat, &kernel.addresses, scheme, pass, ys);
                }
            }
        }
    }
}
