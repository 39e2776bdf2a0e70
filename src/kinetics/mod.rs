//! The engine of stochastic lattice models: a process, and the schedules that simulate it.

pub mod long_steps;
mod replicas;
mod schedule;
mod transitions;

pub use self::replicas::{Ensemble, GROUP, PART_OF_GROUP};
pub use self::schedule::Schedule;
pub use self::transitions::{Stillness, Transition, Transitions};
