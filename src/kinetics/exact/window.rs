//! The cells that a rank holds: its tile, and a margin of walls or of other tiles' cells.
//!
//! A cell is a byte. Its lowest bit is the [`MARK`], and the others hold its state plus 1, or 0 for
//! a place behind a wall. Marks are set only while a slice is simulated.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2};

use super::blocks::OpenSides;
use crate::geometry::{Region, Size};
use crate::world::{Cells, EMPTY};

/// Says that an earlier tick, which has not been applied yet, may touch the cell.
pub const MARK: u8 = 1;

pub const WALL: u8 = 0;

pub const fn cell_of(state: u8) -> u8 {
    2 * (state + 1)
}

pub const fn state_of(cell: u8) -> u8 {
    (cell / 2).wrapping_sub(1)
}

/// A `cell` whose state has had these `bits` flipped. A wall stays one if there are none.
#[inline(always)]
pub const fn flipped(cell: u8, bits: u8) -> u8 {
    (state_of(cell) ^ bits).wrapping_add(1) << 1
}

/// The shape of a window, without its cells.
#[derive(Debug, Clone, Copy)]
pub struct Frame {
    /// The tile, in the lattice's coordinates.
    pub owned: Region,
    /// The number of columns and of rows beyond each side of the tile.
    pub margins: Size,
}

impl Frame {
    pub fn size(self) -> Size {
        let Self { owned: Region { size, .. }, margins } = self;
        Size::new(size.width + 2 * margins.width, size.height + 2 * margins.height)
    }

    /// The distance from one row to the next.
    pub fn pitch(self) -> usize {
        self.size().width
    }

    /// A `region` of the tile, in the window's coordinates.
    pub fn local(self, region: Region) -> Region {
        let x = region.x - self.owned.x + self.margins.width;
        Region { x, y: region.y - self.owned.y + self.margins.height, ..region }
    }

    /// A `region` of the tile with `more` columns and rows on each side, in the window's coordinates.
    pub fn around(self, region: Region, more: Size) -> Region {
        let Region { x, y, .. } = self.local(region);
        let size = Frame { owned: region, margins: more }.size();
        Region { x: x - more.width, y: y - more.height, size }
    }

    /// The index of the tile's cell at the lattice's column `x` and row `y`.
    pub fn index(self, x: usize, y: usize) -> usize {
        let Region { x, y, .. } = self.local(Region { x, y, ..self.owned });
        y * self.pitch() + x
    }

    /// The window's column and row of the cell with this `index`.
    pub fn place(self, index: usize) -> [usize; 2] {
        [index % self.pitch(), index / self.pitch()]
    }

    /// The indices of each row of a region that is given in the window's coordinates.
    pub fn rows(self, local: Region) -> impl Iterator<Item = Range<usize>> {
        local.site_ranges(self.size())
    }

    /// Sets or clears the marks within this `depth` of the `open` sides of a region that is given in
    /// the window's coordinates.
    pub fn mark_rim(
        self,
        cells: &mut [u8],
        (local, open): (Region, OpenSides),
        depth: usize,
        is_marked: bool,
    ) {
        let update = |cell: &mut u8| *cell = *cell & !MARK | u8::from(is_marked);
        let (pitch, Size { width, height }) = (self.pitch(), local.size);
        let cells = &mut cells[local.y * pitch + local.x..][..(height - 1) * pitch + width];
        let lines = |side: usize, open: [bool; 2]| {
            let at_both_ends = move |line| [line, side - 1 - line].into_iter().zip(open);
            (0..depth.min(side)).flat_map(at_both_ends).filter(|&(_, is_open)| is_open)
        };
        for (x, _) in lines(width, open[0]) {
            cells[x..].iter_mut().step_by(pitch).for_each(update);
        }
        for (y, _) in lines(height, open[1]) {
            cells[y * pitch..][..width].iter_mut().for_each(update);
        }
    }
}

#[derive(Clone)]
pub struct Window {
    pub frame: Frame,
    pub cells: Vec<u8>,
}

impl Window {
    /// An empty tile. Its margins are walls until a halo exchange fills them.
    pub fn empty(frame: Frame) -> Self {
        let mut cells = vec![WALL; frame.size().cells()];
        frame.rows(frame.local(frame.owned)).for_each(|row| cells[row].fill(cell_of(EMPTY)));
        Self { frame, cells }
    }

    /// A window of zeros, for other bytes than cells.
    pub fn zeros(frame: Frame) -> Self {
        Self { frame, cells: vec![0; frame.size().cells()] }
    }

    /// The same tile with other `margins`.
    pub fn with_margins(&self, margins: Size) -> Self {
        let (old, new) = (self.frame, Frame { margins, ..self.frame });
        let mut window = Self::empty(new);
        for (from, to) in old.rows(old.local(old.owned)).zip(new.rows(new.local(new.owned))) {
            window.cells[to].copy_from_slice(&self.cells[from]);
        }
        window
    }

    /// Overwrites cells of the tile with these `states`, from column `x` and row `y` on.
    pub fn write(&mut self, x: usize, y: usize, states: ArrayView2<u8>) {
        self.write_as([x, y], states, cell_of);
    }

    /// Like [`Window::write`], where `stored` gives the byte that stands for each of the `values`.
    pub fn write_as(
        &mut self,
        [x, y]: [usize; 2],
        values: ArrayView2<u8>,
        stored: impl Fn(u8) -> u8,
    ) {
        let local = self.frame.local(Region { x, y, size: Size::of_array(values) });
        for (row, values) in self.frame.rows(local).zip(values.rows()) {
            let mut cells = ndarray::aview_mut1(&mut self.cells[row]);
            cells.zip_mut_with(&values, |cell, &value| *cell = stored(value));
        }
    }

    /// Adds the cells of a `region` of the tile to the `counts` of the species, from species 1 on.
    pub fn add_counts(&self, region: Region, counts: &mut [u64]) {
        let (local, pitch) = (self.frame.local(region), self.frame.pitch());
        // Short rows are slow to count one by one.
        let together = if region.size.width == pitch { region.size.height } else { 1 };
        for row in self.frame.rows(local).step_by(together) {
            let cells = &self.cells[row.start..][..together * region.size.width];
            for (species, count) in (1..).zip(&mut *counts) {
                *count += crate::lattice::count_bytes(cells, cell_of(species));
            }
        }
    }
}

impl Cells for Window {
    fn region(&self) -> Region {
        self.frame.owned
    }

    fn cell(&self, x: usize, y: usize) -> u8 {
        state_of(self.cells[self.frame.index(x, y)])
    }

    fn read(&self, x: usize, y: usize, mut states: ArrayViewMut2<u8>) {
        let local = self.frame.local(Region { x, y, size: Size::of_array(states.view()) });
        for (row, mut states) in self.frame.rows(local).zip(states.rows_mut()) {
            let cells = ndarray::aview1(&self.cells[row]);
            states.zip_mut_with(&cells, |state, &cell| *state = state_of(cell));
        }
    }
}
