//! Pair correlations of a stored lattice, counted as those of a running one are.

use ndarray::{ArrayView, ArrayView2, Axis};

use crate::error::{Error, Result};
use crate::geometry::{Boundary, Geometry, Lattice, Region, Size};
use crate::lattice::{Tile, Window};
use crate::measure::{Estimate, Length, Needs, TileCounter, correlation};
use crate::parallel::Comm;
use crate::store::StoredRun;
use crate::world::Snapshot;

/// The population of each species, without the empty cells.
pub fn species_counts(cells: impl Iterator<Item = u8>) -> [u64; 15] {
    let mut counts = [0; 16];
    cells.for_each(|cell| counts[usize::from(cell)] += 1);
    *counts.last_chunk().expect("there is one fewer")
}

/// A whole lattice on bit planes.
pub struct Pattern {
    bonds: Geometry,
    tile: Tile<2>,
    counts: [u64; 15],
}

pub struct Correlations {
    /// C(r), from r = 1.
    pub by_distance: Vec<Estimate>,
    pub length: Result<Length, &'static str>,
}

impl Pattern {
    fn empty(bonds: Geometry, species: usize) -> Self {
        let window = Window::of_words(bonds.lattice, Region::whole(bonds.lattice.size));
        Self { bonds, tile: Tile::empty(window, species.ilog2() as usize + 1), counts: [0; 15] }
    }

    pub fn of_snapshot(stored: &StoredRun, snapshot: usize, bonds: Geometry) -> Result<Self> {
        let (mut pattern, mut y) = (Self::empty(bonds, stored.species.len()), 0);
        stored.read_lines(snapshot, |row| {
            pattern.place(y, ArrayView::from(row).insert_axis(Axis(0)));
            y += 1;
            Ok::<_, Error>(())
        })?;
        Ok(pattern)
    }

    /// Of a sample of a world, which has no seam.
    pub fn of_sample(cells: ArrayView2<u8>, has_columns: bool, species: usize) -> Self {
        let size = Size::new(cells.ncols(), cells.nrows());
        let lattice = Lattice { size, boundary: Boundary::Walls };
        let mut pattern = Self::empty(
            Geometry {
                lattice,
                neighbours: if has_columns {
                    crate::geometry::Neighbours::Four
                } else {
                    crate::geometry::Neighbours::Two
                },
            },
            species,
        );
        pattern.place(0, cells);
        pattern
    }

    /// Takes whole rows, from row `y` on.
    fn place(&mut self, y: usize, cells: ArrayView2<u8>) {
        self.tile.write(0, y, cells);
        let more = species_counts(cells.iter().copied());
        self.counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
    }

    /// With C(r) up to the `range`.
    pub fn correlations(&self, range: usize) -> Correlations {
        let (needs, snapshot) = (
            Needs { reach: range, length: true, ..Needs::default() },
            Snapshot::Lattice(&self.tile),
        );
        let cells = self.bonds.lattice.size.cells() as u64;
        let mut counter =
            TileCounter::new(needs, Some(self.bonds), cells, snapshot, &Comm::single());
        let counts = counter.count(snapshot, &self.counts);
        Correlations {
            by_distance: correlation::by_distance(counts).collect(),
            length: counts.length.expect("it was asked for"),
        }
    }
}
