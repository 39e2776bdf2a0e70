//! Sizes, boundaries and rectangles. Row 0 is at the top.

use std::array::from_fn;
use std::fmt;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

/// The sides of a lattice, in cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// The number of layers. It is 1 unless the lattice is cubic.
    pub depth: usize,
}

impl Size {
    /// A size of `width` columns and `height` rows.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height, depth: 1 }
    }

    /// The size of a cubic lattice, with `depth` layers.
    pub const fn cubic(width: usize, height: usize, depth: usize) -> Self {
        Self { width, height, depth }
    }

    pub(crate) fn of_sides([width, height, depth]: [usize; 3]) -> Self {
        Self { width, height, depth }
    }

    /// The sides along the axes x, y and z.
    #[inline(always)]
    pub(crate) fn sides(self) -> [usize; 3] {
        [self.width, self.height, self.depth]
    }

    pub(crate) fn is_cubic(self) -> bool {
        self.depth > 1
    }

    #[inline(always)]
    pub(crate) fn cells(self) -> usize {
        self.width * self.height * self.depth
    }

    /// The number of the site at a `place`.
    #[inline(always)]
    pub(crate) fn number(self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.height + y) * self.width + x
    }

    /// The column, the row and the layer of the site with this `number`.
    #[inline(always)]
    pub(crate) fn place(self, number: usize) -> [usize; 3] {
        let (x, line) = (number % self.width, number / self.width);
        if self.is_cubic() { [x, line % self.height, line / self.height] } else { [x, line, 0] }
    }

    /// What an `offset` adds to the number of a site, unless it crosses an edge.
    pub(crate) fn step(self, [dx, dy, dz]: [isize; 3]) -> isize {
        (dz * self.height as isize + dy) * self.width as isize + dx
    }

    /// The size of an array of cells, which has a row of a flat lattice in each of its rows.
    #[cfg(test)]
    pub(crate) fn of_array(cells: ArrayView2<u8>) -> Self {
        Self::new(cells.ncols(), cells.nrows())
    }

    /// The size of a layer as lengths, where a cell has sides of 1.
    pub(crate) fn extent(self) -> Extent {
        Extent { width: self.width as f64, height: self.height as f64 }
    }

    /// The shorter side of a layer.
    pub(crate) fn shorter_side(self) -> usize {
        self.width.min(self.height)
    }

    /// The axis with the longest side. A tie goes to the later axis.
    pub(crate) fn longest_axis(self) -> usize {
        (0..3).max_by_key(|&axis| self.sides()[axis]).unwrap_or(0)
    }

    /// Shortens each side to at most the same side of `limit`.
    pub(crate) fn clamped_to(self, limit: Size) -> Size {
        Size::of_sides(from_fn(|axis| self.sides()[axis].min(limit.sides()[axis])))
    }

    /// Arranges the `states` of all sites in rows and columns. The layers follow each other.
    pub(crate) fn view(self, states: &[u8]) -> ArrayView2<'_, u8> {
        ArrayView2::from_shape((self.depth * self.height, self.width), states)
            .expect("each site has a state")
    }

    /// How many pieces of size `piece` it takes along each axis to cover this size.
    pub(crate) fn in_units_of(self, piece: Size) -> Size {
        Size::of_sides(from_fn(|axis| self.sides()[axis].div_ceil(piece.sides()[axis])))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)?;
        if self.is_cubic() { write!(formatter, "x{}", self.depth) } else { Ok(()) }
    }
}

/// The sides of a continuous world.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Extent {
    /// The length along x.
    pub width: f64,
    /// The length along y.
    pub height: f64,
}

impl Extent {
    /// The sides along x and y, in the order of a position's coordinates.
    pub(crate) fn sides(self) -> [f64; 2] {
        [self.width, self.height]
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // `Debug` is as exact as `Display`, and switches to exponents for extreme numbers.
        let side = |side: f64| format!("{side:?}").trim_end_matches(".0").to_owned();
        write!(formatter, "{}x{}", side(self.width), side(self.height))
    }
}

/// A rectangle in a world, by its top left corner and its sides, in the world's units of length.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rectangle {
    pub x: f64,
    pub y: f64,
    pub extent: Extent,
}

impl Rectangle {
    pub fn whole(extent: Extent) -> Self {
        Self { x: 0.0, y: 0.0, extent }
    }

    /// Whether a position lies in the rectangle or on its edges.
    pub fn contains(self, [x, y]: [f64; 2]) -> bool {
        (self.x..=self.x + self.extent.width).contains(&x)
            && (self.y..=self.y + self.extent.height).contains(&y)
    }
}

/// What lies beyond the edges of a world.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Boundary {
    /// Nothing crosses the edges.
    Walls,
    /// A torus: opposite edges are joined.
    #[serde(alias = "torus")]
    Periodic,
}
