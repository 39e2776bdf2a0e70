//! Spatial rock-paper-scissors: the engine of the `rps-hpc` command, as a library.
//!
//! Fill in a model's parameters, start a [`Simulation`], advance it and read it. The same
//! parameters and seed give the same bits as the command does on any number of ranks.
//!
//! ```
//! use rps_hpc::{EcologyParameters, Simulation, Size};
//!
//! let mut parameters = EcologyParameters::default();
//! parameters.size = Size::new(64, 64);
//! parameters.exchange = Some(1.0);
//!
//! let mut world = Simulation::new(parameters, 7)?;
//! world.advance(50);
//! let occupied = world.cells().unwrap().iter().filter(|&&cell| cell != 0).count();
//! assert_eq!(world.counts().iter().sum::<u64>(), occupied as u64);
//!
//! // A clone goes on with the same random numbers.
//! let mut copy = world.clone();
//! world.advance(10);
//! copy.advance(10);
//! assert_eq!(world.digest(), copy.digest());
//! # Ok::<(), rps_hpc::Error>(())
//! ```
//!
//! The default features `mpi`, `hdf5` and `cli` are what the command needs. With
//! `default-features = false` the library offers the same and links neither MPI nor HDF5.

#![deny(missing_docs, unnameable_types)]
// Parts of the engine are called only by the command.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod analysis;
#[cfg(feature = "cli")]
mod cli;
mod error;
mod geometry;
mod graphs;
#[cfg(any(feature = "cli", feature = "python"))]
mod input;
mod kinetics;
mod lattice;
mod measure;
mod models;
mod parallel;
mod particles;
#[cfg(feature = "python")]
mod python;
mod random;
#[cfg(feature = "cli")]
mod render;
mod schema;
mod settings;
mod simd;
mod simulation;
mod statistics;
#[cfg(feature = "hdf5")]
mod store;
#[cfg(any(feature = "cli", feature = "python"))]
mod sweep;
#[cfg(test)]
mod testing;
mod text;
#[cfg(feature = "cli")]
mod view;
mod world;

/// For `main.rs` alone, and no part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use self::cli::main as cli_main;
pub use self::error::library::Error;
pub use self::geometry::{Boundary, Extent, Neighbours, Size};
pub use self::kinetics::{Schedule, Update};
pub use self::models::bots::Encounter;
/// For the crate in `python/` alone, and no part of the library's interface.
#[cfg(feature = "python")]
#[doc(hidden)]
pub use self::python::fill_module as fill_python_module;
pub use self::settings::{
    BotsParameters, Density, EcologyParameters, GridParameters, Parameters, REST, RulesParameters,
};
pub use self::simulation::OwnedSimulation as Simulation;
pub use self::world::{BotState, NO_DATA, Pattern};
