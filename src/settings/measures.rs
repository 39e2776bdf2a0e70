//! The settings of what is measured during a run.

use super::fields::settings;
use super::values;
use crate::error::{Result, refuse};
use crate::measure::{Every, Field, MeasurePlan, Measures};
use crate::models::Scenario;

pub const MEASURE_KEYS: [&str; 5] =
    ["measure", "measure-every", "sample-every", "average-from", "correlation-range"];

/// The default of `correlation-range`, in cells.
pub const DEFAULT_RANGE: usize = 32;
/// The limit on `correlation-range`, in cells.
pub const LONGEST_RANGE: u64 = 1024;

settings! {
    pub struct MeasureSettings {
        measure: Option<Measures> = None, read by values::measures;
        measure_every: Option<Every> = None, read by values::every;
        sample_every: Option<u64> = None, read by values::whole;
        average_from: Option<u64> = None, read by values::whole;
        correlation_range: Option<u64> = None, read by values::between::<1, LONGEST_RANGE>;
    }
}

impl MeasureSettings {
    /// The plan of measurements for a run of at most `steps` steps, or `None` if nothing is
    /// measured.
    pub fn plan(&self, steps: u64) -> Result<Option<MeasurePlan>> {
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
        Ok(Some(MeasurePlan {
            measure,
            measure_every: self.measure_every.unwrap_or(Every::Steps(cadence)),
            sample_every: self.sample_every.or(by_default).filter(|&stretch| stretch > 0),
            average_from: self.average_from,
            correlation_range: (measure.with("correlation") == Some(measure)).then_some(range),
            context: Default::default(),
        }))
    }
}

impl MeasurePlan {
    /// Refuses measures that the `scenario` does not support, or that do not work when it is split
    /// over this number of `ranks`.
    pub fn check(&self, scenario: &dyn Scenario, ranks: usize) -> Result<()> {
        if scenario.geometry().is_none() && !self.fields().all(Field::is_density) {
            refuse!("bots have no cells to pair or join; for bots, `measure` takes only density");
        }
        if self.needs().length
            && scenario.geometry().is_some_and(|geometry| geometry.graph.is_some())
        {
            refuse!("a graph has no distances along axes; leave correlation out of `measure`");
        }
        if self.needs().clusters && ranks > 1 {
            refuse!(
                "`measure` clusters needs the whole lattice on one rank, not on {ranks}; give a run \
                 one rank, or leave clusters out"
            );
        }
        Ok(())
    }

    /// Why a run of the `scenario` up to the step `limit` gets no time averages, if that is so.
    pub fn aliasing(&self, scenario: &dyn Scenario, limit: u64) -> Option<String> {
        let is_averaged = self.fields().any(Field::is_averaged);
        is_averaged.then(|| scenario.aliasing(self.first_averaged(limit)..=limit)).flatten()
    }

    /// Refuses an `average-from` beyond the last step. This applies only to a new run, since a
    /// resume may move the end anywhere.
    pub fn check_steps(&self, steps: u64) -> Result<()> {
        if let Some(first) = self.average_from.filter(|&first| first > steps) {
            refuse!("`average-from` {first} is past `steps` {steps}; lower it");
        }
        Ok(())
    }
}
