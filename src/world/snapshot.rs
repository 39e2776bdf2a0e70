//! A rank's share of the state, in global coordinates, whatever the layout in memory.

use ndarray::{ArrayView2, ArrayViewMut2};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{BitPlanes, Bot, Particles};
use crate::geometry::{Extent, Region, Size};

/// The unit in which a lattice is filled and hashed. Every tile begins at a multiple of it.
pub const BLOCK: Size = Size::new(256, 64);

pub const INDEX_BYTES_PER_BOT: u64 = 8;

/// The shape of a model's whole state, known before the run starts.
#[derive(Debug, Clone, Copy)]
pub enum World {
    /// No `chunk` is ever split between ranks.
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
    /// What writing a snapshot takes on all ranks together: bots are put in order through an index.
    pub fn snapshot_bytes(self) -> u64 {
        if let Self::Bots { count, .. } = self { count as u64 * INDEX_BYTES_PER_BOT } else { 0 }
    }

    /// What a density is a share of: the cells, or the bots.
    pub fn places(self) -> usize {
        match self {
            Self::Lattice { size, .. } => size.cells(),
            Self::Bots { count, .. } => count,
        }
    }

    /// In cells, on a lattice.
    pub fn extent(self) -> Extent {
        match self {
            Self::Lattice { size, .. } => size.extent(),
            Self::Bots { extent, .. } => extent,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Snapshot<'a> {
    Lattice(&'a dyn Cells),
    /// The bots that one rank owns, in no particular order.
    Bots(&'a [Particles]),
}

/// A part of a state, on its way into a model.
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

    /// For a model that is a lattice.
    pub fn cells(self) -> (usize, usize, ArrayView2<'a, u8>) {
        let Self::Cells { x, y, cells } = self else { unreachable!("a lattice takes cells") };
        (x, y, cells)
    }
}

/// The rectangle of a lattice that one rank owns.
pub trait Cells {
    fn region(&self) -> Region;

    fn cell(&self, x: usize, y: usize) -> u8;

    /// Fills `cells` from column `x`, a multiple of the block's width, and row `y` on.
    fn read(&self, x: usize, y: usize, cells: ArrayViewMut2<u8>);

    /// Fills `states` with those of a `region`, in the order of its sites. The region begins at a
    /// multiple of the block's width.
    fn read_sites(&self, region: Region, states: &mut [u8]) {
        self.read(region.x, region.y, region.size.view_mut(states));
    }

    fn planes(&self) -> Option<&dyn BitPlanes> {
        None
    }
}

impl<'a> Snapshot<'a> {
    /// For a model that is known to be a lattice.
    pub fn cells(self) -> &'a dyn Cells {
        let Self::Lattice(cells) = self else { unreachable!("the model is not a lattice") };
        cells
    }

    /// This rank's term of the digest. The terms add up, wrapping, to a sum that does not depend
    /// on how the world is cut.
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
