//! The only user of HDF5. `docs/run-file.md` defines the format.
//!
//! Every rank compresses its own chunks and one rank stores them. That works with any build of
//! HDF5, and unlike collective MPI-IO it reports a full disk reliably.

mod bots;
mod claim;
mod lattice;
mod parcel;
mod raw;
mod run_file;
mod scales;
mod schema;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use run_file::RunFile;
pub use schema::Header;

use crate::parallel::Team;
use crate::snapshot::{Snapshot, World};

/// Brings a snapshot to the root in parcels for [`RunFile::store_parcel`], a bounded amount at a time.
///
/// # Collective
pub fn send_snapshot(world: World, snapshot: Snapshot, team: &Team, receive: impl FnMut(&[u8])) {
    match (world, snapshot) {
        (World::Lattice { size, chunk }, Snapshot::Lattice(cells)) => {
            lattice::send(cells, size, chunk, team, receive)
        }
        (World::Bots { count, .. }, Snapshot::Bots(herds)) => {
            bots::send(herds, count, team, receive)
        }
        _ => unreachable!("a model's snapshots are of its own world"),
    }
}

/// Call it before MPI starts. Otherwise a parallel HDF5 closes all files when MPI ends, and so
/// writes to those that [`RunFile::abandon`] meant to leave alone.
pub fn start_library() {
    hdf5::library_version();
    // A write past `ulimit -f` then fails with a message, instead of killing the process.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::<AtomicBool>::default());
}

/// The system's own words for a failure, where HDF5 has buried them in its stack of errors.
fn cause(error: &hdf5::Error) -> String {
    let stack = error.stack();
    let from_system = stack.iter().flat_map(|stack| stack.iter()).find_map(|frame| {
        Some(frame.desc().split_once("error message = '")?.1.split_once('\'')?.0)
    });
    from_system.map_or_else(|| error.to_string(), str::to_owned)
}
