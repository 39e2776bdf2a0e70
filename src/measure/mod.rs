//! Observables, for runs and sweeps alike. `docs/measures.md` defines each.
//!
//! `count/` counts a world in integers, which add up over the ranks in any order. Each [`Measure`]
//! turns those [`Counts`] into the values of its [`Field`]s. The values of one step form a *row*,
//! which a [`RowLayout`] describes. A *scalar* is a value of a row that gets a time average.
//!
//! A user's own measures (`own.rs`) follow the built-in ones in a row. The spectrum belongs to a whole
//! run and not to a step, so it has no place in a row.
//!
//! To add a measure, copy `unlike.rs`, and add the copy to the modules and to [`ALL`] below.
//! Runs, sweeps, their files and their charts then have it.

// The observables.
mod cluster_sizes;
mod clusters;
pub mod correlation;
mod covariance;
mod density;
mod pairs;
pub mod spectrum;
mod unlike;

/// All measures, in the order in which their values are stored. A new one goes last.
pub const ALL: &[&Measure] = &[
    &density::MEASURE,
    &unlike::MEASURE,
    &pairs::MEASURE,
    &correlation::MEASURE,
    &clusters::MEASURE,
    &covariance::MEASURE,
    &cluster_sizes::MEASURE,
    &spectrum::MEASURE,
];

/// The names of all measures, for messages.
pub fn names() -> String {
    Vec::from_iter(ALL.iter().map(|measure| measure.name)).join(", ")
}

mod count;
mod every;
mod field;
mod means;
mod own;
mod plan;
mod row_layout;
mod sampler;
mod selection;
mod task_sums;
mod time_averages;

#[cfg(test)]
mod tests;

pub use self::count::{
    CorrelationLength, Counts, EnsembleCounter, Needs, NeighbourCounter, RunCells, SIZE_BINS,
    TOO_FINE, TileCounter, unlike_by_chance,
};
pub use self::every::Every;
pub(crate) use self::field::{Field, FieldAxis, LOWER_BOUND};
pub use self::means::{MeanTable, PointSums};
pub use self::own::{Functions, OwnMeasures};
pub use self::plan::MeasurePlan;
pub use self::row_layout::{RowLayout, SURVIVOR_COLUMNS};
pub use self::sampler::{Reading, Sampler};
pub use self::selection::Measures;
pub use self::task_sums::TaskSums;
pub use self::time_averages::{TimeAverage, TimeAverages};

/// An observable that users can ask for by name.
pub struct Measure {
    /// The word for it in the setting `measure`.
    pub name: &'static str,
    /// Its datasets.
    pub fields: &'static [Field],
    /// Adds to the `needs` whatever must be counted for it beside the populations. `range` is the
    /// setting `correlation-range`, or 0 if no measure has distances.
    require: fn(needs: &mut Needs, range: usize),
    /// Appends all the values of its fields to the `row`, field after field and with the last axis
    /// changing fastest. A value that is undefined, such as a share of nothing, is NaN.
    evaluate: fn(counts: &Counts, plan: &MeasurePlan, row: &mut Vec<f64>),
}

impl Measure {
    /// Whether it has a time average, and so must be taken at the steps that are sampled too.
    pub fn is_averaged(&self) -> bool {
        self.fields.iter().any(Field::is_averaged)
    }
}
