//! A sweep's CSV and the files beside it: writing them, and reading them back.

pub mod checkpoints;
pub mod csv;
pub mod last_states;
pub mod lookup;
mod means;
mod output;
pub mod results;
pub mod sidecar;
pub mod writer;
