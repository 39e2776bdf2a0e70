//! The engine of stochastic lattice models in continuous time.
//!
//! Three things vary independently:
//!
//! - **what happens**: a [`Process`], which is states, events and their rates (`process.rs`);
//! - **where**: a [`Geometry`](crate::geometry::Geometry), which is sites and their neighbours;
//! - **in which order**: a [`Schedule`]. Each has a folder: `exact/`, `splitting/` for the parallel
//!   schedule, and `ensemble/`.
//!
//! To add a schedule, implement [`Solver`](solver::Solver) in a new folder, and give it a variant of
//! [`Schedule`] with its line in [`Schedule::solver`]. No other code tells the schedules apart.

mod circuits;
mod ensemble;
mod epochs;
mod events;
mod exact;
pub mod long_steps;
mod process;
mod replicas;
mod schedule;
mod solver;
mod splitting;
mod transitions;

#[cfg(test)]
pub mod tests;

pub use self::events::{Event, EventTable};
pub use self::process::{HIGHEST_RATE, Process, Reactions};
pub use self::replicas::{Ensemble, GROUP, PART_OF_GROUP};
pub use self::schedule::Schedule;
pub use self::solver::System;
pub use self::transitions::{Stillness, Transition, Transitions};
