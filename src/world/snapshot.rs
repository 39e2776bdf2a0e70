//! A rank's share of the state, in global coordinates, whatever the layout in memory.

use ndarray::ArrayView2;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{BitPlanes, Bot, Particles};
use crate::geometry::{Region, Size};

/// The unit in which a lattice of this `size` is filled and hashed. Every tile begins at a multiple of it.
pub fn block_of(size: Size) -> Size {
    if size.is_cubic() { Size::cubic(32, 32, 16) } else { Size::new(256, 64) }
}

/// The memory for each bot in the index that puts a snapshot in the order of the ids.
pub const INDEX_BYTES_PER_BOT: u64 = 8;

/// A view of the state that one rank owns.
#[derive(Clone, Copy)]
pub enum Snapshot<'a> {
    Lattice(&'a dyn Cells),
    /// The bots that one rank owns, in no particular order.
    Bots(&'a [Particles]),
}

/// A part of a state, to be placed in a model.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    /// The states of a region that this rank owns, in the order of its sites. The region begins at a
    /// multiple of the block's width.
    Cells(Region, &'a [u8]),
    /// Bots from anywhere in the world.
    Bots(&'a [Bot]),
}

impl<'a> Piece<'a> {
    /// The region and its states. It panics if the piece holds bots.
    pub fn sites(self) -> (Region, &'a [u8]) {
        let Self::Cells(region, states) = self else { unreachable!("a lattice takes cells") };
        (region, states)
    }

    /// The first column, the first row and the cells of a piece of a flat lattice.
    pub fn cells(self) -> (usize, usize, ArrayView2<'a, u8>) {
        let (region, states) = self.sites();
        (region.x, region.y, region.size.view(states))
    }
}

/// The part of a lattice that one rank owns.
pub trait Cells {
    fn region(&self) -> Region;

    /// The state of the cell at a `place` in the lattice's coordinates, or [`NO_DATA`](super::NO_DATA).
    fn cell(&self, place: [usize; 3]) -> u8;

    /// Fills `states` with the states of a `region`, in the order of its sites. The region begins
    /// at a multiple of the block's width. A cell with no data reads as empty.
    fn read_sites(&self, region: Region, states: &mut [u8]);

    /// Like [`Cells::read_sites`], but a cell with no data reads as [`NO_DATA`](super::NO_DATA).
    fn read_with_gaps(&self, region: Region, states: &mut [u8]) {
        self.read_sites(region, states);
    }

    /// The states of all its cells.
    fn states(&self) -> Vec<u8> {
        let mut states = vec![0; self.region().size.cells()];
        self.read_sites(self.region(), &mut states);
        states
    }

    /// The cells as bit planes, if they are stored that way.
    fn planes(&self) -> Option<&dyn BitPlanes> {
        None
    }
}

impl<'a> Snapshot<'a> {
    /// The cells of a lattice. It panics if the snapshot holds bots.
    pub fn cells(self) -> &'a dyn Cells {
        let Self::Lattice(cells) = self else { unreachable!("the model is not a lattice") };
        cells
    }

    /// This rank's term of the digest. The wrapping sum of all ranks' terms does not depend on how
    /// the world is cut.
    pub fn digest_term(self) -> u64 {
        match self {
            Self::Lattice(cells) => hash_cells(cells),
            Self::Bots(patches) => (patches.iter().flat_map(Particles::bots))
                .map(|bot| xxh3_64(bot.record().map(u64::to_le_bytes).as_flattened()))
                .fold(0, u64::wrapping_add),
        }
    }
}

fn hash_cells(cells: &dyn Cells) -> u64 {
    // Every tile of a cubic lattice has several layers.
    let unit = block_of(cells.region().size);
    let mut buffer = vec![0; unit.cells().min(cells.region().size.cells())];
    let hashes = cells.region().pieces(unit).map(|block| {
        let bytes = &mut buffer[..block.size.cells()];
        cells.read_sites(block, bytes);
        let of_layer = (block.z as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        xxh3_64_with_seed(bytes, of_layer ^ ((block.y as u64) << 32 | block.x as u64))
    });
    hashes.fold(0, u64::wrapping_add)
}
