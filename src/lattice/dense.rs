//! A whole lattice on one rank, with a byte for each cell, for the war game's exact schedule.

use std::ops::Range;

use crate::geometry::{Region, Size};
use crate::world::{Cells, EMPTY, Piece};

/// The number of `bytes` that have this `value`.
#[inline]
pub fn count_bytes(bytes: &[u8], value: u8) -> u64 {
    // A chunk's count fits in a byte, and sums of bytes make the most of a vector.
    let count_in = |bytes: &[u8]| {
        bytes.iter().fold(0, |sum: u8, &byte| sum.wrapping_add((byte == value).into()))
    };
    let (chunks, rest) = bytes.as_chunks::<128>();
    chunks.iter().map(|chunk| u64::from(count_in(chunk))).sum::<u64>() + u64::from(count_in(rest))
}

#[derive(Clone)]
pub struct DenseLattice {
    size: Size,
    /// The rows of cells, in a frame that is one cell thick. The bytes between two rows frame both.
    pub framed: Vec<u8>,
}

impl DenseLattice {
    /// The byte of the frame. No state has its bit.
    pub const FRAME: u8 = 16;

    pub fn empty(size: Size) -> Self {
        let mut lattice = Self { size, framed: vec![Self::FRAME; Self::bytes(size) as usize] };
        lattice.clear();
        lattice
    }

    #[cfg(test)]
    pub fn of(cells: &ndarray::Array2<u8>) -> Self {
        let mut lattice = Self::empty(Size::new(cells.ncols(), cells.nrows()));
        lattice.place(Piece::Cells(lattice.region(), &Vec::from_iter(cells.iter().copied())));
        lattice
    }

    /// The memory of a lattice of this `size`. It ends with room to read a word at any neighbour.
    pub fn bytes(size: Size) -> u64 {
        ((size.width + 1) * (size.height + 2) + 3) as u64
    }

    /// The distance from one row to the next.
    pub fn pitch(&self) -> usize {
        self.size.width + 1
    }

    pub fn index(&self, x: usize, y: usize) -> usize {
        (y + 1) * self.pitch() + x + 1
    }

    /// The column and the row of the cell with this `index`.
    pub fn place_of(&self, index: usize) -> (usize, usize) {
        (index % self.pitch() - 1, index / self.pitch() - 1)
    }

    /// The indices of each row of a `region`.
    fn rows(&self, region: Region) -> impl Iterator<Item = Range<usize>> + use<> {
        let starts = (self.index(region.x, region.y)..).step_by(self.pitch());
        starts.take(region.size.height).map(move |start| start..start + region.size.width)
    }

    pub fn clear(&mut self) {
        self.rows(self.region()).for_each(|row| self.framed[row].fill(EMPTY));
    }

    /// Writes the number of cells of each species, from species 1 on.
    pub fn count(&self, counts: &mut [u64]) {
        for (species, count) in (1..).zip(counts) {
            *count = count_bytes(&self.framed, species);
        }
    }

    pub fn place(&mut self, piece: Piece) {
        let (region, states) = piece.sites();
        for (row, states) in self.rows(region).zip(states.chunks(region.size.width)) {
            self.framed[row].copy_from_slice(states);
        }
    }
}

impl Cells for DenseLattice {
    fn region(&self) -> Region {
        Region::whole(self.size)
    }

    fn cell(&self, [x, y, _]: [usize; 3]) -> u8 {
        self.framed[self.index(x, y)]
    }

    fn read_sites(&self, region: Region, states: &mut [u8]) {
        for (row, states) in self.rows(region).zip(states.chunks_mut(region.size.width)) {
            states.copy_from_slice(&self.framed[row]);
        }
    }
}
