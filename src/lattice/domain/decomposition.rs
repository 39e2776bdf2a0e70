//! Cuts a lattice into one box-shaped tile for each rank.

use std::cmp::Reverse;
use std::ops::Range;

use crate::geometry::{Boundary, Geometry, Lattice, Region, Size};
use crate::world::{World, block_of};

/// A graph is never split over ranks, so its chunks can be longer than those of a row of cells.
pub const NODES_IN_CHUNK: Size = Size::new(1 << 16, 1);

/// The shape of the state of a model on this `geometry`.
pub fn world_of(geometry: Geometry) -> World {
    let (size, is_graph) = (geometry.lattice.size, geometry.graph.is_some());
    let chunk = if is_graph { NODES_IN_CHUNK } else { chunk_size(size) };
    World::Lattice { size, chunk, sites: geometry.sites(), is_graph }
}

/// The size of a chunk: the unit of which tiles are made, and in which snapshots are stored. It
/// depends on the lattice's size alone, so a run file is the same from any number of ranks.
pub fn chunk_size(size: Size) -> Size {
    // More chunks would outgrow HDF5's cache of their index; larger ones are slow to read from.
    const MOST_CHUNKS: usize = 16384;
    const MOST_CELLS: usize = 1 << 22;
    let mut chunk = block_of(size);
    loop {
        let count = size.in_units_of(chunk);
        if count.cells() <= MOST_CHUNKS || chunk.cells() >= MOST_CELLS {
            return chunk;
        }
        let mut sides = chunk.sides();
        sides[count.longest_axis()] *= 2;
        chunk = Size::of_sides(sides);
    }
}

/// One side of the lattice, cut between chunks into `parts` nearly equal parts.
#[derive(Debug, Clone, Copy)]
struct AxisCut {
    length: usize,
    chunk: usize,
    parts: usize,
}

impl AxisCut {
    fn new(length: usize, chunk: usize, most_parts: usize) -> Self {
        let whole = Self { length, chunk, parts: 1 };
        Self { parts: most_parts.min(whole.chunks()), ..whole }
    }

    /// The number of chunks along the side. A remainder of under half a chunk joins its neighbour,
    /// so no tile is thinner than a halo.
    fn chunks(self) -> usize {
        ((self.length + self.chunk / 2) / self.chunk).max(1)
    }

    /// The cells of the part with this `index`.
    fn part(self, index: usize) -> Range<usize> {
        let edge = |index| match index == self.parts {
            true => self.length,
            false => index * self.chunks() / self.parts * self.chunk,
        };
        edge(index)..edge(index + 1)
    }

    /// The length of the longest part, with its last chunk counted as whole.
    fn longest(self) -> usize {
        self.chunks().div_ceil(self.parts) * self.chunk
    }
}

/// The cost of updating and sending a model's ghost cells, as the number of columns and rows that
/// would add as much work to a tile.
#[derive(Debug, Clone, Copy)]
pub struct GhostCost {
    /// The cost of the ghost columns of a tile that has another tile beside it.
    pub columns: usize,
    /// The cost of the ghost columns of a tile that spans a torus, and so is its own neighbour.
    pub wrapped_columns: usize,
    /// The cost of the ghost rows, or of the ghost layers, on one side of a tile.
    pub rows: usize,
}

/// A grid of tiles, numbered like sites. Tile `n` belongs to rank `n`.
#[derive(Debug, Clone, Copy)]
pub struct Decomposition {
    pub lattice: Lattice,
    across: AxisCut,
    down: AxisCut,
    deep: AxisCut,
}

impl Decomposition {
    /// Of all cuts into at most `ranks` tiles, takes the one whose largest tile is the least work,
    /// ghost cells included. A tie goes to the cut with more tiles.
    pub fn new(lattice: Lattice, ranks: usize, cost: GhostCost) -> Self {
        Self::in_units_of(block_of(lattice.size), lattice, ranks, cost)
    }

    /// Like [`Decomposition::new`], but it cuts only at multiples of a `unit`, whose sides are powers
    /// of two.
    pub fn in_units_of(unit: Size, lattice: Lattice, ranks: usize, cost: GhostCost) -> Self {
        let (Lattice { size, boundary }, chunk) = (lattice, chunk_size(lattice.size));
        let cut = move |axis: usize, parts| {
            AxisCut::new(size.sides()[axis], chunk.sides()[axis].max(unit.sides()[axis]), parts)
        };
        let candidates = (1..=cut(2, ranks).parts).flat_map(|layers| {
            (1..=cut(0, ranks / layers).parts).map(move |columns| Self {
                lattice,
                across: cut(0, columns),
                down: cut(1, ranks / layers / columns),
                deep: cut(2, layers),
            })
        });
        let work = |cut: &Self| {
            let columns = match (boundary, cut.across.parts) {
                (Boundary::Periodic, 1) => cost.wrapped_columns,
                (Boundary::Walls, 1) => 0,
                _ => cost.columns,
            };
            let with_ghosts = |cut: AxisCut| {
                let sides = if boundary == Boundary::Periodic { 2 } else { 2.min(cut.parts - 1) };
                (cut.longest() + sides * cost.rows) as u128
            };
            (cut.across.longest() + columns) as u128 * with_ghosts(cut.down) * with_ghosts(cut.deep)
        };
        candidates
            .min_by_key(|cut| (work(cut), Reverse(cut.tiles())))
            .expect("one column of tiles is always possible")
    }

    /// The number of tiles, which may be less than the number of ranks.
    pub fn tiles(&self) -> usize {
        self.parts().cells()
    }

    /// The number of tiles along each axis.
    fn parts(&self) -> Size {
        Size::cubic(self.across.parts, self.down.parts, self.deep.parts)
    }

    /// The cells that a `tile` owns.
    pub fn region(&self, tile: usize) -> Region {
        let [column, row, layer] = self.parts().place(tile);
        let ranges = [self.across.part(column), self.down.part(row), self.deep.part(layer)];
        Region::between(ranges.each_ref().map(|range| range.start), ranges.map(|range| range.end))
    }

    /// The tile next to `tile` in a direction of a flat lattice. On a torus that may be `tile` itself.
    pub fn neighbour(&self, tile: usize, direction: (isize, isize)) -> Option<usize> {
        let columns = self.across.parts;
        let tiles = Lattice { size: Size::new(columns, self.down.parts), ..self.lattice };
        let (column, row) = tiles.neighbour(tile % columns, tile / columns, direction)?;
        Some(row * columns + column)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::lattice::{HALO, Window};
    use crate::testing::{GHOST_COST, seeded};

    fn cut(width: usize, height: usize, ranks: usize) -> Decomposition {
        let size = Size::new(width, height);
        Decomposition::new(Lattice { size, boundary: Boundary::Walls }, ranks, GHOST_COST)
    }

    #[test]
    fn many_ranks_cut_both_sides_and_few_cut_only_rows() {
        let shape = |cut: Decomposition| (cut.across.parts, cut.down.parts);
        assert_eq!(shape(cut(1024, 1024, 64)), (4, 16));
        assert_eq!(shape(cut(1001, 703, 64)), (4, 11));
        assert_eq!(shape(cut(8192, 8192, 2)), (1, 2));
        assert_eq!(shape(cut(15, 15, 64)), (1, 1));
    }

    #[test]
    fn a_cube_is_cut_along_all_three_axes() {
        let cube = Lattice { size: Size::cubic(512, 512, 512), boundary: Boundary::Periodic };
        let cost = GhostCost { columns: 32, wrapped_columns: 32, rows: 16 };
        assert_eq!(Decomposition::new(cube, 64, cost).parts(), Size::cubic(4, 4, 4));
    }

    #[test]
    fn a_torus_is_not_cut_across_if_only_that_would_give_it_ghost_columns() {
        let torus = Lattice { size: Size::new(1024, 128), boundary: Boundary::Periodic };
        let columns = |wrapped_columns| {
            let cost = GhostCost { columns: 512, wrapped_columns, rows: 64 };
            Decomposition::new(torus, 2, cost).across.parts
        };
        assert_eq!([512, 0].map(columns), [2, 1]);
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn tiles_cover_the_lattice_once_in_whole_chunks(
            width in prop_oneof![1..1500usize, 1..200_000usize],
            height in prop_oneof![1..400usize, 1..200_000usize],
            ranks in 1..100usize,
        ) {
            let decomposition = cut(width, height, ranks);
            let tiles = decomposition.tiles();
            let regions: Vec<Region> = (0..tiles).map(|tile| decomposition.region(tile)).collect();
            let chunk = chunk_size(Size::new(width, height));
            prop_assert!(tiles <= ranks);
            prop_assert_eq!(regions.iter().map(|r| r.size.cells()).sum::<usize>(), width * height);
            // The ranks that are left once the idle ones have gone must find the same cut.
            let again = cut(width, height, tiles);
            for (tile, region) in regions.iter().enumerate() {
                prop_assert_eq!(*region, again.region(tile));
                prop_assert!(region.right() <= width && region.bottom() <= height);
                prop_assert!(region.x % chunk.width == 0 && region.y % chunk.height == 0);
                prop_assert!(region.size.width >= Window::<2>::OVERLAP.min(width));
                prop_assert!(region.size.height >= HALO.min(height));
                prop_assert!(regions[..tile].iter().all(|other| !other.overlaps(*region)));
            }
        }
    }
}
