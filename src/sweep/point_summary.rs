//! What a sweep's points have in common, and so the shape of its results.

use super::design::Design;
use crate::kinetics::Schedule;
use crate::measure::{PointSums, RowLayout};

/// The number of words that precede the counts in a run's result. They hold why the run stopped (0
/// if it has not), its steps, and the step of its first extinction (0 if there was none).
pub const FIELDS: usize = 3;

/// What the root learns by checking every point.
#[derive(Default)]
pub struct PointSummary {
    /// The names of each point's species.
    pub species: Vec<Vec<String>>,
    /// The first point with the most species. It is kept because every row needs it.
    pub(super) widest_point: usize,
    /// The smallest number of ranks that a run of any point uses.
    pub fewest_ranks: usize,
    /// For each point, how many of its runs are simulated at a time.
    pub at_once: Vec<u64>,
    /// Whether the ensemble schedule would be much faster, and no point has it.
    pub suits_ensemble: bool,
    /// Whether the sweep is long, and has the exact schedule by default where the parallel is faster.
    pub could_be_faster: bool,
    /// The schedules that the points have, each once.
    pub schedules: Vec<Schedule>,
    /// Why the first point that gets no time averages gets none.
    pub aliasing: Option<String>,
    /// Each point's row layout and step limit. It is empty if the sweep is not measured.
    pub measures: Vec<(RowLayout, u64)>,
    /// The number of means over all points, measured steps and values.
    pub means: usize,
    /// Whether a measured run can stop while one of its measures can still change.
    pub may_cut_short: bool,
    /// A warning, if the seed was recorded for a stream version in which some point had other runs.
    pub outdated_seed: Option<String>,
    /// The memory that the first rank of a run needs for the largest point.
    pub bytes: u64,
}

impl PointSummary {
    /// Records the `names` of the next point's species.
    pub fn add_species(&mut self, names: Vec<String>) {
        if names.len() > self.widest().len() {
            self.widest_point = self.species.len();
        }
        self.species.push(names);
    }

    /// The species of the first point with the most species.
    pub fn widest(&self) -> &[String] {
        self.species.get(self.widest_point).map_or(&[], |names| names)
    }

    /// The names of the columns of time averages and of the survivors.
    pub fn averages(&self) -> Vec<String> {
        self.measures
            .first()
            .map_or_else(Vec::new, |(layout, _)| layout.column_names(self.widest()))
    }

    /// The numbers of the [`PointSummary::averages`] that a `point` fills. A point with fewer species
    /// leaves some blank.
    pub fn averages_of(&self, point: usize) -> Vec<usize> {
        let Some(&(layout, _)) = self.measures.get(point) else { return Vec::new() };
        let (all, own) = (self.averages(), layout.column_names(&self.widest()[..layout.species]));
        let mut all = all.iter().enumerate();
        own.iter().filter_map(|name| Some(all.find(|(_, column)| *column == name)?.0)).collect()
    }

    /// Empty sums for each point of a `design`, or none if nothing is measured.
    pub fn empty_sums(&self, design: &Design) -> Vec<PointSums> {
        let of_point = |(number, &(layout, limit))| {
            PointSums::new(layout, limit, design.runs, design.is_ensemble(number))
        };
        self.measures.iter().enumerate().map(of_point).collect()
    }
}
