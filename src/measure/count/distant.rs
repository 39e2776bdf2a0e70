//! Counting the pairs that leave a tile, at one distance of any length.
//!
//! Along an axis, the partners of a tile's cells fill the tile's own span, shifted by the distance.
//! The shifted span overlaps a few tiles of the same row or column, and each of them sends its piece.

use std::ops::Range;

use super::{Tiling, UnlikePairs};
use crate::geometry::{Region, Size};
use crate::parallel::Comm;
use crate::world::{Cells, block_of};

/// A piece travels in bands of about this many cells.
const CELLS_AT_A_TIME: usize = 1 << 22;

/// The line of tiles along one axis that this rank is in.
pub struct TileLine {
    axis: usize,
    /// Whether the last tile is joined to the first.
    is_ring: bool,
    /// Where each tile begins, and then where the lattice ends.
    edges: Vec<usize>,
    /// This rank's place in the line.
    place: usize,
    /// The difference between the ranks of two neighbouring tiles of the line.
    rank_stride: usize,
}

impl TileLine {
    /// The line along an `axis` through the tile of a `rank`.
    pub fn new(tiling: &Tiling, axis: usize, rank: usize) -> Self {
        let (grid, edges) = (tiling.grid.size, tiling.edges[axis].clone());
        let (place, rank_stride) = (grid.place(rank)[axis], grid.sides()[..axis].iter().product());
        Self { axis, is_ring: tiling.is_torus(), edges, place, rank_stride }
    }

    fn tiles(&self) -> usize {
        self.edges.len() - 1
    }

    /// The coordinates of the cells in the tile at `place` whose partners lie `hops` tiles further
    /// on, and the coordinates of those partners.
    fn overlap(&self, place: usize, hops: usize, distance: usize) -> Option<[Range<usize>; 2]> {
        let (laps, other) = ((place + hops) / self.tiles(), (place + hops) % self.tiles());
        let lap = laps * self.edges[self.tiles()];
        let start = (self.edges[place] + distance).max(self.edges[other] + lap);
        let end = (self.edges[place + 1] + distance).min(self.edges[other + 1] + lap);
        (start < end && (self.is_ring || laps == 0))
            .then(|| [start - distance..end - distance, start - lap..end - lap])
    }

    /// Adds the pairs whose first cell is in this rank's tile, and that cross an edge of it.
    ///
    /// # Collective
    pub fn count(&self, cells: &dyn Cells, distance: usize, comm: &Comm, pairs: &mut UnlikePairs) {
        let (region, tiles) = (cells.region(), self.tiles());
        // The bands follow each other along the slowest of the other axes.
        let band_axis =
            if region.size.is_cubic() && self.axis < 2 { 2 } else { usize::from(self.axis != 1) };
        let across = region.range(band_axis);
        let cross_section = region.size.cells() / across.len() / region.size.sides()[self.axis];
        let rank_at = |place: usize| {
            comm.rank() - self.place * self.rank_stride + place % tiles * self.rank_stride
        };
        let thickness = (CELLS_AT_A_TIME / distance / cross_section).max(1);
        for hops in 1..=tiles {
            let behind = (self.place + tiles - hops) % tiles;
            let sent = self.overlap(behind, hops, distance).map(|[_, partners]| partners);
            let kept = self.overlap(self.place, hops, distance).map(|[firsts, _]| firsts);
            if sent.is_none() && kept.is_none() {
                continue;
            }
            for start in across.clone().step_by(thickness) {
                let read = |along: &Option<Range<usize>>| {
                    let band =
                        region.with_range(band_axis, start..across.end.min(start + thickness));
                    along.clone().map_or_else(Vec::new, |along| {
                        read_words(cells, band.with_range(self.axis, along))
                    })
                };
                let (outgoing, firsts) = (read(&sent), read(&kept));
                let mut partners = vec![0; firsts.len()];
                comm.send_receive(
                    (sent.as_ref().map(|_| rank_at(behind)), &outgoing),
                    (kept.as_ref().map(|_| rank_at(self.place + hops)), &mut partners),
                );
                pairs.add(bytemuck::cast_slice(&firsts), bytemuck::cast_slice(&partners));
            }
        }
    }
}

/// Reads a `region`, a byte for each cell, padded with empty cells to whole words.
fn read_words(cells: &dyn Cells, region: Region) -> Vec<u64> {
    // Cells are read from the beginning of a block.
    let wider = region.extended_to_start_of(Size::new(block_of(cells.region().size).width, 1));
    let mut states = vec![0; wider.size.cells()];
    cells.read_sites(wider, &mut states);
    let mut words = vec![0; region.size.cells().div_ceil(8)];
    bytemuck::cast_slice_mut(&mut words)[..region.size.cells()]
        .copy_from_slice(&region.cut_from(wider, &states));
    words
}
