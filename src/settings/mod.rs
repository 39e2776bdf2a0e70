//! From flags to validated settings.

mod bots;
mod ecology;
mod grid;
mod kernel;
mod run;
pub mod selection;
mod stored;
pub mod times;
pub mod values;

pub use bots::BotsFlags;
pub use ecology::EcologyFlags;
pub use grid::GridFlags;
pub use kernel::KernelFlag;
pub use run::{RunFlags, RunSettings, StopRule};
pub use stored::{as_typed, from_config};
pub use times::Cadence;
