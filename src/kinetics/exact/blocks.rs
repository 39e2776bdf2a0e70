//! The fixed blocks of a lattice, each of which draws its own ticks.
//!
//! A *span* is a box of blocks: a [`Region`] that counts blocks instead of cells.

use std::array::from_fn;

use super::window::{Margins, OpenSides};
use crate::geometry::{Boundary, Geometry, Region, Size};
use crate::kinetics::System;
use crate::lattice::{Decomposition, GhostCost};

/// The usual size of a block of a flat lattice. A larger one would defer fewer ticks, but leave the
/// L1 cache.
pub const FLAT_BLOCK: Size = Size::new(256, 128);
/// In three dimensions far more of a block is rim, so it is as large as the L2 cache allows.
const CUBIC_BLOCK: Size = Size::cubic(64, 64, 64);

/// A remainder of the lattice that is thinner than this joins the last block, and a thicker one is
/// a block of its own. With its border, a block of a square lattice then has under 2^16 cells. It is at most half a
/// block, so that every edge of a [`Decomposition`]'s tiles is an edge of blocks.
const THINNEST_FLAT: Size = Size::new(128, 32);
const THINNEST_CUBIC: Size = Size::cubic(16, 16, 16);

/// The deferred ticks along a cut cost about as much as this many more rows or columns.
const GHOST_COST: GhostCost = GhostCost { columns: 32, wrapped_columns: 32, rows: 16 };

#[derive(Debug, Clone, Copy)]
pub struct Blocks {
    pub geometry: Geometry,
    /// The usual size of a block.
    pub size: Size,
    /// The number of blocks along each axis.
    pub count: Size,
    /// How many steps to neighbours a tick reads beyond its two cells.
    pub reach: usize,
    /// Whether a torus has images of its cells in its margins. It does unless pair rules act on a
    /// square lattice, whose kernel wraps its coordinates.
    has_images: bool,
    /// Whether the world is one block without margins, in which an
    /// [`Adjacency`](crate::geometry::Adjacency) finds the neighbours.
    pub is_numbered: bool,
}

impl Blocks {
    pub fn of(&System { ref process, geometry, .. }: &System) -> Self {
        let (size, thinnest) = match geometry.lattice.size.is_cubic() {
            true => (CUBIC_BLOCK, THINNEST_CUBIC),
            false => (FLAT_BLOCK, THINNEST_FLAT),
        };
        let rules = process.neighbourhood_rules();
        let reach = rules.map_or(0, |rules| rules.reach);
        // A share must be current at every tick. And on a very thin torus, a tick would be within
        // the reach of its own image, so neither could come first.
        let is_thin = geometry.lattice.boundary == Boundary::Periodic
            && geometry.axes().any(|axis| geometry.side(axis) <= geometry.radius * (1 + reach));
        let is_lattice = geometry.graph.is_none() && !geometry.is_well_mixed();
        let is_divisible = is_lattice
            && rules.is_none_or(|rules| rules.is_synchronous() || !(rules.needs_tally || is_thin));
        let along = |axis: usize| {
            let length = if is_divisible { geometry.side(axis) } else { 0 };
            ((length + size.sides()[axis] - thinnest.sides()[axis]) / size.sides()[axis]).max(1)
        };
        let count = Size::of_sides(from_fn(along));
        let is_numbered = !is_lattice
            || (count.cells() == 1 && !geometry.is_square() && !process.is_synchronous());
        let has_images = rules.is_some() || !geometry.is_square();
        Self { geometry, size, count, reach, has_images, is_numbered }
    }

    /// Cuts the lattice into tiles of whole blocks.
    pub fn decomposition(self, ranks: usize) -> Decomposition {
        let rows = if self.has_seams(1) || self.has_seams(2) { GHOST_COST.rows } else { 0 };
        let ranks = ranks.min(self.count.cells());
        Decomposition::in_units_of(
            self.size,
            self.geometry.lattice,
            ranks,
            GhostCost { rows, ..GHOST_COST },
        )
    }

    /// Whether sites have neighbours along an `axis` of the window.
    fn has_bonds(self, axis: usize) -> bool {
        let Self { geometry, is_numbered, .. } = self;
        !is_numbered && [true, geometry.has_columns(), geometry.lattice.size.is_cubic()][axis]
    }

    /// Whether any bond along an `axis` joins two blocks, or a block to an image of itself. Only a
    /// lone block keeps its images up to date, and needs no seam with them.
    pub fn has_seams(self, axis: usize) -> bool {
        let meets_itself = self.has_images && self.is_periodic() && self.count.cells() > 1;
        self.has_bonds(axis) && (meets_itself || self.count.sides()[axis] > 1)
    }

    fn is_periodic(self) -> bool {
        self.geometry.lattice.boundary == Boundary::Periodic
    }

    /// Whether a block is its own neighbour along an `axis`, because it spans a torus.
    pub fn wraps(self, axis: usize) -> bool {
        self.is_periodic() && !self.has_seams(axis)
    }

    /// How many cells from its site a tick can touch or read. A rim is as deep.
    pub fn rim(self) -> usize {
        self.geometry.radius * (1 + self.reach)
    }

    /// The cells beyond each side of a block that its ticks can touch or read.
    pub fn border(self) -> Margins {
        let is_stored = |axis| self.has_bonds(axis) && (self.has_images || !self.wraps(axis));
        from_fn(|axis| if is_stored(axis) { self.rim() } else { 0 })
    }

    /// The depth of a halo that corresponds to this `depth` for pair rules among nearest neighbours.
    /// It must be at least two rims. Beyond those, a chain of ticks seldom takes the longest steps.
    pub fn halo(self, depth: usize) -> usize {
        // A cubic lattice's slices are shorter, and so are the chains.
        let beyond =
            if self.geometry.lattice.size.is_cubic() { (depth - 2) * 2 / 3 } else { depth - 2 };
        2 * self.rim() + beyond * (self.geometry.radius + 1) / 2 * (1 + self.reach)
    }

    /// The number of cells that are stored beyond each side of a tile: a `halo`, or else the border.
    pub fn margins(self, halo: usize) -> Margins {
        from_fn(|axis| if self.has_seams(axis) { halo } else { self.border()[axis] })
    }

    /// How far within a window's edges a tick must be to find all the cells that it reads.
    pub fn inset(self) -> Margins {
        from_fn(|axis| if self.has_seams(axis) { self.geometry.radius * self.reach } else { 0 })
    }

    pub fn open_sides(self, region: Region) -> OpenSides {
        from_fn(|axis| {
            let is_wall =
                |edge| !self.is_periodic() && (edge == 0 || edge == self.geometry.side(axis));
            [region.corner()[axis], region.ends()[axis]]
                .map(|edge| self.has_seams(axis) && !is_wall(edge))
        })
    }

    /// The cells of a `span`.
    pub fn cells(self, span: Region) -> Region {
        let edge = |axis: usize, block: usize| match block == self.count.sides()[axis] {
            true => self.geometry.side(axis),
            false => block * self.size.sides()[axis],
        };
        Region::between(
            from_fn(|axis| edge(axis, span.corner()[axis])),
            from_fn(|axis| edge(axis, span.ends()[axis])),
        )
    }

    /// The span of the blocks that have any of these `cells`.
    pub fn span(self, cells: Region) -> Region {
        let block = |axis: usize, at: usize| {
            (at / self.size.sides()[axis]).min(self.count.sides()[axis] - 1)
        };
        Region::between(
            from_fn(|axis| block(axis, cells.corner()[axis])),
            from_fn(|axis| block(axis, cells.ends()[axis] - 1) + 1),
        )
    }

    /// The span of a `block` and of all blocks that its ticks can touch or read, unless that begins
    /// before the first block.
    pub fn neighbourhood(self, block: Region) -> Option<Region> {
        let mut around = block;
        for axis in (0..3).filter(|&axis| self.has_seams(axis)) {
            let (at, more) = (block.corner()[axis], self.rim().div_ceil(self.size.sides()[axis]));
            around = around.with_range(axis, at.checked_sub(more)?..at + more + 1);
        }
        Some(around)
    }

    /// The number of a `block` in the whole lattice.
    pub fn number(self, block: Region) -> u64 {
        self.count.number(block.corner()) as u64
    }

    /// Cuts a `span` in two across its longest side, which keeps the rims of the halves small.
    /// Returns `None` for a single block.
    pub fn halves(self, span: Region) -> Option<[Region; 2]> {
        let blocks = span.size.sides();
        let axes = (0..3).filter(|&axis| blocks[axis] > 1);
        let axis = axes.max_by_key(|&axis| blocks[axis] * self.size.sides()[axis])?;
        Some(span.split(axis, blocks[axis] / 2))
    }
}

/// Each block of a `span`, in the order of their numbers, as a span of its own.
pub fn each_of(span: Region) -> impl Iterator<Item = Region> {
    span.pieces(Size::new(1, 1))
}

/// The place of a `block` in the order of [`each_of`].
pub fn place_in(span: Region, block: Region) -> usize {
    span.size.number(block.within(span).corner())
}
