//! The models. A spatial one's [`Scenario`] gives it the run loop, the file and the views.

pub mod bots;
#[cfg(feature = "mpi")]
pub mod duel;
pub mod ecology;
pub mod rules;
mod scenario;
pub mod war_game;

pub use self::scenario::{Description, Kind, LOOK_AHEAD, ReplicaGroups, Scenario};
