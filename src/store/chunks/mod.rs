//! Splitting a snapshot into chunks, which ranks encode and stream to the root, and loading it again.

pub mod batch;
mod bots;
mod lattice;
mod layout;

use std::ops::Range;

use self::layout::Fetch;
pub use self::layout::{Address, Axis, Element, Encode, Frame};
use crate::error::Result;
use crate::models::Description;
use crate::parallel::Comm;
use crate::world::{Model, Snapshot, World};

/// What each snapshot of a `world` adds to the datasets.
pub fn frames(world: World) -> Vec<Frame> {
    match world {
        World::Lattice { size, chunk } => lattice::frames(size, chunk),
        World::Bots { count, .. } => bots::frames(count),
    }
}

/// The rows and the columns of the chunks that this rank encodes.
pub fn share(world: World, snapshot: Snapshot, comm: &Comm) -> [Range<usize>; 2] {
    match world {
        World::Lattice { chunk, .. } => {
            let own = snapshot.cells().region();
            [
                own.y / chunk.height..own.bottom().div_ceil(chunk.height),
                own.x / chunk.width..own.right().div_ceil(chunk.width),
            ]
        }
        World::Bots { count, .. } => [bots::share(count, comm.rank(), comm.size()), 0..1],
    }
}

/// Brings each rank's [`share`] of a snapshot to the root of its `group`, in batches of encoded chunks, a bounded amount at a time.
///
/// # Collective
pub fn send(
    world: World,
    snapshot: Snapshot,
    [comm, group]: [&Comm; 2],
    encoder: &mut dyn Encode,
    receive: impl FnMut(&[u8]),
) {
    match (world, snapshot) {
        (World::Lattice { size, chunk }, Snapshot::Lattice(cells)) => {
            lattice::send(cells, size, chunk, group, encoder, receive)
        }
        (World::Bots { count, .. }, Snapshot::Bots(patches)) => {
            bots::send(patches, count, [comm, group], encoder, receive)
        }
        _ => unreachable!("a model's snapshots are of its own world"),
    }
}

/// Fills an empty `model` with a stored snapshot, of which each rank fetches only its share.
///
/// # Collective
pub fn load(
    description: &Description,
    model: &mut dyn Model,
    comm: &Comm,
    fetch: Fetch,
) -> Result<()> {
    let species = description.species.len() as u8;
    comm.agree(match description.world {
        World::Lattice { size, chunk } => lattice::load(model, size, chunk, species, fetch),
        World::Bots { extent, count } => bots::load(model, extent, count, species, comm, fetch),
    })
}
