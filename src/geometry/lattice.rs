//! A lattice: its sites, and which of them are neighbours.

use super::neighbours::Neighbours;
use super::shapes::{Boundary, Size};
use crate::error::{Result, refuse};
use crate::text;

/// The size and the boundary of a whole lattice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lattice {
    pub size: Size,
    pub boundary: Boundary,
}

impl Lattice {
    /// The cell one step of (`dx`, `dy`) from (`x`, `y`), unless that is behind a wall.
    #[inline]
    pub fn neighbour(self, x: usize, y: usize, (dx, dy): (isize, isize)) -> Option<(usize, usize)> {
        let step = |at: usize, by: isize, side: usize| match at.wrapping_add_signed(by) {
            inside if inside < side => Some(inside),
            _ if self.boundary == Boundary::Walls => None,
            _ => Some(if by < 0 { side - 1 } else { 0 }),
        };
        Some((step(x, dx, self.size.width)?, step(y, dy, self.size.height)?))
    }

    /// Refuses `counts` that exceed the cells, or that are all 0. `noun` is what the message calls
    /// an occupied cell.
    pub fn check_counts(self, counts: &[u64], noun: &str) -> Result<()> {
        let (size, total) = (self.size, counts.iter().copied().map(u128::from).sum::<u128>());
        if total > size.cells() as u128 {
            let cells = text::counted(size.cells() as u64, "cell");
            refuse!(
                "{total} {noun}s do not fit in {cells} at `size` {size}; lower `counts` or raise `size`"
            );
        }
        if total == 0 {
            refuse!(
                "there are no {noun}s at `size` {size}; ask for at least one with `counts` or a \
                 higher `density`"
            );
        }
        Ok(())
    }
}

/// Where a process happens: the sites, and the neighbours of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Geometry {
    pub lattice: Lattice,
    pub neighbours: Neighbours,
}

impl Geometry {
    /// The number of sites.
    pub fn sites(self) -> usize {
        self.lattice.size.cells()
    }

    /// Whether sites above each other are neighbours. If not, each row is a world of its own.
    pub fn has_columns(self) -> bool {
        self.neighbours != Neighbours::Two
    }

    /// The axes along which sites have neighbours: 0 along the rows, and 1 along the columns. An
    /// axis of length 1 is left out, so that no site of a thin torus is paired with itself.
    pub fn axes(self) -> impl Iterator<Item = usize> {
        let Size { width, height } = self.lattice.size;
        (0..2).filter(move |&axis| [width > 1, height > 1 && self.has_columns()][axis])
    }

    /// The axes along which two sites can be a `distance` apart. Beyond half the side of a torus,
    /// they would be nearer the other way round.
    pub fn axes_at(self, distance: usize) -> impl Iterator<Item = usize> {
        let has_walls = self.lattice.boundary == Boundary::Walls;
        self.axes().filter(move |&axis| has_walls || 2 * distance <= self.side(axis))
    }

    /// The greatest distance at which pairs are measured: half the longest side among
    /// [`Geometry::axes`].
    pub fn farthest(self) -> usize {
        self.axes().map(|axis| self.side(axis) / 2).max().unwrap_or(0)
    }

    /// The number of sites along an `axis` of [`Geometry::axes`].
    pub fn side(self, axis: usize) -> usize {
        [self.lattice.size.width, self.lattice.size.height][axis]
    }
}
