//! Observables, for runs and sweeps alike. `docs/measures.md` defines each.
//!
//! `count/` counts a world in integers, which add up over the ranks in any order. Each [`Measure`]
//! turns those [`Counts`] into the values of its [`Field`]s. The values of one step form a *row*,
//! which a [`RowLayout`] describes. A *scalar* is a value of a row that gets a time average.
//!
//! To add a measure, copy `unlike.rs`, and add the copy to the modules and to [`ALL`] below.
//! Runs, sweeps, their files and their charts then have it.

// The observables.
mod clusters;
pub mod correlation;
mod density;
mod pairs;
mod unlike;

/// All measures, in the order in which their values are stored. A new one goes last.
pub const ALL: &[&Measure] = &[
    &density::MEASURE,
    &unlike::MEASURE,
    &pairs::MEASURE,
    &correlation::MEASURE,
    &clusters::MEASURE,
];

/// The names of all measures, for messages.
pub fn names() -> String {
    Vec::from_iter(ALL.iter().map(|measure| measure.name)).join(", ")
}

mod count;
mod every;
mod field;
mod means;
mod plan;
mod row_layout;
mod sampler;
mod task_sums;
mod time_averages;

#[cfg(test)]
mod tests;

pub use self::count::{
    CorrelationLength, Counts, EnsembleCounter, Needs, NeighbourCounter, TOO_FINE, TileCounter,
    unlike_by_chance,
};
pub use self::every::Every;
pub(crate) use self::field::{Field, FieldAxis, LOWER_BOUND};
pub use self::means::{MeanTable, PointSums};
pub use self::plan::{MeasurePlan, Measures};
pub use self::row_layout::RowLayout;
pub use self::sampler::{Reading, Sampler};
pub use self::task_sums::TaskSums;
pub use self::time_averages::{TimeAverage, TimeAverages};

/// An observable that users can ask for by name.
pub struct Measure {
    /// The word for it in the setting `measure`.
    pub name: &'static str,
    /// Its datasets.
    pub fields: &'static [Field],
    /// Adds to the `needs` whatever must be counted for it beside the populations. `range` is the
    /// setting `correlation-range`, or 0 if the correlation is not measured.
    require: fn(needs: &mut Needs, range: usize),
    /// Appends all the values of its fields to the `row`, field after field and with the last axis
    /// changing fastest. A value that is undefined, such as a share of nothing, is NaN.
    evaluate: fn(counts: &Counts, range: usize, row: &mut Vec<f64>),
}
