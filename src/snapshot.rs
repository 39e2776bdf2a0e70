//! A rank's share of the state, in global coordinates, whatever the layout in memory.

use ndarray::ArrayViewMut2;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::geometry::{Region, Size};

/// The unit in which a lattice is filled and hashed. Every tile begins at a multiple of it.
pub const BLOCK: Size = Size::new(256, 64);

/// The shape of a model's whole state, known before the run starts.
#[derive(Debug, Clone, Copy)]
pub enum World {
    /// No `chunk` is ever split between ranks.
    Lattice { size: Size, chunk: Size },
}

#[derive(Clone, Copy)]
pub enum Snapshot<'a> {
    Lattice(&'a dyn Cells),
}

/// The rectangle of a lattice that one rank owns.
pub trait Cells {
    fn region(&self) -> Region;

    fn cell(&self, x: usize, y: usize) -> u8;

    /// Fills `cells` from column `x`, a multiple of the block's width, and row `y` on.
    fn read(&self, x: usize, y: usize, cells: ArrayViewMut2<u8>);
}

impl Snapshot<'_> {
    /// This rank's term of the digest. The terms add up, wrapping, to a sum that does not depend
    /// on how the world is cut.
    pub fn digest_term(self) -> u64 {
        let Self::Lattice(cells) = self;
        let mut buffer = vec![0; BLOCK.cells().min(cells.region().size.cells())];
        let hashes = cells.region().pieces(BLOCK).map(|Region { x, y, size }| {
            let bytes = &mut buffer[..size.cells()];
            let view = ArrayViewMut2::from_shape((size.height, size.width), &mut *bytes);
            cells.read(x, y, view.expect("the slice has the block's size"));
            xxh3_64_with_seed(bytes, (y as u64) << 32 | x as u64)
        });
        hashes.fold(0, u64::wrapping_add)
    }
}
