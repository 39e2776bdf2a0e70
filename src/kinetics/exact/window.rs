//! The cells that a rank holds: its tile, and a margin of walls or of other tiles' cells.
//!
//! A cell is a byte. Its lowest bit is the [`MARK`], and the others hold its state plus 1, or 0 for
//! a place behind a wall or with no data. Marks are set only while a slice is simulated.

use std::array::from_fn;
use std::ops::Range;

use crate::geometry::{Region, Size};
use crate::world::{Cells, EMPTY, NO_DATA};

/// Says that an earlier tick, which has not been applied yet, may touch the cell.
pub const MARK: u8 = 1;
pub const WALL: u8 = 0;

pub const fn cell_of(state: u8) -> u8 {
    2 * (state + 1)
}

/// The state of a `cell`, or [`NO_DATA`] for a wall.
pub const fn state_of(cell: u8) -> u8 {
    (cell / 2).wrapping_sub(1)
}

/// A `cell` whose state has had these `bits` flipped. A wall stays one if there are none.
#[inline(always)]
pub const fn flipped(cell: u8, bits: u8) -> u8 {
    (state_of(cell) ^ bits).wrapping_add(1) << 1
}

/// A number of cells beyond each side of a region, along x, y and z.
pub type Margins = [usize; 3];

/// For each axis, x first, whether a region is open at its start and at its end. A side is open if
/// ticks from outside the region can touch the cells along it.
pub type OpenSides = [[bool; 2]; 3];

/// The shape of a window, without its cells.
#[derive(Debug, Clone, Copy)]
pub struct Frame {
    /// The tile, in the lattice's coordinates.
    pub owned: Region,
    pub margins: Margins,
}

impl Frame {
    #[inline(always)]
    pub fn size(self) -> Size {
        Size::of_sides(from_fn(|axis| self.owned.size.sides()[axis] + 2 * self.margins[axis]))
    }

    /// The distance from one row to the next.
    pub fn pitch(self) -> usize {
        self.size().width
    }

    /// A `region` of the tile, in the window's coordinates.
    #[inline(always)]
    pub fn local(self, region: Region) -> Region {
        let corner = region.within(self.owned).corner();
        Region::at(from_fn(|axis| corner[axis] + self.margins[axis]), region.size)
    }

    /// A `region` of the tile with `more` cells on each side, in the window's coordinates.
    pub fn around(self, region: Region, more: Margins) -> Region {
        let (corner, size) =
            (self.local(region).corner(), Frame { owned: region, margins: more }.size());
        Region::at(from_fn(|axis| corner[axis] - more[axis]), size)
    }

    /// The index of the tile's cell at a `place` in the lattice.
    #[inline(always)]
    pub fn index(self, place: [usize; 3]) -> usize {
        self.size().number(self.local(Region::at(place, self.owned.size)).corner())
    }

    /// The place in the window of the cell with this `index`.
    pub fn place(self, index: usize) -> [usize; 3] {
        self.size().place(index)
    }

    /// The indices of each row of a region that is given in the window's coordinates.
    #[inline(always)]
    pub fn rows(self, local: Region) -> impl Iterator<Item = Range<usize>> {
        local.site_ranges(self.size())
    }

    /// The indices of each row of the tile.
    pub fn owned_rows(self) -> impl Iterator<Item = Range<usize>> {
        self.rows(self.local(self.owned))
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
        let slabs = |axis: usize| {
            let Range { start, end } = local.range(axis);
            let depth = depth.min(end - start);
            let ends = [start..start + depth, end - depth..end].into_iter().zip(open[axis]);
            ends.filter_map(|(range, is_open)| is_open.then_some(range))
        };
        let (size, pitch) = (self.size(), self.pitch());
        for z in local.range(2) {
            for x in slabs(0).flatten() {
                let column =
                    &mut cells[size.number([x, local.y, z])..][..=(local.size.height - 1) * pitch];
                column.iter_mut().step_by(pitch).for_each(update);
            }
        }
        for axis in 1..3 {
            for row in slabs(axis).flat_map(|range| self.rows(local.with_range(axis, range))) {
                cells[row].iter_mut().for_each(update);
            }
        }
    }
}

#[derive(Clone)]
pub struct Window {
    pub frame: Frame,
    /// The cells, and then one wall. In a window without margins it has the number of
    /// [`Adjacency::wall`](crate::geometry::Adjacency::wall).
    pub cells: Vec<u8>,
}

impl Window {
    /// An empty tile. Its margins are walls until a halo exchange fills them.
    pub fn empty(frame: Frame) -> Self {
        let mut window = Self::zeros(frame);
        frame.owned_rows().for_each(|row| window.cells[row].fill(cell_of(EMPTY)));
        window
    }

    /// A window of zeros, for other bytes than cells.
    pub fn zeros(frame: Frame) -> Self {
        Self { frame, cells: vec![0; frame.size().cells() + 1] }
    }

    /// The same tile with other `margins`.
    pub fn with_margins(&self, margins: Margins) -> Self {
        let mut window = Self::zeros(Frame { margins, ..self.frame });
        for (from, to) in self.frame.owned_rows().zip(window.frame.owned_rows()) {
            window.cells[to].copy_from_slice(&self.cells[from]);
        }
        window
    }

    /// Overwrites the sites of a `region` of the tile with these `states`.
    pub fn write(&mut self, region: Region, states: &[u8]) {
        self.update(region, states, |cell, state| if cell == WALL { WALL } else { cell_of(state) });
    }

    /// Makes walls of the cells of a `region` whose `classes` say that they have no data.
    pub fn write_gaps(&mut self, region: Region, classes: &[u8]) {
        self.update(region, classes, |cell, class| if class == NO_DATA { WALL } else { cell });
    }

    /// Gives each cell of a `region` the byte that `new` makes of its old one and of its entry
    /// among the `values`.
    pub fn update(&mut self, region: Region, values: &[u8], new: impl Fn(u8, u8) -> u8) {
        for (row, values) in
            self.frame.rows(self.frame.local(region)).zip(values.chunks(region.size.width))
        {
            self.cells[row]
                .iter_mut()
                .zip(values)
                .for_each(|(cell, &value)| *cell = new(*cell, value));
        }
    }

    /// Fills `values` with what `decode` makes of each cell of a `region`.
    fn read(&self, region: Region, values: &mut [u8], decode: impl Fn(u8) -> u8) {
        for (row, values) in
            self.frame.rows(self.frame.local(region)).zip(values.chunks_mut(region.size.width))
        {
            values
                .iter_mut()
                .zip(&self.cells[row])
                .for_each(|(value, &cell)| *value = decode(cell));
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

    /// The number of the tile's cells of each of this many `kinds`. `classes` has what each cell's
    /// class adds to its kind, or nothing if there is one class.
    pub fn tally(&self, classes: &[u8], kinds: usize) -> Vec<u64> {
        let mut tally = vec![0; kinds];
        for index in self.frame.owned_rows().flatten() {
            tally[usize::from(self.cells[index] / 2 + classes.get(index).unwrap_or(&0))] += 1;
        }
        tally
    }
}

impl Cells for Window {
    fn region(&self) -> Region {
        self.frame.owned
    }

    fn cell(&self, place: [usize; 3]) -> u8 {
        state_of(self.cells[self.frame.index(place)])
    }

    fn read_sites(&self, region: Region, states: &mut [u8]) {
        self.read(region, states, |cell| (cell / 2).saturating_sub(1));
    }

    fn read_with_gaps(&self, region: Region, states: &mut [u8]) {
        self.read(region, states, state_of);
    }
}
