//! Sizes, boundaries and rectangles. Row 0 is at the top.

use std::fmt;
use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2, Ix2, SliceInfo, SliceInfoElem, s};
use serde::{Deserialize, Serialize};

/// The sides of a lattice, in cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, derive_more::Display)]
#[display("{width}x{height}")]
pub struct Size {
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl Size {
    /// A size of `width` columns and `height` rows.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    pub(crate) fn cells(self) -> usize {
        self.width * self.height
    }

    /// The size of an array of cells, which has a row of the lattice in each of its rows.
    pub(crate) fn of_array(cells: ArrayView2<u8>) -> Self {
        Self::new(cells.ncols(), cells.nrows())
    }

    /// The size as lengths, where a cell has sides of 1.
    pub(crate) fn extent(self) -> Extent {
        Extent { width: self.width as f64, height: self.height as f64 }
    }

    pub(crate) fn shorter_side(self) -> usize {
        self.width.min(self.height)
    }

    pub(crate) fn longer_side(self) -> usize {
        self.width.max(self.height)
    }

    /// The side along each axis, the slowest first, as HDF5 and NumPy list them. Sites are numbered
    /// in that order.
    pub(crate) fn shape(self) -> Vec<usize> {
        vec![self.height, self.width]
    }

    /// The size with this [`Size::shape`], unless no lattice has that many axes.
    pub(crate) fn from_shape(shape: &[usize]) -> Option<Self> {
        let &[height, width] = shape else { return None };
        Some(Self::new(width, height))
    }

    /// The names of the axes of [`Size::shape`].
    pub(crate) fn axis_names(self) -> &'static [&'static str] {
        &["y", "x"]
    }

    /// Shortens each side to at most the same side of `limit`.
    pub(crate) fn clamped_to(self, limit: Size) -> Size {
        Size::new(self.width.min(limit.width), self.height.min(limit.height))
    }

    /// Arranges the `states` of all sites in rows and columns.
    pub(crate) fn view(self, states: &[u8]) -> ArrayView2<'_, u8> {
        ArrayView2::from_shape((self.height, self.width), states).expect("each site has a state")
    }

    /// Like [`Size::view`], for writing.
    pub(crate) fn view_mut(self, states: &mut [u8]) -> ArrayViewMut2<'_, u8> {
        ArrayViewMut2::from_shape((self.height, self.width), states).expect("each site has a state")
    }

    /// How many pieces of size `piece` it takes, across and down, to cover this size.
    pub(crate) fn in_units_of(self, piece: Size) -> Size {
        Size::new(self.width.div_ceil(piece.width), self.height.div_ceil(piece.height))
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

    /// The rectangle as a region of a lattice's cells.
    pub fn cells(self) -> Region {
        let size = Size::new(self.extent.width as usize, self.extent.height as usize);
        Region { x: self.x as usize, y: self.y as usize, size }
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

/// A rectangle of cells in global coordinates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Region {
    pub x: usize,
    pub y: usize,
    pub size: Size,
}

impl Region {
    /// The smallest region that contains this one and begins at a multiple of `unit` on every axis.
    pub fn extended_to_start_of(self, unit: Size) -> Region {
        let (x, y) = (self.x - self.x % unit.width, self.y - self.y % unit.height);
        Region { x, y, size: Size::new(self.right() - x, self.bottom() - y) }
    }

    /// The sites that both regions have. They must overlap.
    pub fn intersection(self, other: Region) -> Region {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        Region { x, y, size: Size::new(right - x, bottom - y) }
    }

    pub fn whole(size: Size) -> Self {
        Self { x: 0, y: 0, size }
    }

    /// The coordinates that the region covers along each axis of [`Size::shape`].
    pub fn ranges(self) -> Vec<Range<usize>> {
        vec![self.y..self.bottom(), self.x..self.right()]
    }

    /// The region's sites as ranges of consecutive numbers, in a lattice of the size `whole`.
    pub fn site_ranges(self, whole: Size) -> impl Iterator<Item = Range<usize>> {
        (self.y..self.bottom())
            .map(move |y| y * whole.width + self.x..y * whole.width + self.right())
    }

    /// The region's part of a whole lattice's array of cells.
    pub fn slice(self) -> SliceInfo<[SliceInfoElem; 2], Ix2, Ix2> {
        s![self.y..self.bottom(), self.x..self.right()]
    }

    /// The first column after the region.
    pub fn right(self) -> usize {
        self.x + self.size.width
    }

    /// The first row below the region.
    pub fn bottom(self) -> usize {
        self.y + self.size.height
    }

    /// Whether it has the cell at column `x` and row `y`.
    #[inline]
    pub fn contains(self, [x, y]: [usize; 2]) -> bool {
        (x.wrapping_sub(self.x) < self.size.width) & (y.wrapping_sub(self.y) < self.size.height)
    }

    pub fn overlaps(self, other: Region) -> bool {
        self.x < other.right()
            && other.x < self.right()
            && self.y < other.bottom()
            && other.y < self.bottom()
    }

    /// Cuts the region into pieces of size `piece`, row by row. The pieces at the right and at the
    /// bottom may be smaller.
    pub fn pieces(self, piece: Size) -> impl Iterator<Item = Region> {
        (self.y..self.bottom()).step_by(piece.height).flat_map(move |y| {
            (self.x..self.right()).step_by(piece.width).map(move |x| {
                let width = piece.width.min(self.right() - x);
                Region { x, y, size: Size::new(width, piece.height.min(self.bottom() - y)) }
            })
        })
    }
}
