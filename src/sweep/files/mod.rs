//! A sweep's CSV and the settings beside it: writing them, and reading them back.

pub mod checkpoints;
pub mod csv;
pub mod lookup;
mod output;
pub mod results;
pub mod sidecar;
pub mod writer;
