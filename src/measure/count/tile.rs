//! Counting a world that is cut into tiles, one on each rank.
//!
//! A rank counts the pairs whose left or upper cell it owns, and a reduction adds up the ranks:
//!
//! 1. It counts the pairs within its tile, on the bit planes if the tile is large.
//! 2. It fetches a strip as wide as the longest distance from the right and from below, and counts
//!    the pairs that cross those two edges.
//! 3. The search for the correlation length asks for further distances, one at a time.

use super::bits::{AddPairs, Scratch};
use super::distant::TileLine;
use super::{Counts, Needs, UnlikePairs, bytes, hoshen_kopelman, length};
use crate::geometry::{Geometry, Lattice, Region, Size};
use crate::lattice::HALO;
use crate::parallel::Comm;
use crate::simd::Isa;
use crate::world::{Cells, PAIR_WORDS, Snapshot};

/// A tile of up to this many cells is counted in bytes, since its bit planes are mostly padding.
const SMALL_TILE: usize = 8192;

pub struct TileCounter {
    needs: Needs,
    /// The lattice, or `None` for bots.
    geometry: Option<Geometry>,
    comm: Comm,
    /// For each axis, the ranks of the tiles before and after this one.
    neighbours: [[Option<usize>; 2]; 2],
    /// The line of tiles along each axis, if the correlation length is needed.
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
        places: u64,
        snapshot: Snapshot,
        comm: &Comm,
    ) -> Self {
        let (mut neighbours, mut lines) = ([[None; 2]; 2], Vec::new());
        if let Some(geometry @ Geometry { lattice, .. }) = geometry {
            let mut columns = [u64::from(snapshot.cells().region().y == 0)];
            comm.all_reduce(&mut columns);
            let (columns, rank) = (columns[0] as usize, comm.rank());
            let tiles = Lattice { size: Size::new(columns, comm.size() / columns), ..lattice };
            let beside = |side| tiles.neighbour(rank % columns, rank / columns, side);
            let sides = [[(-1, 0), (1, 0)], [(0, -1), (0, 1)]];
            neighbours =
                sides.map(|pair| pair.map(|side| beside(side).map(|(x, y)| y * columns + x)));
            let line =
                |axis| TileLine::new(geometry, axis, snapshot.cells().region(), columns, comm);
            lines.extend((0..2).filter(|_| needs.length).map(line));
        }
        let (comm, counts) = (comm.clone(), Counts { places, ..Counts::default() });
        let scratch = Box::new([[[0; PAIR_WORDS]; 16]; 2]);
        Self { needs, geometry, comm, neighbours, lines, counts, scratch, unpacked: None }
    }

    /// Counts the whole world, given this rank's `snapshot` and the populations of all `species`.
    ///
    /// # Collective
    pub fn count(&mut self, snapshot: Snapshot, species: &[u64]) -> &Counts {
        species.clone_into(&mut self.counts.populations);
        let (needs, states) = (self.needs, species.len() + 1);
        let Some(geometry) = self.geometry else { return &self.counts };
        let cells = snapshot.cells();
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
        if needs.clusters {
            let read = |y, row: &mut [u8]| read_row(cells, y, row);
            self.counts.clusters = hoshen_kopelman::clusters(geometry, species.len(), read);
        }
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
        let within = (shortest..[size.width, size.height][axis]).zip(totals);
        if let Some(planes) = cells.planes().filter(|_| size.cells() > SMALL_TILE) {
            let (isa, scratch) = (Isa::widest(), &mut *self.scratch);
            for (distance, counters) in within {
                let offset = if axis == 0 { [distance, 0] } else { [0, distance] };
                planes.pairs(offset, &mut |pairs| {
                    isa.run(AddPairs { pairs, states, counters, scratch })
                });
            }
            return;
        }
        let unpacked = self.unpacked.get_or_insert_with(|| {
            let mut states = vec![0; size.cells()];
            cells.read_sites(cells.region(), &mut states);
            states
        });
        for (distance, totals) in within {
            // Along the columns, the whole tile is one line in which a step is a row.
            let (length, offset) =
                [(size.width, distance), (unpacked.len(), distance * size.width)][axis];
            unpacked
                .chunks(length)
                .for_each(|line| bytes::add(line, &line[offset..], states, totals));
        }
    }

    /// Adds the pairs that cross the tile's right or lower edge to the `totals` of each distance.
    /// A *line* here is a column or a row of cells that runs parallel to that edge.
    ///
    /// # Collective
    fn count_across(&self, cells: &dyn Cells, axis: usize, whole: Size, totals: &mut [Vec<u64>]) {
        let (Region { x, y, size }, reach) = (cells.region(), totals.len());
        let (lines, length, side) =
            [(size.width, size.height, whole.width), (size.height, size.width, whole.height)][axis];
        let words = length.div_ceil(8);
        let read = |first: usize| {
            let mut strip = vec![0u64; reach.min(lines) * words];
            for (line, words) in (first..).zip(strip.chunks_mut(words)) {
                let bytes = &mut bytemuck::cast_slice_mut(words)[..length];
                match axis {
                    0 => (y..).zip(bytes).for_each(|(y, state)| *state = cells.cell(x + line, y)),
                    _ => read_row(cells, y + line, bytes),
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
        for _ in 0..reach.div_ceil(HALO.min(side)) {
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

fn read_row(cells: &dyn Cells, y: usize, row: &mut [u8]) {
    cells.read_sites(Region { y, size: Size::new(row.len(), 1), ..cells.region() }, row);
}
