//! Counting a world that is cut into tiles, one on each rank.
//!
//! A rank counts the pairs whose left or upper cell it owns, and a reduction adds up the ranks:
//!
//! 1. It counts the pairs within its tile, on the bit planes if the tile is large.
//! 2. It fetches a strip as wide as the longest distance from the next tile along each axis, and
//!    counts the pairs that cross into it.
//! 3. The search for the correlation length asks for further distances, one at a time.
//!
//! Clusters, and bonds that do not lie along the axes, are counted in a copy of the tile with a halo.

use std::array::from_fn;
use std::sync::Arc;

use super::bits::{AddPairs, Scratch};
use super::bonds::{count_bonds, count_edges};
use super::distant::TileLine;
use super::hoshen_kopelman::{self, ClusterCounter};
use super::packed::PackedTile;
use super::{Counts, HaloTile, Needs, Tiling, UnlikePairs, bytes, length};
use crate::geometry::{Geometry, Graph, Size};
use crate::lattice::HALO;
use crate::parallel::Comm;
use crate::simd::Isa;
use crate::world::{Cells, NO_DATA, PAIR_WORDS, Snapshot, block_of};

/// A tile of up to this many cells is counted in bytes, since its bit planes are mostly padding.
const SMALL_TILE: usize = 8192;

pub struct TileCounter {
    /// The two parts of [`Needs::split`].
    needs: Needs,
    bond_needs: Option<Needs>,
    /// For the second part and for clusters, unless the world is a graph.
    halo_tile: Option<HaloTile>,
    clusters: Option<ClusterCounter>,
    graph: Option<Arc<Graph>>,
    /// The lattice, or `None` for bots.
    geometry: Option<Geometry>,
    comm: Comm,
    /// For each axis, the ranks of the tiles before and after this one.
    neighbours: [[Option<usize>; 2]; 3],
    /// The line of tiles along each axis, if the correlation length needs it.
    lines: Vec<TileLine>,
    counts: Counts,
    scratch: Box<Scratch>,
    /// The tile's cells as bytes, while a count needs them in that form.
    unpacked: Option<Vec<u8>>,
}

impl TileCounter {
    /// A counter for a world of `places` sites or bots. The `snapshot` is this rank's part of it.
    ///
    /// # Collective
    pub fn new(
        needs: Needs,
        geometry: Option<Geometry>,
        graph: Option<Arc<Graph>>,
        places: u64,
        snapshot: Snapshot,
        comm: &Comm,
    ) -> Self {
        let (needs, bond_needs) = geometry.map_or((needs, None), |geometry| needs.split(geometry));
        let (mut neighbours, mut lines) = ([[None; 2]; 3], Vec::new());
        let (mut halo_tile, mut clusters) = (None, None);
        let needs_tiles = needs != Needs::default() || bond_needs.is_some();
        if let Some(geometry) = geometry.filter(|geometry| geometry.graph.is_none() && needs_tiles)
        {
            let (tiling, rank) =
                (Tiling::new(geometry, snapshot.cells().region(), comm), comm.rank());
            neighbours = from_fn(|axis| [-1, 1].map(|steps| tiling.beside(rank, axis, steps)));
            lines.extend(
                (0..3).filter(|_| needs.length).map(|axis| TileLine::new(&tiling, axis, rank)),
            );
            halo_tile = (bond_needs.is_some() || needs.clusters)
                .then(|| HaloTile::new(&tiling, geometry.measured(), 1, NO_DATA, comm));
            let frame = halo_tile.as_ref().filter(|_| needs.clusters).map(|tile| tile.window.frame);
            clusters = frame.map(|frame| ClusterCounter::new(geometry, &tiling, frame));
        }
        let (comm, counts) = (comm.clone(), Counts { places, ..Counts::default() });
        let scratch = Box::new([[[0; PAIR_WORDS]; 16]; 2]);
        Self {
            needs,
            bond_needs,
            halo_tile,
            clusters,
            graph,
            geometry,
            comm,
            neighbours,
            lines,
            counts,
            scratch,
            unpacked: None,
        }
    }

    /// Counts the whole world, given this rank's `snapshot` and the populations of all `species`.
    ///
    /// # Collective
    pub fn count(&mut self, snapshot: Snapshot, species: &[u64]) -> &Counts {
        species.clone_into(&mut self.counts.populations);
        let (needs, states) = (self.needs, species.len() + 1);
        let Some(geometry) = self.geometry else { return &self.counts };
        let cells = snapshot.cells();
        let window = self.halo_tile.as_mut().map(|tile| {
            tile.fill(cells, |_, _| {}, &self.comm);
            &tile.window
        });
        if let Some((counter, window)) = self.clusters.as_ref().zip(window) {
            self.counts.clusters = counter.count(window, species.len(), &self.comm);
        } else if let Some(graph) = self.graph.as_ref().filter(|_| needs.clusters) {
            self.counts.clusters = hoshen_kopelman::of_graph(graph, &cells.states(), species.len());
        }
        if let Some(needs) = self.bond_needs {
            let mut totals = vec![0; needs.counters_at(1, states)];
            window.iter().for_each(|window| count_bonds(geometry, window, states, &mut totals));
            self.graph
                .iter()
                .for_each(|graph| count_edges(graph, &cells.states(), states, &mut totals));
            self.comm.all_reduce(&mut totals);
            needs.fill(totals.into_iter(), &mut self.counts);
            self.counts.unlike.clear();
        }
        if needs.distances().next().is_some() {
            let mut totals = Vec::from_iter(
                needs.distances().map(|distance| vec![0; needs.counters_at(distance, states)]),
            );
            for axis in geometry.axes() {
                self.count_within(cells, axis, 1, &mut totals);
                self.count_across(cells, axis, geometry.lattice.size, &mut totals);
            }
            let mut totals = totals.concat();
            self.comm.all_reduce(&mut totals);
            needs.fill(totals.into_iter(), &mut self.counts);
            if needs.length {
                let near = self.counts.clone();
                let count_at = |distance| self.count_at(cells, geometry, distance);
                self.counts.length = Some(length::search(&near, geometry, count_at));
            }
        }
        self.unpacked = None;
        &self.counts
    }

    /// Counts the whole world's pairs at one `distance`, for the correlation length.
    ///
    /// # Collective
    fn count_at(&mut self, cells: &dyn Cells, geometry: Geometry, distance: usize) -> UnlikePairs {
        let (mut within, mut leaving) = ([vec![0; 2]], UnlikePairs::default());
        for axis in geometry.axes_at(distance) {
            self.count_within(cells, axis, distance, &mut within);
            self.lines[axis].count(cells, distance, &self.comm, &mut leaving);
        }
        let mut sums = [within[0][0] + leaving.occupied, within[0][1] + leaving.unlike];
        self.comm.all_reduce(&mut sums);
        UnlikePairs { occupied: sums[0], unlike: sums[1] }
    }

    /// Adds the pairs along an `axis` that lie within the tile to the `totals`, which have an entry
    /// for each distance from the `shortest` on.
    fn count_within(
        &mut self,
        cells: &dyn Cells,
        axis: usize,
        shortest: usize,
        totals: &mut [Vec<u64>],
    ) {
        let (size, states) = (cells.region().size, self.counts.populations.len() + 1);
        let is_by_states = totals[0].len() > 2;
        let within = (shortest..size.sides()[axis]).zip(totals);
        let (isa, scratch) = (Isa::widest(), &mut *self.scratch);
        if let Some(planes) = cells.planes().filter(|_| size.cells() > SMALL_TILE) {
            for (distance, counters) in within {
                let offset = if axis == 0 { [distance, 0] } else { [0, distance] };
                planes.pairs(offset, &mut |pairs| {
                    isa.run(AddPairs { pairs, states, counters, scratch })
                });
            }
            return;
        }
        let unpacked = self.unpacked.get_or_insert_with(|| {
            let mut bytes = vec![0; size.cells()];
            cells.read_with_gaps(cells.region(), &mut bytes);
            bytes
        });
        if is_by_states && PackedTile::suits(size) {
            let packed = PackedTile::new(unpacked, size, states);
            for (distance, counters) in within {
                packed.pairs(axis, distance, |pairs| {
                    isa.run(AddPairs { pairs, states, counters, scratch })
                });
            }
            return;
        }
        // Along the columns, a whole layer is one line in which a step is a row.
        let stride: usize = size.sides()[..axis].iter().product();
        for (distance, totals) in within {
            let (length, offset) = (stride * size.sides()[axis], stride * distance);
            unpacked
                .chunks(length)
                .for_each(|line| bytes::add(line, &line[offset..], states, totals));
        }
    }

    /// Adds the pairs that cross the tile's far edge along an `axis` to the `totals` of each distance.
    /// A *line* here is all the cells that have the same distance from that edge.
    ///
    /// # Collective
    fn count_across(&self, cells: &dyn Cells, axis: usize, whole: Size, totals: &mut [Vec<u64>]) {
        let (tile, reach) = (cells.region(), totals.len());
        let (lines, length) =
            (tile.size.sides()[axis], tile.size.cells() / tile.size.sides()[axis]);
        let words = length.div_ceil(8);
        let read = |first: usize| {
            let mut strip = vec![0u64; reach.min(lines) * words];
            for (at, words) in (tile.corner()[axis] + first..).zip(strip.chunks_mut(words)) {
                let bytes = &mut bytemuck::cast_slice_mut(words)[..length];
                let line = tile.with_range(axis, at..at + 1);
                if axis > 0 {
                    cells.read_with_gaps(line, bytes);
                    continue;
                }
                for (z, column) in line.range(2).zip(bytes.chunks_mut(line.size.height)) {
                    (line.y..).zip(column).for_each(|(y, byte)| *byte = cells.cell([at, y, z]));
                }
            }
            strip
        };
        let [before, after] = self.neighbours[axis];
        if before.or(after).is_none() {
            return;
        }
        // A neighbour may be thinner than the reach, and then passes on what lies beyond it.
        let (first, mut beyond) = (read(0), Vec::new());
        let thinnest = if whole.is_cubic() { block_of(whole).sides()[axis] / 2 } else { HALO };
        for _ in 0..reach.div_ceil(thinnest.min(whole.sides()[axis])) {
            let sent = Vec::from_iter(first.iter().chain(&beyond).take(reach * words).copied());
            let mut coming = [0];
            self.comm.send_receive((before, &[sent.len() as u64]), (after, &mut coming));
            beyond.resize(coming[0] as usize, 0);
            self.comm.send_receive((before, &sent), (after, &mut beyond));
        }
        let (last, states) = (read(lines.saturating_sub(reach)), self.counts.populations.len() + 1);
        for (back, near) in last.chunks(words).rev().enumerate() {
            for (far, totals) in beyond.chunks(words).zip(&mut totals[back..]) {
                let [near, far] = [near, far].map(|line| &bytemuck::cast_slice(line)[..length]);
                bytes::add(near, far, states, totals);
            }
        }
    }
}
