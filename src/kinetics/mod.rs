//! The engine of stochastic lattice models in continuous time.
//!
//! Three things vary independently:
//!
//! - **what happens**: a [`Process`], which is states, events and their rates (`process.rs`);
//! - **where**: a [`Geometry`](crate::geometry::Geometry), which is sites and their neighbours;
//! - **in which order**: a [`Schedule`]. Each has a folder: `exact/`, `splitting/` for the parallel
//!   schedule, `ensemble/` and `gillespie/`.
//!
//! Rates that read the cells are formulas (`formula/`), which `neighbourhood/` compiles for the exact
//! and the ensemble schedule, and for `synchronous/`, where all sites act at once.
//!
//! To add a schedule, implement [`Solver`](solver::Solver) in a new folder, and give it a variant of
//! [`Schedule`] with its line in [`Schedule::solver`]. No other code tells the schedules apart.

mod circuits;
mod ensemble;
mod epochs;
mod events;
mod exact;
pub mod formula;
mod gillespie;
pub mod long_steps;
pub mod neighbourhood;
mod plans;
mod process;
mod replicas;
mod schedule;
mod solver;
mod splitting;
mod synchronous;
mod transitions;

#[cfg(test)]
pub mod tests;

pub use self::events::{Event, EventTable, HIGHEST_RATE, is_valid_rate};
pub use self::exact::{Frame, Halo, Window};
pub use self::neighbourhood::Update;
pub use self::process::{Moment, Process, Reactions};
pub use self::replicas::{Ensemble, GROUP, PART_OF_GROUP};
pub use self::schedule::Schedule;
pub use self::solver::{Solver, System};
pub use self::transitions::{Conditions, Stillness, Transition, Transitions};
