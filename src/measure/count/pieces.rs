//! Counting the neighbours in a lattice that is too large to hold, and passes by in rectangles.

use ndarray::{ArrayView2, s};

use super::UnlikePairs;
use crate::geometry::{Boundary, Geometry, Region};

/// The rectangles must come row by row, and from left to right.
pub struct NeighbourCounter {
    bonds: Geometry,
    pub pairs: UnlikePairs,
    /// The lattice's top row, and the row above the present rectangles.
    top: Vec<u8>,
    above: Vec<u8>,
    /// Of the present row of rectangles: the first column, and the last so far.
    left: Vec<u8>,
    beside: Vec<u8>,
}

impl NeighbourCounter {
    pub fn new(bonds: Geometry) -> Self {
        let [top, above, left, beside] = Default::default();
        Self { bonds, pairs: UnlikePairs::default(), top, above, left, beside }
    }

    pub fn add(&mut self, part: Region, cells: ArrayView2<u8>) {
        for axis in self.bonds.axes() {
            match axis {
                0 => self.add_along_rows(part, cells),
                _ => self.add_along_columns(part, cells),
            }
        }
    }

    fn has_seam(&self) -> bool {
        self.bonds.lattice.boundary == Boundary::Periodic
    }

    fn add_along_rows(&mut self, part: Region, cells: ArrayView2<u8>) {
        (0..cells.nrows()).for_each(|y| self.pairs.add(row(&cells, y), &row(&cells, y)[1..]));
        match part.x {
            0 => self.left = cells.column(0).to_vec(),
            _ => self.pairs.add(&self.beside, &cells.column(0).to_vec()),
        }
        self.beside = cells.slice(s![.., -1]).to_vec();
        if self.has_seam() && part.right() == self.bonds.side(0) {
            self.pairs.add(&self.beside, &self.left);
        }
    }

    fn add_along_columns(&mut self, part: Region, cells: ArrayView2<u8>) {
        (1..cells.nrows()).for_each(|y| self.pairs.add(row(&cells, y - 1), row(&cells, y)));
        let (columns, last) = (part.x..part.right(), row(&cells, cells.nrows() - 1));
        match part.y {
            0 => self.top.extend_from_slice(row(&cells, 0)),
            _ => self.pairs.add(&self.above[columns.clone()], row(&cells, 0)),
        }
        self.above.resize(self.top.len(), 0);
        self.above[columns.clone()].copy_from_slice(last);
        if self.has_seam() && part.bottom() == self.bonds.side(1) {
            self.pairs.add(last, &self.top[columns]);
        }
    }
}

fn row<'a>(cells: &'a ArrayView2<u8>, y: usize) -> &'a [u8] {
    cells.row(y).to_slice().expect("rows are contiguous")
}
