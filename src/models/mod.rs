//! The models. A spatial model implements [`Scenario`], which is all that the run loop, the files
//! and the views know of it. The ecology and a user's rules only build a process, and
//! [`KineticScenario`] makes a scenario of that.

pub mod bots;
#[cfg(feature = "mpi")]
pub mod duel;
pub mod ecology;
mod kinetic;
pub mod rules;
mod scenario;
pub mod war_game;

pub use self::kinetic::KineticScenario;
pub(crate) use self::scenario::{
    Description, FASTER_SCHEDULE, FEWER_REJECTIONS, Kind, LOOK_AHEAD, Scenario,
};
