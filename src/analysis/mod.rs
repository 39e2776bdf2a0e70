//! Measurements from stored runs. `docs/figures.md` defines each.

mod gathering;
mod oscillation;
mod pattern;
mod series;
mod snapshot;
mod tally;
mod wavelength;

#[cfg(test)]
mod tests;

pub use series::SeriesFigures;
pub use snapshot::SnapshotFigures;
pub use tally::{Median, Share, Tally};

/// A number, or why the data cannot support one.
pub type Figure = Result<f64, &'static str>;

/// Hann's window, which keeps the ends of a stretch from leaking into its spectrum.
fn taper(index: usize, length: usize) -> f64 {
    0.5 - 0.5 * (std::f64::consts::TAU * (index as f64 + 0.5) / length as f64).cos()
}
