//! The fixed blocks of a lattice, each of which draws its own ticks.
//!
//! A *span* is a rectangle of blocks: a [`Region`] that counts blocks instead of cells.

use crate::geometry::{Boundary, Geometry, Neighbours, Region, Size};
use crate::kinetics::System;
use crate::lattice::{Decomposition, GhostCost};

/// The usual size of a block. A larger one would defer fewer ticks, but leave the L1 cache.
pub const BLOCK: Size = Size::new(256, 128);

/// A remainder of the lattice that is thinner than this joins the last block, and a thicker one is
/// a block of its own. With its border, a block then has under 2^16 cells. It is at most half a
/// block, so that every edge of a [`Decomposition`]'s tiles is an edge of blocks.
const THINNEST: Size = Size::new(128, 32);

/// The deferred ticks along a cut cost about as much as this many more rows or columns.
const GHOST_COST: GhostCost = GhostCost { columns: 32, wrapped_columns: 32, rows: 16 };

/// For each axis, x first, whether a region is open at its start and at its end. A side is open if
/// ticks from outside the region can touch the cells along it.
pub type OpenSides = [[bool; 2]; 2];

#[derive(Debug, Clone, Copy)]
pub struct Blocks {
    pub geometry: Geometry,
    /// The number of blocks across and down.
    pub count: Size,
    /// How far beyond its two cells a tick reads.
    pub reach: usize,
    /// Whether rates read the cells. A torus then has images of its cells in its margins, where
    /// the kernel of pair rules wraps its coordinates.
    has_images: bool,
}

impl Blocks {
    pub fn of(System { process, geometry, .. }: &System) -> Self {
        let Size { width, height } = geometry.lattice.size;
        let across = (width + BLOCK.width - THINNEST.width) / BLOCK.width;
        let down = (height + BLOCK.height - THINNEST.height) / BLOCK.height;
        let rules = process.neighbourhood_rules();
        let reach = rules.map_or(0, |rules| rules.reach);
        // A share must be current at every tick. And on a very thin torus, a tick would be within
        // the reach of its own image, so neither could come first.
        let is_thin = geometry.lattice.boundary == Boundary::Periodic
            && geometry.axes().any(|axis| geometry.side(axis) < reach + 2);
        let is_indivisible =
            rules.is_some_and(|rules| (rules.needs_tally || is_thin) && !rules.is_synchronous());
        let count = match is_indivisible || geometry.neighbours == Neighbours::All {
            true => Size::new(1, 1),
            false => Size::new(across.max(1), down.max(1)),
        };
        Self { geometry: *geometry, count, reach, has_images: rules.is_some() }
    }

    /// Cuts the lattice into tiles of whole blocks.
    pub fn decomposition(self, ranks: usize) -> Decomposition {
        let rows = if self.has_seams(1) { GHOST_COST.rows } else { 0 };
        let ranks = ranks.min(self.count.cells());
        Decomposition::in_units_of(
            BLOCK,
            self.geometry.lattice,
            ranks,
            GhostCost { rows, ..GHOST_COST },
        )
    }

    /// Whether sites have neighbours along an `axis`, which is 0 for x and 1 for y.
    fn has_bonds(self, axis: usize) -> bool {
        self.geometry.neighbours != Neighbours::All && (axis == 0 || self.geometry.has_columns())
    }

    /// Whether any bond along an `axis` joins two blocks, or a block to an image of itself. Only a
    /// lone block keeps its images up to date, and needs no seam with them.
    pub fn has_seams(self, axis: usize) -> bool {
        let meets_itself = self.has_images && self.is_periodic() && self.count.cells() > 1;
        self.has_bonds(axis) && (meets_itself || [self.count.width, self.count.height][axis] > 1)
    }

    pub fn is_periodic(self) -> bool {
        self.geometry.lattice.boundary == Boundary::Periodic
    }

    /// Whether a block is its own neighbour along an `axis`, because it spans a torus.
    pub fn wraps(self, axis: usize) -> bool {
        self.is_periodic() && !self.has_seams(axis)
    }

    /// The columns and the rows beyond each side of a block that its ticks can touch or read.
    pub fn border(self) -> Size {
        let is_stored = |axis| self.has_bonds(axis) && (self.has_images || !self.wraps(axis));
        let along = |axis| if is_stored(axis) { 1 + self.reach } else { 0 };
        Size::new(along(0), along(1))
    }

    /// The number of cells that are stored beyond each side of a tile: a `halo`, or else the border.
    pub fn margins(self, halo: usize) -> Size {
        let along = |axis, border| if self.has_seams(axis) { halo } else { border };
        Size::new(along(0, self.border().width), along(1, self.border().height))
    }

    /// The part of a window of this `size` in which a tick finds all the cells that it reads.
    pub fn readable(self, size: Size) -> Region {
        let [x, y] = [0, 1].map(|axis| if self.has_seams(axis) { self.reach } else { 0 });
        Region { x, y, size: Size::new(size.width - 2 * x, size.height - 2 * y) }
    }

    pub fn open_sides(self, region: Region) -> OpenSides {
        let has_walls = self.geometry.lattice.boundary == Boundary::Walls;
        let along = |axis: usize, edges: [usize; 2]| {
            let is_wall = |edge| has_walls && (edge == 0 || edge == self.geometry.side(axis));
            edges.map(|edge| self.has_seams(axis) && !is_wall(edge))
        };
        [along(0, [region.x, region.right()]), along(1, [region.y, region.bottom()])]
    }

    /// The cells of a `span`.
    pub fn cells(self, span: Region) -> Region {
        let (size, x, y) =
            (self.geometry.lattice.size, span.x * BLOCK.width, span.y * BLOCK.height);
        let is_last = [span.right() == self.count.width, span.bottom() == self.count.height];
        let right = if is_last[0] { size.width } else { span.right() * BLOCK.width };
        let bottom = if is_last[1] { size.height } else { span.bottom() * BLOCK.height };
        Region { x, y, size: Size::new(right - x, bottom - y) }
    }

    /// The span of the blocks that have any of these `cells`.
    pub fn span(self, cells: Region) -> Region {
        let column = |x: usize| (x / BLOCK.width).min(self.count.width - 1);
        let row = |y: usize| (y / BLOCK.height).min(self.count.height - 1);
        let (x, y) = (column(cells.x), row(cells.y));
        let size = Size::new(column(cells.right() - 1) + 1 - x, row(cells.bottom() - 1) + 1 - y);
        Region { x, y, size }
    }

    /// The span of a `block` and of those that it has bonds with, unless that begins before the
    /// first block.
    pub fn neighbourhood(self, block: Region) -> Option<Region> {
        let [across, down] = [0, 1].map(|axis| usize::from(self.has_seams(axis)));
        let (x, y) = (block.x.checked_sub(across)?, block.y.checked_sub(down)?);
        Some(Region { x, y, size: Size::new(1 + 2 * across, 1 + 2 * down) })
    }

    /// The number of a `block` in the whole lattice, row by row.
    pub fn number(self, block: Region) -> u64 {
        (block.y * self.count.width + block.x) as u64
    }
}

/// Each block of a `span`, row by row, as a span of its own.
pub fn each_of(span: Region) -> impl Iterator<Item = Region> {
    span.pieces(Size::new(1, 1))
}

/// The place of a `block` in the order of [`each_of`].
pub fn place_in(span: Region, block: Region) -> usize {
    (block.y - span.y) * span.size.width + block.x - span.x
}

/// Cuts a `span` in two across its longer side, which keeps the rims of the halves short. Returns
/// `None` for a single block.
pub fn halves(span: Region) -> Option<[Region; 2]> {
    let (Size { width, height }, mut first, mut second) = (span.size, span, span);
    if width > 1 && width * BLOCK.width > height * BLOCK.height {
        first.size.width = width / 2;
        (second.x, second.size.width) = (first.right(), width - width / 2);
    } else {
        first.size.height = height / 2;
        (second.y, second.size.height) = (first.bottom(), height - height / 2);
    }
    (span.size.cells() > 1).then_some([first, second])
}
