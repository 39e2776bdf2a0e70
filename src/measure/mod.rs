//! Observables, for runs, sweeps and stored snapshots alike. `docs/measures.md` defines each.
//!
//! `count/` counts a world in integers, which add up over ranks in any order. Each measure then has a
//! file that turns those [`Counts`] into values. A share of nothing is NaN.

mod average;
mod batches;
mod clusters;
pub mod correlation;
mod count;
mod density;
mod every;
mod layout;
mod means;
mod pairs;
mod plan;
mod quantiles;
mod sampler;
mod sums;
mod unlike;

#[cfg(test)]
mod tests;

pub use self::average::{Average, Averages, TimeAverage};
pub use self::batches::Batches;
pub use self::count::{
    EnsembleCounter, Length, NeighbourCounter, TOO_FINE, TileCounter, UnlikePairs, unlike_by_chance,
};
pub use self::every::Every;
pub use self::layout::{Layout, MEASURE_STEP, SeriesNames};
pub use self::means::{MeanTable, PointSums};
pub use self::plan::{Measures, Plan};
pub use self::quantiles::{QUANTILE, student};
pub use self::sampler::{Reading, Sampler};
pub use self::sums::{GroupSums, Moments, Sums};
use crate::kinetics::Stillness;

/// A number, or why the data cannot support one.
pub type Estimate = Result<f64, &'static str>;

/// In the order in which their values are stored.
pub const ALL: [&dyn Measure; 5] = [
    &density::Density,
    &unlike::Unlike,
    &pairs::Pairs,
    &correlation::Correlation,
    &clusters::Clusters,
];

pub trait Measure: Sync {
    fn name(&self) -> &'static str;

    fn fields(&self) -> &'static [Field];

    /// Adds what it needs counted, under a correlation `range`.
    fn require(&self, _needs: &mut Needs, _range: usize) {}

    /// Appends the values of its fields.
    fn evaluate(&self, counts: &Counts, values: &mut Vec<f64>);
}

/// One dataset of a measure.
#[derive(Debug, PartialEq)]
pub struct Field {
    pub name: &'static str,
    /// For a chart's axis, with its unit.
    pub label: &'static str,
    pub axes: &'static [Axis],
    /// Whether its values lie from 0 to 1.
    pub is_share: bool,
    /// The binary digits after the point that sums over runs keep. With none, it holds whole numbers.
    pub fraction_bits: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    Species,
    /// Empty, and then each species.
    State,
    NeighbourState,
    /// From 1.
    Distance,
}

impl Axis {
    pub fn name(self) -> &'static str {
        match self {
            Self::Species => "species",
            Self::State => "state",
            Self::NeighbourState => "neighbour_state",
            Self::Distance => "distance",
        }
    }
}

/// What ends the name of a flag: a field that is 1 where the one before it is only a lower bound.
pub const LOWER_BOUND: &str = "_is_lower_bound";

/// What a column of time averages tells of its scalar.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Statistic {
    Mean,
    Sd,
    /// Of a flag: 1 if it was ever set.
    Any,
}

impl Field {
    pub fn is_flag(&self) -> bool {
        self.name.ends_with(LOWER_BOUND)
    }

    /// The flag that marks where it is a lower bound, if it can be one.
    pub fn flag(&self) -> Option<&'static Self> {
        Self::all().find(|field| field.name.strip_suffix(LOWER_BOUND) == Some(self.name))
    }

    /// Whether it follows from the counts alone.
    pub fn is_density(&self) -> bool {
        self.name == density::NAME
    }

    /// How far a world must have come to rest, so that its last value holds for all later steps.
    pub fn stillness_needed(&self) -> Stillness {
        if self.is_density() { Stillness::Absorbed } else { Stillness::Frozen }
    }

    fn statistics(&self) -> &'static [Statistic] {
        match self.is_averaged() {
            true if self.is_flag() => &[Statistic::Any],
            true => &[Statistic::Mean, Statistic::Sd],
            false => &[],
        }
    }

    /// The names of its columns of time averages, such as `mean_unlike` or `sd_density_rock`.
    pub fn column_names(&self, species: &[impl AsRef<str>]) -> Vec<String> {
        let of_scalar = |name: String| {
            self.statistics().iter().map(move |statistic| match statistic {
                Statistic::Mean | Statistic::Any => format!("mean_{name}"),
                Statistic::Sd => format!("sd_{name}"),
            })
        };
        self.scalar_names(species).into_iter().flat_map(of_scalar).collect()
    }

    /// Whether its values get time averages: it has one, or one for each species.
    pub fn is_averaged(&self) -> bool {
        matches!(self.axes, [] | [Axis::Species])
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        ALL.into_iter().flat_map(Measure::fields)
    }

    /// The most that a scalar with this `name`, as [`Field::scalar_names`] gives it, can be.
    pub fn ceiling(name: &str) -> f64 {
        let is_share = Self::all().any(|own| own.is_share && name.starts_with(own.name));
        if is_share { 1.0 } else { f64::INFINITY }
    }

    /// The name of the measure that it belongs to.
    pub fn measure(&self) -> &'static str {
        ALL.iter().find(|own| own.fields().contains(self)).map_or(self.name, |own| own.name())
    }

    /// Those of its values, if it is averaged, such as `unlike` or `density_rock`.
    pub fn scalar_names(&self, species: &[impl AsRef<str>]) -> Vec<String> {
        match self.axes {
            [] => vec![self.name.to_owned()],
            _ => species.iter().map(|own| format!("{}_{}", self.name, own.as_ref())).collect(),
        }
    }
}

/// What must be counted beside the populations.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Needs {
    pub pairs: bool,
    /// The longest distance at which unlike pairs are.
    pub reach: usize,
    /// Whether the correlation length is searched for, at any distance.
    pub length: bool,
    pub clusters: bool,
}

/// Of a whole world. What was not needed is empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Counts {
    /// Its cells, or its bots.
    pub places: u64,
    pub species: Vec<u64>,
    /// Neighbouring pairs, in the row of their lower state and the column of their higher one.
    pub pairs: Vec<u64>,
    /// At the distances from 1.
    pub unlike: Vec<UnlikePairs>,
    /// The correlation length, or why there is none.
    pub length: Option<Result<Length, &'static str>>,
    /// For each species, its clusters, and the cells of the largest.
    pub clusters: Vec<[u64; 2]>,
}
