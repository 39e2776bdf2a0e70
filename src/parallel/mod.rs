//! The only user of MPI.

pub mod launch;
pub mod memory;
mod team;

pub use team::Team;
