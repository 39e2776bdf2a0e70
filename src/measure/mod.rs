//! Observables, for runs, sweeps and stored snapshots alike. `docs/measures.md` defines each.
//!
//! `count/` counts a world in integers, which add up over ranks in any order. Each measure then has a
//! file that turns those [`Counts`] into values. A share of nothing is NaN.

mod average;
mod clusters;
pub mod correlation;
mod count;
mod density;
mod every;
mod layout;
mod means;
mod pairs;
mod quantiles;
mod sums;
mod unlike;

#[cfg(test)]
mod tests;

pub use self::average::{Average, Averages, batch_error};
pub use self::count::{EnsembleCounter, TileCounter, UnlikePairs};
pub use self::every::Every;
pub use self::layout::{Layout, Measures, Plan};
pub use self::means::{MeanTable, PointSums};
pub use self::quantiles::{QUANTILE, student};
pub use self::sums::{GroupSums, Moments, Sums};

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

impl Field {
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
    /// For each species, its clusters, and the cells of the largest.
    pub clusters: Vec<[u64; 2]>,
}
