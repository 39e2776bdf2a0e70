//! Measurements of stored runs and of sweeps' rows. `docs/figures.md` defines each. This folder
//! reads and arranges the numbers, and `statistics/` has the estimators.

mod averages;
mod gathering;
mod packed;
mod prospects;
mod series;
mod snapshot;
mod tally;
mod wavelength;

#[cfg(test)]
mod tests;

pub use self::averages::averages;
pub use self::prospects::{Judge, Prospects};
pub use self::series::SeriesStats;
pub use self::snapshot::SnapshotStats;
pub use self::tally::{Tally, Wins};
pub use self::wavelength::MeanWavelength;
