//! Run files, checkpoints and sweeps' means. This is the only user of HDF5.
//!
//! `schema/` says which datasets and attributes a run file has, and `docs/run-file.md` defines the
//! formats. Every rank encodes its own chunks of a snapshot. One rank stores them all, or a few
//! writers each store some in a file of their own, which is called a part. That works with any
//! build of HDF5, and unlike collective MPI-IO it reports a full disk reliably.
//!
//! | Folder | Job |
//! |---|---|
//! | `writer/` | what a running job calls: rows, snapshots, checkpoints, and closing the file |
//! | `recovery/` | what a resume trusts, and how it repairs a file |
//! | `run_file/` | writing and reading HDF5 |
//! | `checkpoint/` | writing and reading the checkpoint, which is a plain file |
//! | `chunks/` | cutting a snapshot into chunks, and bringing those to a writer |
//! | `parts/` | which writer has which chunks, and in which file |
//! | `files/` | paths, the lock, and replacing a file atomically |

mod checkpoint;
mod chunks;
mod fault;
mod files;
mod join;
pub mod means_file;
mod parts;
mod recovery;
mod rows;
mod run_file;
pub mod system_failure;
mod writer;

pub use self::checkpoint::{StateRecords, step_of as checkpoint_step};
pub use self::fault::{Fault, GARBLED};
pub use self::files::{
    Lock, RunPaths, check_shared, folders, is_being_written, is_same_file, metadata_if_present,
    remove_if_present,
};
pub use self::join::join;
pub use self::parts::WriterGroups;
pub use self::recovery::{Recovery, Restored, RestoredFrom, slurm_job_of};
pub use self::rows::LastSteps;
pub use self::run_file::{Metadata, StoredRun, read_graph, read_habitat};
pub use self::writer::create::create;
pub use self::writer::{PartWriter, Writer};

/// Initialises HDF5, which must happen before MPI starts. Otherwise a parallel HDF5 closes all files
/// when MPI ends, and so writes to those that were meant to be left as they were last flushed.
pub fn start_library() {
    hdf5::library_version();
}

/// The version of the HDF5 that is loaded.
pub fn library() -> String {
    let (major, minor, release) = hdf5::library_version();
    format!("{major}.{minor}.{release}")
}
