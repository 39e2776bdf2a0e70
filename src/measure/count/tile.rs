//! Counting a world that is cut into tiles. A rank counts the pairs whose left or upper cell it owns.

use ndarray::Array2;

use super::bits::{AddPairs, Scratch};
use super::distant::TileLine;
use super::{UnlikePairs, bytes, hoshen_kopelman, length};
use crate::geometry::{Geometry, Lattice, Region, Size};
use crate::lattice::HALO;
use crate::measure::{Counts, Needs};
use crate::parallel::Comm;
use crate::simd::Isa;
use crate::world::{Cells, PAIR_WORDS, Snapshot};

/// Up to so many cells, a tile's words are too empty to be worth counting on.
const SMALL_TILE: usize = 8192;

pub struct TileCounter {
    needs: Needs,
    /// Bots have none.
    bonds: Option<Geometry>,
    comm: Comm,
    /// For rows and then columns, the ranks before this one and after it.
    neighbours: [[Option<usize>; 2]; 2],
    /// For rows and then columns, if the correlation length is needed.
    lines: Vec<TileLine>,
    counts: Counts,
    scratch: Box<Scratch>,
}

impl TileCounter {
    /// For a world of so many `places`, of which this rank has the `snapshot`.
    ///
    /// # Collective
    pub fn new(
        needs: Needs,
        bonds: Option<Geometry>,
        places: u64,
        snapshot: Snapshot,
        comm: &Comm,
    ) -> Self {
        let (mut neighbours, mut lines) = ([[None; 2]; 2], Vec::new());
        if let Some(bonds @ Geometry { lattice, .. }) = bonds {
            let mut columns = [u64::from(snapshot.cells().region().y == 0)];
            comm.all_reduce(&mut columns);
            let (columns, rank) = (columns[0] as usize, comm.rank());
            let tiles = Lattice { size: Size::new(columns, comm.size() / columns), ..lattice };
            let beside = |side| tiles.neighbour(rank % columns, rank / columns, side);
            let sides = [[(-1, 0), (1, 0)], [(0, -1), (0, 1)]];
            neighbours =
                sides.map(|own| own.map(|side| beside(side).map(|(x, y)| y * columns + x)));
            let line = |axis| TileLine::new(bonds, axis, snapshot.cells(), columns, comm);
            lines.extend((0..2).filter(|_| needs.length).map(line));
        }
        let (counts, scratch) =
            (Counts { places, ..Counts::default() }, Box::new([[[0; PAIR_WORDS]; 16]; 2]));
        Self { needs, bonds, comm: comm.clone(), neighbours, lines, counts, scratch }
    }

    /// The whole world has so many of each `species`.
    ///
    /// # Collective
    pub fn count(&mut self, snapshot: Snapshot, species: &[u64]) -> &Counts {
        species.clone_into(&mut self.counts.species);
        let (needs, states) = (self.needs, species.len() + 1);
        let Some(bonds) = self.bonds else { return &self.counts };
        let cells = snapshot.cells();
        if needs.distances().next().is_some() {
            let mut numbers =
                Vec::from_iter(needs.distances().map(|own| vec![0; needs.numbers(own, states)]));
            let mut plain = None;
            for axis in bonds.axes() {
                self.count_within(cells, axis, 1, &mut plain, &mut numbers);
                self.count_across(cells, axis, bonds.lattice.size, &mut numbers);
            }
            let mut numbers = numbers.concat();
            self.comm.all_reduce(&mut numbers);
            needs.fill(numbers.into_iter(), &mut self.counts);
            if needs.length {
                let near = self.counts.clone();
                let count_at = |distance| self.count_at(cells, bonds, distance, &mut plain);
                self.counts.length = Some(length::search(&near, bonds, count_at));
            }
        }
        if needs.clusters {
            let read = |y, row: &mut [u8]| read_row(cells, y, row);
            self.counts.clusters = hoshen_kopelman::clusters(bonds, species.len(), read);
        }
        &self.counts
    }

    /// The whole world's pairs at one `distance`, for the correlation length.
    ///
    /// # Collective
    fn count_at(
        &mut self,
        cells: &dyn Cells,
        bonds: Geometry,
        distance: usize,
        plain: &mut Option<Array2<u8>>,
    ) -> UnlikePairs {
        let (mut within, mut leaving) = ([vec![0; 2]], UnlikePairs::default());
        for axis in bonds.axes_at(distance) {
            self.count_within(cells, axis, distance, plain, &mut within);
            self.lines[axis].count(cells, distance, &self.comm, &mut leaving);
        }
        let mut sums = [within[0][0] + leaving.occupied, within[0][1] + leaving.unlike];
        self.comm.all_reduce(&mut sums);
        UnlikePairs { occupied: sums[0], unlike: sums[1] }
    }

    /// The pairs along an `axis` that lie within the tile, at the distances from the `shortest`. Its
    /// cells are kept in `plain` if it takes those.
    fn count_within(
        &mut self,
        cells: &dyn Cells,
        axis: usize,
        shortest: usize,
        plain: &mut Option<Array2<u8>>,
        numbers: &mut [Vec<u64>],
    ) {
        let (Region { x, y, size }, states) = (cells.region(), self.counts.species.len() + 1);
        let within = (shortest..[size.width, size.height][axis]).zip(numbers);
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
        let plain = plain.get_or_insert_with(|| {
            let mut plain = Array2::zeros((size.height, size.width));
            cells.read(x, y, plain.view_mut());
            plain
        });
        let plain = plain.as_slice().expect("a fresh array is contiguous");
        for (distance, numbers) in within {
            let (line, offset) =
                [(size.width, distance), (plain.len(), distance * size.width)][axis];
            plain.chunks(line).for_each(|own| bytes::add(own, &own[offset..], states, numbers));
        }
    }

    /// The pairs that cross the tile's right or lower edge, from the lines of cells on either side of it.
    fn count_across(&self, cells: &dyn Cells, axis: usize, whole: Size, numbers: &mut [Vec<u64>]) {
        let (Region { x, y, size }, reach) = (cells.region(), numbers.len());
        let (lines, length, side) =
            [(size.width, size.height, whole.width), (size.height, size.width, whole.height)][axis];
        let words = length.div_ceil(8);
        let read = |first: usize| {
            let mut strip = vec![0u64; reach.min(lines) * words];
            for (line, words) in (first..).zip(strip.chunks_mut(words)) {
                let bytes = &mut bytemuck::cast_slice_mut(words)[..length];
                match axis {
                    0 => (y..).zip(bytes).for_each(|(y, own)| *own = cells.cell(x + line, y)),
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
        let (last, states) = (read(lines.saturating_sub(reach)), self.counts.species.len() + 1);
        for (back, own) in last.chunks(words).rev().enumerate() {
            for (other, numbers) in beyond.chunks(words).zip(&mut numbers[back..]) {
                let [own, other] = [own, other].map(|line| &bytemuck::cast_slice(line)[..length]);
                bytes::add(own, other, states, numbers);
            }
        }
    }
}

fn read_row(cells: &dyn Cells, y: usize, row: &mut [u8]) {
    let row = ndarray::ArrayViewMut2::from_shape((1, row.len()), row).expect("it has that size");
    cells.read(cells.region().x, y, row);
}
