//! What one rank sees of the lattice: its own region and the ghost cells around it.

use super::plane::WORD_SPAN;
use super::{Decomposition, Lattice, Layout};
use crate::geometry::{Region, Size};

/// The depth, in cells, to which ghosts are refreshed.
pub const HALO: usize = 32;

/// Kernels play a window as if it stood between walls. That is wrong at its rim, but between two
/// exchanges the error travels no further than the halo is deep.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub lattice: Lattice,
    pub owned: Region,
    /// Columns before the owned ones. They fill a whole word, so that the words of all ranks line
    /// up with the same random bits; only the last [`HALO`] of them mean anything.
    pub left: usize,
    /// Rows above the owned ones.
    pub top: usize,
    pub size: Size,
}

impl Window {
    pub fn new(decomposition: &Decomposition, tile: usize) -> Self {
        let owned = decomposition.region(tile);
        let ghosts = |side, depth| decomposition.neighbour(tile, side).map_or(0, |_| depth);
        let (left, top) = (ghosts((-1, 0), WORD_SPAN), ghosts((0, -1), HALO));
        let size = Size::new(
            left + owned.size.width + ghosts((1, 0), HALO),
            top + owned.size.height + ghosts((0, 1), HALO),
        );
        Self { lattice: decomposition.lattice, owned, left, top, size }
    }

    pub fn layout(&self) -> Layout {
        Layout::new(self.size)
    }

    /// The owned region, in the window's coordinates.
    pub fn interior(&self) -> Region {
        Region { x: self.left, y: self.top, size: self.owned.size }
    }

    /// The lattice's column that the window's column `x` shows.
    pub fn global_x(&self, x: usize) -> usize {
        wrapped(self.owned.x + x, self.left, self.lattice.size.width)
    }

    /// The lattice's row that the window's row `y` shows.
    pub fn global_y(&self, y: usize) -> usize {
        wrapped(self.owned.y + y, self.top, self.lattice.size.height)
    }
}

fn wrapped(position: usize, back: usize, side: usize) -> usize {
    (position as isize - back as isize).rem_euclid(side as isize) as usize
}
