//! The ensemble schedule: multi-spin coding across replicas, with a run in each bit of a word.
//!
//! The 64 runs of a group share a clock: one sequence of sites and neighbours. Each has its own start,
//! and draws its own event at every attempt. So each run, taken alone, is random sequential updating.
//! A seed names a group, and in its lowest six bits a run of it.

mod batch;
mod chances;
mod circuit;
mod clock;
mod group;
mod kernel;
mod reference;
mod replica;
mod storage;

#[cfg(test)]
mod tests;

pub use self::group::{bytes, group};
pub use self::replica::Replica;
