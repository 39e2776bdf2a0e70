//! Counting the pairs that leave a tile, at one distance of any length.
//!
//! Along an axis, the partners of a tile's cells fill the tile's own span, shifted by the distance.
//! The shifted span overlaps a few tiles of the same row or column, and each of them sends its piece.

use std::ops::Range;

use ndarray::{Array2, s};

use super::UnlikePairs;
use crate::geometry::{Boundary, Geometry, Region};
use crate::parallel::Comm;
use crate::world::{BLOCK, Cells};

/// A piece travels in bands of about this many cells.
const CELLS_AT_A_TIME: usize = 1 << 22;

/// The row or the column of tiles that this rank is in.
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
    /// The line through this rank's `tile` along an `axis`. The tiles form
    /// a number of `columns`, and are numbered row by row.
    ///
    /// # Collective
    pub fn new(geometry: Geometry, axis: usize, tile: Region, columns: usize, comm: &Comm) -> Self {
        let position = [comm.rank() % columns, comm.rank() / columns];
        let mut edges = vec![0; [columns, comm.size() / columns][axis]];
        if position[1 - axis] == 0 {
            edges[position[axis]] = [tile.x, tile.y][axis] as u64;
        }
        comm.all_reduce(&mut edges);
        let starts = edges.into_iter().map(|edge| edge as usize);
        let edges = starts.chain([geometry.side(axis)]).collect();
        let is_ring = geometry.lattice.boundary == Boundary::Periodic;
        Self { axis, is_ring, edges, place: position[axis], rank_stride: [1, columns][axis] }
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
        let across = [region.y..region.bottom(), region.x..region.right()][self.axis].clone();
        let rank_at = |place: usize| {
            comm.rank() - self.place * self.rank_stride + place % tiles * self.rank_stride
        };
        let thickness = (CELLS_AT_A_TIME / distance).max(1);
        for hops in 1..=tiles {
            let behind = (self.place + tiles - hops) % tiles;
            let sent = self.overlap(behind, hops, distance).map(|[_, partners]| partners);
            let kept = self.overlap(self.place, hops, distance).map(|[firsts, _]| firsts);
            if sent.is_none() && kept.is_none() {
                continue;
            }
            for start in across.clone().step_by(thickness) {
                let read = |along: &Option<Range<usize>>| {
                    let band = start..across.end.min(start + thickness);
                    along.clone().map_or_else(Vec::new, |along| match self.axis {
                        0 => read_words(cells, along, band),
                        _ => read_words(cells, band, along),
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

/// Reads a rectangle of cells, a byte each and row after row, padded with empty cells to whole words.
fn read_words(cells: &dyn Cells, columns: Range<usize>, rows: Range<usize>) -> Vec<u64> {
    // Cells are read from the beginning of a block.
    let skipped = columns.start % BLOCK.width;
    let mut wider = Array2::zeros((rows.len(), skipped + columns.len()));
    cells.read(columns.start - skipped, rows.start, wider.view_mut());
    let mut words = vec![0; (rows.len() * columns.len()).div_ceil(8)];
    let lines = bytemuck::cast_slice_mut(&mut words).chunks_mut(columns.len());
    for (line, row) in lines.zip(wider.slice(s![.., skipped..]).rows()) {
        line.copy_from_slice(row.to_slice().expect("rows are contiguous"));
    }
    words
}
