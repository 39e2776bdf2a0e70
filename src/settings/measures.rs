//! The settings of what is measured during a run.

use super::fields::settings;
use super::values;
use crate::error::{Result, refuse};
use crate::measure::spectrum::{self, LONGEST_WINDOW, SHORTEST_WINDOW};
use crate::measure::{Every, Field, Functions, MeasurePlan, Measures, Needs};
use crate::models::Scenario;

pub const MEASURE_KEYS: [&str; 6] = [
    "measure",
    "measure-every",
    "sample-every",
    "average-from",
    "correlation-range",
    "spectrum-window",
];

/// The default of `correlation-range`, in cells.
pub const DEFAULT_RANGE: usize = 32;
/// The limit on `correlation-range`, in cells.
pub const LONGEST_RANGE: u64 = 1024;

/// The limit on the values of the covariance at one step.
const MOST_COVARIANCES: usize = 20_000;

settings! {
    pub struct MeasureSettings {
        measure: Option<Measures> = None, read by values::measures;
        measure_every: Option<Every> = None, read by values::every;
        sample_every: Option<u64> = None, read by values::whole;
        average_from: Option<u64> = None, read by values::whole;
        correlation_range: Option<u64> = None, read by values::between::<1, LONGEST_RANGE>;
        spectrum_window: Option<u64> = None, read by values::between::<SHORTEST_WINDOW, LONGEST_WINDOW>;
    }
}

impl MeasureSettings {
    /// The plan of measurements for a run of at most `steps` steps, or `None` if nothing is
    /// measured.
    pub fn plan(&self, steps: u64) -> Result<Option<MeasurePlan>> {
        if self.spectrum_window.is_some() && self.measure.is_none() {
            refuse!("`spectrum-window` goes with a spectrum; add `measure` spectrum");
        }
        let measure = match self.measure {
            None if self.measure_every.is_some()
                || self.sample_every.or(self.average_from).or(self.correlation_range).is_some() =>
            {
                refuse!(
                    "`measure-every`, `sample-every`, `average-from` and `correlation-range` go with \
                     measures; name some, as in `measure` density,unlike"
                )
            }
            Some(measure) if measure != Measures::default() => measure,
            _ => return Ok(None),
        };
        let range = self.correlation_range.map_or(DEFAULT_RANGE, |range| range as usize);
        let cadence = (steps / 100).max(1);
        // A longer run takes more samples, and they cost a smaller share of its time.
        let stretch = cadence.min((10 * cadence).isqrt());
        let by_default = (self.measure_every.is_none() && cadence > 1).then_some(stretch);
        let has_distances = measure.has("correlation") || measure.has("covariance");
        let averaged = (steps + 1).saturating_sub(self.average_from.unwrap_or(steps / 2));
        let window = self
            .spectrum_window
            .map_or(spectrum::default_window(averaged), |window| window as usize);
        Ok(Some(MeasurePlan {
            measure,
            measure_every: self.measure_every.unwrap_or(Every::Steps(cadence)),
            sample_every: self.sample_every.or(by_default).filter(|&stretch| stretch > 0),
            average_from: self.average_from,
            correlation_range: has_distances.then_some(range),
            spectrum_window: measure.has(spectrum::NAME).then_some(window),
            context: Default::default(),
        }))
    }
}

impl MeasurePlan {
    /// Refuses measures that the `scenario` does not support, and names that stand neither for one of
    /// its expressions nor for one of the `functions`.
    pub fn check(&self, scenario: &dyn Scenario, functions: &Functions) -> Result<()> {
        for Field { name, .. } in self.measure.own {
            match (
                scenario.expressions().and_then(|all| all.observable(name)),
                functions.get(*name),
            ) {
                (None, None) => refuse!("there is no `measure` {name}; {}", Measures::advice()),
                (Some(_), Some(_)) => {
                    refuse!("both `let` and a function define `measure` {name}; rename one")
                }
                (expression, _) => drop(expression.transpose()?),
            }
        }
        let (geometry, needs) = (scenario.geometry(), self.needs());
        if geometry.is_none() && !self.fields().all(Field::is_density) {
            refuse!(
                "bots have no cells to pair or join; for bots, `measure` takes only density and spectrum"
            );
        }
        if self.range() > 0 && geometry.is_some_and(|geometry| geometry.graph.is_some()) {
            let name = if needs.length { "correlation" } else { "covariance" };
            refuse!("a graph has no distances along axes; leave {name} out of `measure`");
        }
        if needs.pairs_up_to > 0 {
            let species = scenario.describe().species.len();
            let longest = MOST_COVARIANCES / (species + 1).pow(2) - 1;
            if needs.pairs_up_to > longest {
                refuse!(
                    "the covariance of {species} species is limited to a `correlation-range` of {longest}; lower it"
                );
            }
        }
        Ok(())
    }

    /// Roughly the memory that taking the measures needs for each cell of a tile. They work on copies
    /// with a byte for each cell, and on a graph a cluster's label takes more.
    pub fn bytes_per_cell(&self, scenario: &dyn Scenario) -> u64 {
        let Needs { clusters, pairs_up_to, .. } = self.needs();
        let is_graph = scenario.geometry().is_some_and(|geometry| geometry.graph.is_some());
        let of_clusters = if is_graph { 33 } else { 2 };
        let reads_sites = |field: &Field| {
            let found = scenario.expressions().and_then(|all| all.observable(field.name)?.ok());
            found.is_none_or(|expression| expression.reads_sites())
        };
        of_clusters * u64::from(clusters)
            + 2 * u64::from(pairs_up_to > 0)
            + u64::from(self.measure.own.iter().any(reads_sites))
    }

    /// Why a run of the `scenario` up to the step `limit` gets no time averages, if that is so.
    pub fn aliasing(&self, scenario: &dyn Scenario, limit: u64) -> Option<String> {
        let is_averaged = self.fields().any(Field::is_averaged);
        is_averaged.then(|| scenario.aliasing(self.first_averaged(limit)..=limit)).flatten()
    }

    /// Refuses an `average-from` beyond the last step, and a spectrum that can have no segment. This
    /// applies only to a new run, since a resume may move the end anywhere.
    pub fn check_steps(&self, steps: u64) -> Result<()> {
        if let Some(first) = self.average_from.filter(|&first| first > steps) {
            refuse!("`average-from` {first} is past `steps` {steps}; lower it");
        }
        let averaged = steps - self.first_averaged(steps) + 1;
        if let Some(window) = self.spectrum_window.filter(|&window| window as u64 > averaged) {
            refuse!(
                "a segment of the spectrum has {window} steps, and only {averaged} are averaged; raise \
                 `steps`, or lower `average-from` or `spectrum-window`"
            );
        }
        Ok(())
    }
}
