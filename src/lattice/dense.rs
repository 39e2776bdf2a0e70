//! A whole lattice on one rank, with a byte for each cell, for the war game's exact schedule.

use ndarray::Array2;

use crate::geometry::{Region, Size};
use crate::world::{Cells, Piece};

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
pub struct DenseLattice(pub Array2<u8>);

impl DenseLattice {
    pub fn empty(size: Size) -> Self {
        Self(Array2::zeros((size.height, size.width)))
    }

    /// Writes the number of cells of each species, from species 1 on.
    pub fn count(&self, counts: &mut [u64]) {
        let cells = self.0.as_slice().expect("it is contiguous");
        for (species, count) in (1..).zip(counts) {
            *count = count_bytes(cells, species);
        }
    }

    pub fn place(&mut self, piece: Piece) {
        let ((region, states), whole) = (piece.sites(), self.region());
        region.paste(states, whole, self.0.as_slice_mut().expect("it is contiguous"));
    }
}

impl Cells for DenseLattice {
    fn region(&self) -> Region {
        Region::whole(Size::of_array(self.0.view()))
    }

    fn cell(&self, [x, y, _]: [usize; 3]) -> u8 {
        self.0[[y, x]]
    }

    fn read_sites(&self, region: Region, states: &mut [u8]) {
        let cells = self.0.as_slice().expect("it is contiguous");
        states.copy_from_slice(&region.cut_from(self.region(), cells));
    }
}
