//! Counting the neighbouring pairs of a lattice that is too large to hold, and is read in rectangles.

use ndarray::{ArrayView2, s};

use super::UnlikePairs;
use crate::geometry::{Boundary, Geometry, Region};

/// The rectangles must come row by row, and from left to right.
pub struct NeighbourCounter {
    geometry: Geometry,
    pub pairs: UnlikePairs,
    /// The lattice's top row.
    top: Vec<u8>,
    /// The row of cells above the current row of rectangles.
    above: Vec<u8>,
    /// The first column of the current row of rectangles.
    left: Vec<u8>,
    /// The last column of the previous rectangle.
    beside: Vec<u8>,
}

impl NeighbourCounter {
    pub fn new(geometry: Geometry) -> Self {
        let [top, above, left, beside] = Default::default();
        Self { geometry, pairs: UnlikePairs::default(), top, above, left, beside }
    }

    pub fn add(&mut self, part: Region, cells: ArrayView2<u8>) {
        for axis in self.geometry.axes() {
            match axis {
                0 => self.add_along_rows(part, cells),
                _ => self.add_along_columns(part, cells),
            }
        }
    }

    /// Whether opposite edges are joined.
    fn has_seam(&self) -> bool {
        self.geometry.lattice.boundary == Boundary::Periodic
    }

    fn add_along_rows(&mut self, part: Region, cells: ArrayView2<u8>) {
        (0..cells.nrows()).for_each(|y| self.pairs.add(row(&cells, y), &row(&cells, y)[1..]));
        match part.x {
            0 => self.left = cells.column(0).to_vec(),
            _ => self.pairs.add(&self.beside, &cells.column(0).to_vec()),
        }
        self.beside = cells.slice(s![.., -1]).to_vec();
        if self.has_seam() && part.right() == self.geometry.side(0) {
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
        if self.has_seam() && part.bottom() == self.geometry.side(1) {
            self.pairs.add(last, &self.top[columns]);
        }
    }
}

fn row<'a>(cells: &'a ArrayView2<u8>, y: usize) -> &'a [u8] {
    cells.row(y).to_slice().expect("rows are contiguous")
}
