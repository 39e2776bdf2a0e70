//! What one rank sees of the lattice: its own region and the ghost cells around it.

use std::ops::Range;

use super::plane::{Layout, PERIOD, WORD_SPAN};
use crate::world::{Boundary, Lattice, Region, Size};

/// The depth, in cells, to which ghosts are refreshed.
pub const HALO: usize = 32;

/// Kernels update a whole window, ghosts included, as if it stood between walls. The outermost
/// ghosts then go wrong, but between two exchanges that error stays within the halo.
#[derive(Debug, Clone, Copy)]
pub struct Window<const P: usize = PERIOD> {
    pub lattice: Lattice,
    pub owned: Region,
    /// Columns before the owned ones. They fill whole words, so that the words of all ranks line
    /// up with the same random bits.
    pub left: usize,
    /// Rows above the owned ones.
    pub top: usize,
    pub size: Size,
}

impl Window {
    /// With [`HALO`] ghosts on every side that has a neighbour, if only across the torus.
    pub fn new(lattice: Lattice, owned: Region) -> Self {
        let ghosts = |side, depth| if has_neighbour(lattice, owned, side) { depth } else { 0 };
        let (left, top) = (ghosts((-1, 0), WORD_SPAN), ghosts((0, -1), HALO));
        let (right, bottom) = (ghosts((1, 0), HALO), ghosts((0, 1), HALO));
        let size = Size::new(left + owned.size.width + right, top + owned.size.height + bottom);
        Self { lattice, owned, left, top, size }
    }

    /// For a tile that spans a torus, and a kernel that joins the ends of its rows.
    pub fn without_ghost_columns(self) -> Self {
        Self { left: 0, size: Size::new(self.owned.size.width, self.size.height), ..self }
    }

    pub fn joins_row_ends(&self) -> bool {
        self.lattice.boundary == Boundary::Periodic && self.left == 0
    }

    /// The lattice's column that the window's column `x` shows.
    pub fn global_x(&self, x: usize) -> usize {
        wrapped(self.owned.x + x, self.left, self.lattice.size.width)
    }
}

/// The columns that one word spans, at a period of 2.
pub const PAIR_SPAN: usize = 128;

impl Window<2> {
    /// For a kernel that can join any word of a row to the next, and the last to the first. Ghost
    /// columns are then copies of whole words, even of a row's last one that is partly used, and a
    /// tile that spans the torus needs none.
    pub fn of_words(lattice: Lattice, owned: Region) -> Self {
        let neighbour = |side| has_neighbour(lattice, owned, side);
        let is_cut = owned.size.width < lattice.size.width;
        let [has_left, has_right] = [-1, 1].map(|dx| is_cut && neighbour((dx, 0)));
        let left = if has_left { PAIR_SPAN * Self::words_before(lattice, owned.x) } else { 0 };
        let right = match has_right {
            true => owned.size.width.next_multiple_of(PAIR_SPAN) + PAIR_SPAN,
            false => owned.size.width,
        };
        // Copying rows within a tile is cheap, so a small torus does that often and has few ghosts.
        let depth = match owned.size.height == lattice.size.height {
            true => (lattice.size.height / 20 * 2).clamp(2, HALO),
            false => HALO,
        };
        let [top, bottom] = [-1, 1].map(|dy| if neighbour((0, dy)) { depth } else { 0 });
        let size = Size::new(left + right, top + owned.size.height + bottom);
        Self { lattice, owned, left, top, size }
    }

    /// For rows that do not affect each other.
    pub fn without_ghost_rows(self) -> Self {
        Self { top: 0, size: Size::new(self.size.width, self.owned.size.height), ..self }
    }

    /// How many words it takes to have [`HALO`] cells to the left of column `x`, around the torus.
    pub fn words_before(lattice: Lattice, x: usize) -> usize {
        let is_at_seam = x.is_multiple_of(lattice.size.width);
        1 + usize::from(is_at_seam && (1..HALO).contains(&(lattice.size.width % PAIR_SPAN)))
    }

    /// The lattice's columns that each word of a row shows.
    pub fn columns(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let Self { lattice: Lattice { size, .. }, owned, left, .. } = *self;
        (0..self.layout().pitch).map(move |word| {
            let words = size.width.div_ceil(PAIR_SPAN);
            let first = wrapped(owned.x / PAIR_SPAN + word, left / PAIR_SPAN, words) * PAIR_SPAN;
            first..size.width.min(first + PAIR_SPAN)
        })
    }
}

impl<const P: usize> Window<P> {
    /// The ghost rows on a side that has any.
    pub fn depth(&self) -> usize {
        self.top.max(self.size.height - self.interior().bottom())
    }

    pub fn layout(&self) -> Layout<P> {
        Layout::new(self.size)
    }

    /// The owned region, in the window's coordinates.
    pub fn interior(&self) -> Region {
        Region { x: self.left, y: self.top, size: self.owned.size }
    }

    /// The lattice's row that the window's row `y` shows.
    pub fn global_y(&self, y: usize) -> usize {
        wrapped(self.owned.y + y, self.top, self.lattice.size.height)
    }
}

fn has_neighbour(lattice: Lattice, owned: Region, (dx, dy): (isize, isize)) -> bool {
    let x = if dx < 0 { owned.x } else { owned.right() - 1 };
    let y = if dy < 0 { owned.y } else { owned.bottom() - 1 };
    lattice.neighbour(x, y, (dx, dy)).is_some()
}

fn wrapped(position: usize, back: usize, side: usize) -> usize {
    (position as isize - back as isize).rem_euclid(side as isize) as usize
}
