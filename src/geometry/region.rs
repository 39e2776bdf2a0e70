//! A box of cells. In a flat lattice it is one layer thick.

use std::array::from_fn;
use std::ops::Range;

use super::shapes::{Rectangle, Size};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Region {
    pub x: usize,
    pub y: usize,
    pub z: usize,
    pub size: Size,
}

impl Region {
    pub fn whole(size: Size) -> Self {
        Self::at([0; 3], size)
    }

    /// A rectangle of a flat lattice.
    pub fn flat(x: usize, y: usize, size: Size) -> Self {
        Self::at([x, y, 0], size)
    }

    #[inline(always)]
    pub fn at([x, y, z]: [usize; 3], size: Size) -> Self {
        Self { x, y, z, size }
    }

    /// The region from a `corner` up to, but not including, the `ends`.
    #[inline(always)]
    pub fn between(corner: [usize; 3], ends: [usize; 3]) -> Self {
        Self::at(corner, Size::of_sides(from_fn(|axis| ends[axis] - corner[axis])))
    }

    /// The cells that a `rectangle` covers in the layer `z`.
    pub fn of_rectangle(Rectangle { x, y, extent }: Rectangle, z: usize) -> Self {
        Self::at(
            [x as usize, y as usize, z],
            Size::new(extent.width as usize, extent.height as usize),
        )
    }

    /// The first column, row and layer.
    #[inline(always)]
    pub fn corner(self) -> [usize; 3] {
        [self.x, self.y, self.z]
    }

    /// The first column, row and layer after the region.
    #[inline(always)]
    pub fn ends(self) -> [usize; 3] {
        [self.right(), self.bottom(), self.z + self.size.depth]
    }

    /// The first column after the region.
    pub fn right(self) -> usize {
        self.x + self.size.width
    }

    /// The first row below the region.
    pub fn bottom(self) -> usize {
        self.y + self.size.height
    }

    /// The coordinates that it covers along an `axis`.
    pub fn range(self, axis: usize) -> Range<usize> {
        self.corner()[axis]..self.ends()[axis]
    }

    /// The same region, but for this `range` along one `axis`.
    pub fn with_range(self, axis: usize, range: Range<usize>) -> Self {
        let (mut corner, mut ends) = (self.corner(), self.ends());
        (corner[axis], ends[axis]) = (range.start, range.end);
        Self::between(corner, ends)
    }

    /// The region in coordinates that begin at the corner of an `outer` one.
    pub fn within(self, outer: Region) -> Self {
        Self::at(from_fn(|axis| self.corner()[axis] - outer.corner()[axis]), self.size)
    }

    /// The smallest region that contains this one and begins at a multiple of `unit` on every axis.
    pub fn extended_to_start_of(self, unit: Size) -> Region {
        let start = |axis: usize| self.corner()[axis] / unit.sides()[axis] * unit.sides()[axis];
        Self::between(from_fn(start), self.ends())
    }

    /// The sites that both regions have. They must overlap.
    pub fn intersection(self, other: Region) -> Region {
        Self::between(
            from_fn(|axis| self.corner()[axis].max(other.corner()[axis])),
            from_fn(|axis| self.ends()[axis].min(other.ends()[axis])),
        )
    }

    /// Each of the region's rows as a range of consecutive numbers, in a lattice of the size `whole`.
    #[inline(always)]
    pub fn site_ranges(self, whole: Size) -> impl Iterator<Item = Range<usize>> {
        let Size { width, height, depth } = self.size;
        let (mut start, mut row, mut left) = (whole.number(self.corner()), 0, height * depth);
        std::iter::from_fn(move || {
            left = left.checked_sub(1)?;
            if row == height {
                (start, row) = (start + (whole.height - height) * whole.width, 0);
            }
            let sites = start..start + width;
            (start, row) = (start + whole.width, row + 1);
            Some(sites)
        })
    }

    /// The region's part of the `states` of all sites of an `outer` region.
    pub fn cut_from(self, outer: Region, states: &[u8]) -> Vec<u8> {
        let mut part = Vec::with_capacity(self.size.cells());
        for sites in self.within(outer).site_ranges(outer.size) {
            part.extend_from_slice(&states[sites]);
        }
        part
    }

    /// The inverse of [`Region::cut_from`]: copies the region's `part` into the `states`.
    pub fn paste(self, part: &[u8], outer: Region, states: &mut [u8]) {
        let rows = self.within(outer).site_ranges(outer.size);
        for (sites, row) in rows.zip(part.chunks(self.size.width)) {
            states[sites].copy_from_slice(row);
        }
    }

    #[inline(always)]
    pub fn contains(self, [x, y, z]: [usize; 3]) -> bool {
        (x.wrapping_sub(self.x) < self.size.width)
            & (y.wrapping_sub(self.y) < self.size.height)
            & (z.wrapping_sub(self.z) < self.size.depth)
    }

    pub fn overlaps(self, other: Region) -> bool {
        let meet = |axis: usize| {
            self.corner()[axis] < other.ends()[axis] && other.corner()[axis] < self.ends()[axis]
        };
        (0..3).all(meet)
    }

    /// Cuts the region into pieces of size `piece`, in the order of the sites. The last piece along
    /// an axis may be smaller.
    pub fn pieces(self, piece: Size) -> impl Iterator<Item = Region> {
        let count = self.size.in_units_of(piece);
        (0..count.cells()).map(move |number| {
            let place = count.place(number);
            let corner = from_fn(|axis| self.corner()[axis] + place[axis] * piece.sides()[axis]);
            Self::at(corner, piece).intersection(self)
        })
    }

    /// Cuts it in two across an `axis`. The first part has this `length`.
    pub fn split(self, axis: usize, length: usize) -> [Region; 2] {
        let Range { start, end } = self.range(axis);
        [start..start + length, start + length..end].map(|range| self.with_range(axis, range))
    }
}
