//! Cutting a snapshot into chunks, which the ranks encode and stream to a writer, and loading a
//! snapshot from its chunks again. Run files and checkpoints both use these chunks.

pub mod batch;
mod bots;
mod grid;
mod lattice;

use std::ops::Range;

pub use self::bots::BotChunks;
use self::grid::Fetch;
pub use self::grid::{AXES, ChunkAddress, Coordinates, Encode, along_first_axis};
pub use self::lattice::address_of;
use crate::error::Result;
use crate::models::Description;
use crate::parallel::Comm;
use crate::world::{Model, Snapshot, World};

/// The chunks that this rank encodes, as a range along each axis of the grid of chunks.
pub fn share(world: World, snapshot: Snapshot, comm: &Comm) -> [Range<usize>; AXES] {
    let ranges = match world {
        World::Lattice { chunk, .. } => {
            let (tile, sides) = (snapshot.cells().region(), chunk.sides());
            let chunks = |axis: usize| {
                tile.corner()[axis] / sides[axis]..tile.ends()[axis].div_ceil(sides[axis])
            };
            world.along_axes(std::array::from_fn(chunks))
        }
        World::Bots { count, .. } => vec![bots::share(count, comm.rank(), comm.size())],
    };
    std::array::from_fn(|axis| ranges.get(axis).cloned().unwrap_or(0..1))
}

/// Encodes each rank's [`share`] of a snapshot, and hands it in batches to `store` on the root of the
/// rank's `group`. No rank holds more than one batch at a time. `comm` has all the run's ranks.
/// Returns the first error of `store`.
///
/// # Collective
pub fn send<E>(
    world: World,
    snapshot: Snapshot,
    [comm, group]: [&Comm; 2],
    encoder: &mut dyn Encode,
    mut store: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let mut stored = Ok(());
    // After a failure the root still receives the other ranks' batches, or they would hang.
    let receive = |batch: &[u8]| {
        if stored.is_ok() {
            stored = store(batch);
        }
    };
    match (world, snapshot) {
        (World::Lattice { .. }, Snapshot::Lattice(cells)) => {
            lattice::send(world, cells, group, encoder, receive)
        }
        (World::Bots { count, .. }, Snapshot::Bots(patches)) => {
            bots::send(patches, count, [comm, group], encoder, receive)
        }
        _ => unreachable!("a model's snapshots are of its own world"),
    }
    stored
}

/// Fills an empty `model` with a stored snapshot. Each chunk is fetched by one rank only.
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
        World::Lattice { .. } => lattice::load(description.world, model, species, fetch),
        World::Bots { extent, count } => bots::load(model, extent, count, species, comm, fetch),
    })
}
