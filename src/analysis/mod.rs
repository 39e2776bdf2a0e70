//! Measurements of stored runs. `docs/figures.md` defines each. This folder
//! reads and arranges the numbers, and `statistics/` has the estimators.

mod averages;
mod fourier;
mod gathering;
mod packed;

mod series;
mod snapshot;
mod spectrum;
mod structure_factor;
mod wavelength;

#[cfg(test)]
mod tests;

pub use self::averages::averages;

pub use self::series::SeriesStats;
pub use self::snapshot::SnapshotStats;
pub use self::spectrum::{RunSpectrum, absorbed_counts};
pub use self::structure_factor::StructureFactor;
pub use self::wavelength::MeanWavelength;
