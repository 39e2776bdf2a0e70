//! What one rank sees of the lattice: its own region and the ghost cells around it.

use std::ops::Range;

use super::plane::{PERIOD, PlaneLayout};
use crate::geometry::{Boundary, Lattice, Region, Size};

/// The greatest depth, in cells, to which ghost rows are refreshed.
pub const HALO: usize = 32;

/// The rectangle of cells that a rank holds and updates.
///
/// A kernel updates the whole window, ghost cells included, as if it stood between walls. The
/// outermost cells then go wrong, and the error spreads inwards. Between two halo exchanges it
/// reaches only cells that a neighbour has right.
///
/// Ghost columns take a whole word, so only the right side has any. A tile's first columns go wrong
/// instead, and come back from the tile on its left, which has updated them as its ghost columns.
#[derive(Debug, Clone, Copy)]
pub struct Window<const P: usize = PERIOD> {
    pub lattice: Lattice,
    pub owned: Region,
    /// The number of ghost rows above the owned rows.
    pub top: usize,
    /// The size of the window, ghost cells included.
    pub size: Size,
}

impl Window {
    /// A window with ghost cells wherever the tile has a neighbour. On a torus, that neighbour may
    /// be the tile itself.
    pub fn new(lattice: Lattice, owned: Region) -> Self {
        let ghosts = |side, depth| if has_neighbour(lattice, owned, side) { depth } else { 0 };
        let (top, bottom) = (ghosts((0, -1), HALO), ghosts((0, 1), HALO));
        let right = ghosts((1, 0), Self::OVERLAP);
        let size = Size::new(owned.size.width + right, top + owned.size.height + bottom);
        Self { lattice, owned, top, size }
    }

    /// Drops the ghost columns, for a tile that spans a torus and a kernel that joins the ends of
    /// its rows.
    pub fn without_ghost_columns(self) -> Self {
        Self { size: Size::new(self.owned.size.width, self.size.height), ..self }
    }

    /// The lattice's column that the window's column `x` shows.
    pub fn global_x(&self, x: usize) -> usize {
        (self.owned.x + x) % self.lattice.size.width
    }
}

/// The number of columns that one word spans at a period of 2.
pub const PAIR_SPAN: usize = 128;

impl Window<2> {
    /// The number of ghost rows that a tile holds of another tile. More would save messages, but
    /// take longer to update.
    pub const SENT_ROWS: usize = 16;

    /// A window for a kernel that can join any word of a row to the next, and the last word to the
    /// first. Its ghost columns are a copy of a whole word, even after a word that is only partly
    /// used. A tile that spans the torus needs none.
    pub fn of_words(lattice: Lattice, owned: Region) -> Self {
        let neighbour = |side| has_neighbour(lattice, owned, side);
        let width = match owned.size.width < lattice.size.width && neighbour((1, 0)) {
            true => owned.size.width.next_multiple_of(PAIR_SPAN) + Self::OVERLAP,
            false => owned.size.width,
        };
        // Copying rows within a tile is cheap, so a small torus does that often and has few ghosts.
        let depth = match owned.size.height == lattice.size.height {
            true => (lattice.size.height / 20 * 2).clamp(2, HALO),
            false => Self::SENT_ROWS,
        };
        let [top, bottom] = [-1, 1].map(|dy| if neighbour((0, dy)) { depth } else { 0 });
        Self { lattice, owned, top, size: Size::new(width, top + owned.size.height + bottom) }
    }

    /// Drops the ghost rows, for a lattice whose rows do not affect each other.
    pub fn without_ghost_rows(self) -> Self {
        Self { top: 0, size: Size::new(self.size.width, self.owned.size.height), ..self }
    }

    /// The lattice's columns that each word of a row shows.
    pub fn columns(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let Self { lattice: Lattice { size, .. }, owned, .. } = *self;
        (0..self.layout().pitch).map(move |word| {
            let words = size.width.div_ceil(PAIR_SPAN);
            let first = (owned.x / PAIR_SPAN + word) % words * PAIR_SPAN;
            first..size.width.min(first + PAIR_SPAN)
        })
    }
}

impl<const P: usize> Window<P> {
    /// The number of ghost columns in a window that has any. Half of them may go wrong between two
    /// exchanges.
    pub const OVERLAP: usize = if P == PERIOD { 2 * HALO } else { PAIR_SPAN };

    /// Whether the tile spans a torus without ghost columns.
    pub fn joins_row_ends(&self) -> bool {
        self.lattice.boundary == Boundary::Periodic && self.size.width == self.owned.size.width
    }

    /// The number of ghost rows on a side that has any.
    pub fn depth(&self) -> usize {
        self.top.max(self.size.height - self.interior().bottom())
    }

    pub fn layout(&self) -> PlaneLayout<P> {
        PlaneLayout::new(self.size)
    }

    /// The owned region, in the window's coordinates.
    pub fn interior(&self) -> Region {
        Region::flat(0, self.top, self.owned.size)
    }

    /// The lattice's row that the window's row `y` shows.
    pub fn global_y(&self, y: usize) -> usize {
        let y = (self.owned.y + y) as isize - self.top as isize;
        y.rem_euclid(self.lattice.size.height as isize) as usize
    }
}

/// Whether any cell lies beyond the `owned` region in the direction (`dx`, `dy`).
fn has_neighbour(lattice: Lattice, owned: Region, (dx, dy): (isize, isize)) -> bool {
    let x = if dx < 0 { owned.x } else { owned.right() - 1 };
    let y = if dy < 0 { owned.y } else { owned.bottom() - 1 };
    lattice.neighbour(x, y, (dx, dy)).is_some()
}
