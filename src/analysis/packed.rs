//! The pair correlations of a stored lattice, by the same counter that a running lattice has.

use ndarray::{ArrayView, ArrayView2, Axis};

use crate::error::{Error, Result};
use crate::geometry::{Boundary, Geometry, Lattice, Neighbours, Region, Size};
use crate::lattice::{Tile, Window};
use crate::measure::{Counts, Needs, TileCounter};
use crate::parallel::Comm;
use crate::store::StoredRun;
use crate::world::{EMPTY, NO_DATA, Snapshot};

/// The population of each species, without the empty cells.
pub fn species_counts(cells: impl Iterator<Item = u8>) -> [u64; 15] {
    let mut counts = [0; 16];
    cells.for_each(|cell| counts[usize::from(cell)] += 1);
    *counts.last_chunk().expect("the species follow the empty state")
}

/// The `states`, with each cell that has no data as an empty one.
pub fn without_gaps(states: &[u8]) -> Vec<u8> {
    states.iter().map(|&state| if state == NO_DATA { EMPTY } else { state }).collect()
}

/// A whole lattice, packed into bit planes.
pub struct PackedLattice {
    geometry: Geometry,
    tile: Tile<2>,
    /// The population of each species.
    counts: [u64; 15],
}

impl PackedLattice {
    fn empty(geometry: Geometry, species: usize) -> Self {
        let window = Window::of_words(geometry.lattice, Region::whole(geometry.lattice.size));
        Self { geometry, tile: Tile::empty(window, species.ilog2() as usize + 1), counts: [0; 15] }
    }

    pub fn of_snapshot(stored: &StoredRun, snapshot: usize, geometry: Geometry) -> Result<Self> {
        let (mut packed, mut y) = (Self::empty(geometry, stored.species.len()), 0);
        stored.read_lines(snapshot, |row| {
            packed.place(y, ArrayView::from(&without_gaps(row)).insert_axis(Axis(0)));
            y += 1;
            Ok::<_, Error>(())
        })?;
        Ok(packed)
    }

    /// Packs `cells` that were sampled from a world, and whose edges are therefore not joined.
    pub fn of_cells(cells: ArrayView2<u8>, neighbours: Neighbours, species: usize) -> Self {
        let size = Size::new(cells.ncols(), cells.nrows());
        let lattice = Lattice { size, boundary: Boundary::Walls };
        let mut packed = Self::empty(Geometry::new(lattice, neighbours), species);
        packed.place(0, cells);
        packed
    }

    /// Writes whole rows of `cells`, from row `y` on.
    fn place(&mut self, y: usize, cells: ArrayView2<u8>) {
        self.tile.write(0, y, cells);
        let more = species_counts(cells.iter().copied());
        self.counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
    }

    /// Counts the pairs up to the distance `range`, and searches for the correlation length.
    pub fn count(&self, range: usize) -> Counts {
        let needs = Needs { unlike_up_to: range, length: true, ..Needs::default() };
        let (snapshot, sites) = (Snapshot::Lattice(&self.tile), self.geometry.sites() as u64);
        let mut counter =
            TileCounter::new(needs, Some(self.geometry), None, sites, snapshot, &Comm::single());
        counter.count(snapshot, &self.counts).clone()
    }
}
