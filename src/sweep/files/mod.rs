//! A sweep's CSV and the files beside it: writing them, and reading them back.

#[cfg(feature = "cli")]
pub mod checkpoints;
pub mod csv;
#[cfg(feature = "cli")]
pub mod last_states;
pub mod lookup;
#[cfg(feature = "cli")]
mod means;
#[cfg(feature = "cli")]
mod output;
#[cfg(feature = "python")]
mod plain;
pub mod results;
mod row;
#[cfg(feature = "cli")]
pub mod sidecar;
#[cfg(feature = "cli")]
pub mod writer;
