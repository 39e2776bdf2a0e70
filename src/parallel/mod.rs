//! The only user of MPI, but for the duel, whose calls are its lesson.

pub mod launch;
pub mod memory;
mod team;

pub use team::Team;
