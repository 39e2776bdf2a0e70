//! From flags to validated settings.

mod bots;
mod grid;
mod kernel;
mod run;
pub mod values;

pub use bots::BotsFlags;
pub use grid::GridFlags;
use kernel::KernelFlag;
pub use run::{RunFlags, RunSettings, StopRule};
