//! Starts a world from a user's file, or from a snapshot of a run. Habitats are read in the same
//! way.
//!
//! The root reads the file twice: first to check it and learn its size, and then to hand it to the
//! ranks. A small file is kept in memory after the first reading.

mod contents;
#[cfg(feature = "hdf5")]
mod run_file;
pub mod scatter;
mod world_file;

pub use self::contents::{Given, Init};
pub use self::world_file::{Role, WorldFile};
