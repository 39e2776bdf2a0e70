//! How a lattice is cut into tiles, which the ranks work out from their own tiles.

use std::array::from_fn;
use std::ops::Range;

use crate::geometry::{Boundary, Geometry, Lattice, Region, Size};
use crate::parallel::Comm;

/// The tiles form a grid, and their ranks are numbered like its sites.
pub struct Tiling {
    pub grid: Lattice,
    /// For each axis, where each tile begins, and then where the lattice ends.
    pub edges: [Vec<usize>; 3],
}

impl Tiling {
    /// The tiling in which this rank has this `tile`.
    ///
    /// # Collective
    pub fn new(geometry: Geometry, tile: Region, comm: &Comm) -> Self {
        let is_on_axis = |axis| (0..3).all(|other| other == axis || tile.corner()[other] == 0);
        let mut sides: [u64; 3] = from_fn(|axis| is_on_axis(axis).into());
        comm.all_reduce(&mut sides);
        let size = Size::of_sides(sides.map(|side| side as usize));
        let edges = from_fn(|axis| {
            let mut starts = vec![0; size.sides()[axis]];
            if is_on_axis(axis) {
                starts[size.place(comm.rank())[axis]] = tile.corner()[axis] as u64;
            }
            comm.all_reduce(&mut starts);
            starts.into_iter().map(|start| start as usize).chain([geometry.side(axis)]).collect()
        });
        Self { grid: Lattice { size, ..geometry.lattice }, edges }
    }

    pub fn is_torus(&self) -> bool {
        self.grid.boundary == Boundary::Periodic
    }

    pub fn tile_of(&self, rank: usize) -> Region {
        let place = self.grid.size.place(rank);
        let corner = |further: usize| from_fn(|axis| self.edges[axis][place[axis] + further]);
        Region::between(corner(0), corner(1))
    }

    /// The rank whose tile lies a number of `steps` along an `axis` from the tile of a `rank`, unless
    /// that is behind a wall.
    pub fn beside(&self, rank: usize, axis: usize, steps: isize) -> Option<usize> {
        let offset = from_fn(|along| if along == axis { steps } else { 0 });
        Some(self.grid.size.number(self.grid.moved(self.grid.size.place(rank), offset)?))
    }

    /// For each of some `coordinates` along an `axis`, how often it occurs in the tiles if each is
    /// extended by a `margin` at its far end. On a torus, the coordinates may lie beyond the last cell.
    pub fn copies(&self, axis: usize, coordinates: Range<usize>, margin: usize) -> Vec<u64> {
        let ends = &self.edges[axis][1..];
        let side = ends[ends.len() - 1];
        let copies = |coordinate: usize| {
            // A cell is in the margin of each tile that ends at most that far before it.
            let within = (0..margin).filter_map(|back| match self.is_torus() {
                true => Some((coordinate + side * margin - back - 1) % side + 1),
                false => coordinate.checked_sub(back),
            });
            1 + within.filter(|end| ends.binary_search(end).is_ok()).count() as u64
        };
        coordinates.map(copies).collect()
    }
}
