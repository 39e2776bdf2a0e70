//! From flags, config files and stored settings to validated settings.

mod bots;
mod catalogue;
pub mod config;
mod ecology;
mod files;
mod grid;
mod kernel;
mod run;
pub mod selection;
mod start;
mod stored;
pub mod times;
pub mod typed;
pub mod values;

pub use bots::BotsFlags;
pub use catalogue::{KINDS, Kind, flags_in};
pub use ecology::EcologyFlags;
pub use files::Files;
pub use grid::GridFlags;
pub use kernel::KernelFlag;
pub use run::{EndFlags, RunFlags, RunSettings, StopRule};
pub use start::{INIT_KEYS, StartFlags};
pub use stored::{from_config, open_archive};
pub use times::Cadence;
