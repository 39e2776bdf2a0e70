//! A rank's share of the state, in global coordinates, whatever the layout in memory.

use ndarray::{ArrayView2, ArrayViewMut2};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{BitPlanes, Bot, Particles};
use crate::geometry::{Extent, Region, Size};

/// The unit in which a lattice is filled and hashed. Every tile begins at a multiple of it.
pub const BLOCK: Size = Size::new(256, 64);

/// The memory for each bot in the index that puts a snapshot in the order of the ids.
pub const INDEX_BYTES_PER_BOT: u64 = 8;

/// The shape of a model's whole state, known before the run starts.
#[derive(Debug, Clone, Copy)]
pub enum World {
    /// A lattice, which is stored in chunks. No `chunk` is ever split between ranks.
    Lattice {
        size: Size,
        chunk: Size,
    },
    Bots {
        extent: Extent,
        count: usize,
    },
}

impl World {
    /// The memory that writing a snapshot takes on all ranks together. Only bots need any, for
    /// their index.
    pub fn snapshot_bytes(self) -> u64 {
        if let Self::Bots { count, .. } = self { count as u64 * INDEX_BYTES_PER_BOT } else { 0 }
    }

    /// The number that a count is divided by to give a density: the number of cells, or of bots.
    pub fn places(self) -> usize {
        match self {
            Self::Lattice { size, .. } => size.cells(),
            Self::Bots { count, .. } => count,
        }
    }

    /// The sides of the world. On a lattice they are counted in cells.
    pub fn extent(self) -> Extent {
        match self {
            Self::Lattice { size, .. } => size.extent(),
            Self::Bots { extent, .. } => extent,
        }
    }
}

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
    /// Cells that this rank owns, from column `x`, a multiple of the block's width, and row `y` on.
    Cells { x: usize, y: usize, cells: ArrayView2<'a, u8> },
    /// Bots from anywhere in the world.
    Bots(&'a [Bot]),
}

impl<'a> Piece<'a> {
    /// The `states` of a `region` that this rank owns, in the order of its sites.
    pub fn of_sites(region: Region, states: &'a [u8]) -> Self {
        Self::Cells { x: region.x, y: region.y, cells: region.size.view(states) }
    }

    /// The first column, the first row and the cells. It panics if the piece holds bots.
    pub fn cells(self) -> (usize, usize, ArrayView2<'a, u8>) {
        let Self::Cells { x, y, cells } = self else { unreachable!("a lattice takes cells") };
        (x, y, cells)
    }
}

/// The rectangle of a lattice that one rank owns.
pub trait Cells {
    fn region(&self) -> Region;

    /// The state of the cell at (`x`, `y`) in the lattice's coordinates.
    fn cell(&self, x: usize, y: usize) -> u8;

    /// Fills `cells` from column `x`, a multiple of the block's width, and row `y` on.
    fn read(&self, x: usize, y: usize, cells: ArrayViewMut2<u8>);

    /// Fills `states` with the states of a `region`, in the order of its sites. The region begins
    /// at a multiple of the block's width.
    fn read_sites(&self, region: Region, states: &mut [u8]) {
        self.read(region.x, region.y, region.size.view_mut(states));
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
    let mut buffer = vec![0; BLOCK.cells().min(cells.region().size.cells())];
    let hashes = cells.region().pieces(BLOCK).map(|block| {
        let bytes = &mut buffer[..block.size.cells()];
        cells.read_sites(block, bytes);
        xxh3_64_with_seed(bytes, (block.y as u64) << 32 | block.x as u64)
    });
    hashes.fold(0, u64::wrapping_add)
}
