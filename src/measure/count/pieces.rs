//! Counting the neighbouring pairs of a lattice that is too large to hold, and is read in rectangles.

use std::collections::HashMap;

use ndarray::{ArrayView2, Axis};

use super::UnlikePairs;
use crate::geometry::{Boundary, Geometry, Region};

/// The rectangles must form a grid, and come row by row and from left to right.
pub struct NeighbourCounter {
    geometry: Geometry,
    pub pairs: UnlikePairs,
    /// The first and the latest edge in each line of rectangles. A line is the column of rectangles
    /// that begins at some x, or `None` for the current row of rectangles.
    edges: HashMap<Option<usize>, [Vec<u8>; 2]>,
}

impl NeighbourCounter {
    pub fn new(geometry: Geometry) -> Self {
        Self { geometry, pairs: UnlikePairs::default(), edges: HashMap::new() }
    }

    pub fn add(&mut self, part: Region, cells: ArrayView2<u8>) {
        let Self { geometry, pairs, edges } = self;
        let row = |y: usize| cells.row(y).to_slice().expect("rows are contiguous");
        for axis in geometry.axes() {
            match axis {
                0 => (0..cells.nrows()).for_each(|y| pairs.add(row(y), &row(y)[1..])),
                _ => (1..cells.nrows()).for_each(|y| pairs.add(row(y - 1), row(y))),
            }
            let (start, end) = [(part.x, part.right()), (part.y, part.bottom())][axis];
            // An array has its axes in the opposite order.
            let edge = |at: usize| cells.index_axis(Axis(1 - axis), at - start).to_vec();
            let [first, latest] = edges.entry((axis == 1).then_some(part.x)).or_default();
            match start {
                0 => *first = edge(start),
                _ => pairs.add(latest, &edge(start)),
            }
            *latest = edge(end - 1);
            if geometry.lattice.boundary == Boundary::Periodic && end == geometry.side(axis) {
                pairs.add(latest, first);
            }
        }
    }
}
