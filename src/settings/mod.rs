//! From flags to validated settings.

mod grid;
mod run;
pub mod values;

pub use grid::GridFlags;
pub use run::{RunFlags, RunSettings, StopRule};
