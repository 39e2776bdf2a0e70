//! Views of the cells, through which a rate reads a site and its neighbours.
//!
//! All that a rate can read of one cell is its *kind*, a number below 256. It is 0 behind a wall,
//! and else the cell's state plus 1, plus the number of states plus 1 for each habitat class below
//! its own.

use crate::geometry::{DIRECTIONS, Geometry};

pub const WALL_KIND: usize = 0;

pub trait Sites {
    type Site: Copy;

    /// The number of directions. It is 0 in a well-mixed world, which has no directions.
    fn directions(&self) -> usize;

    fn kind(&self, site: Self::Site) -> usize;

    /// The place next to a `site`, which may be behind a wall.
    fn neighbour(&self, site: Self::Site, direction: usize) -> Self::Site;
}

/// The step in an array for each direction, given those to the next column and to the next row.
pub fn steps(across: usize, down: usize) -> [isize; 8] {
    DIRECTIONS.map(|(dx, dy)| dx * across as isize + dy * down as isize)
}

/// Sites that are indices in an array, whose margins hold all that a rate can reach. `KNOWN` is the
/// number of directions if the compiler is to unroll them, and else 0.
pub struct Grid<F, const KNOWN: usize = 0> {
    pub kind: F,
    pub steps: [isize; 8],
    pub directions: usize,
}

impl<F: Fn(usize) -> usize, const KNOWN: usize> Sites for Grid<F, KNOWN> {
    type Site = usize;

    #[inline(always)]
    fn directions(&self) -> usize {
        if KNOWN > 0 { KNOWN } else { self.directions }
    }

    #[inline(always)]
    fn kind(&self, site: usize) -> usize {
        (self.kind)(site)
    }

    #[inline(always)]
    fn neighbour(&self, site: usize, direction: usize) -> usize {
        site.wrapping_add_signed(self.steps[direction % 8])
    }
}

/// Sites that are a column and a row of the whole lattice, or None behind a wall.
pub struct Coordinates<F> {
    pub geometry: Geometry,
    pub kind: F,
}

impl<F: Fn(usize, usize) -> usize> Sites for Coordinates<F> {
    type Site = Option<(usize, usize)>;

    fn directions(&self) -> usize {
        self.geometry.neighbours.count().unwrap_or(0)
    }

    fn kind(&self, site: Self::Site) -> usize {
        site.map_or(WALL_KIND, |(x, y)| (self.kind)(x, y))
    }

    fn neighbour(&self, site: Self::Site, direction: usize) -> Self::Site {
        site.and_then(|(x, y)| self.geometry.lattice.neighbour(x, y, DIRECTIONS[direction]))
    }
}

/// The sites of a well-mixed world, each of which is no more than its kind.
pub struct Kinds;

impl Sites for Kinds {
    type Site = usize;

    fn directions(&self) -> usize {
        0
    }

    fn kind(&self, site: usize) -> usize {
        site
    }

    fn neighbour(&self, _: usize, _: usize) -> usize {
        unreachable!("a well-mixed world has no directions")
    }
}
