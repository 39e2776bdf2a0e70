//! Which measures a run takes, and at which steps.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::{Every, Field, Measure, Measures, Needs};
use crate::kinetics::{GROUP, Stillness};
use crate::random::{Purpose, Stream};

/// The settings of measuring, as a run file stores them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct MeasurePlan {
    pub measure: Measures,
    pub measure_every: Every,
    /// Time averages draw one step from each stretch of this length. If it is `None`, they use the
    /// measured steps.
    pub sample_every: Option<u64>,
    /// The first step of the time averages. By default it is half of the step limit.
    pub average_from: Option<u64>,
    /// The longest distance that is stored, if the correlation or the covariance is measured.
    pub correlation_range: Option<usize>,
    /// The number of steps in a segment of the spectrum, if that is measured.
    pub spectrum_window: Option<usize>,
    #[serde(skip)]
    pub context: RunContext,
}

/// What a plan takes from the rest of a run's settings.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct RunContext {
    /// The key from which the sampled steps are drawn.
    sample_key: u64,
    /// No sample is taken before this step.
    first_sample: u64,
    /// Whether the run file leaves out the counts of some steps.
    skips_counts: bool,
    /// Whether the run file is of a format that cannot mark a lower bound.
    pub(super) lacks_flags: bool,
    /// Whether the sweep is of a format that has no columns for the survivors.
    lacks_survivors: bool,
    /// Whether whole steps misrepresent the model, so that no time average may be given.
    is_aliased: bool,
}

impl MeasurePlan {
    /// The plan of the run with this `seed`, which stores its counts every `count_every` steps.
    ///
    /// Each seed has its own sample steps, so that a sweep's intervals include the error of sampling.
    /// The runs of an ensemble's group are counted together, and share theirs.
    pub fn of_run(mut self, seed: u64, is_ensemble: bool, count_every: u64) -> Self {
        let seed = if is_ensemble { seed / GROUP } else { seed };
        self.context.sample_key = Stream::new(seed, Purpose::SampleSteps, 0).draws().word();
        self.context.skips_counts = count_every > 1;
        self
    }

    /// The plan of a run that keeps only its time averages up to the step `limit`, and so needs no
    /// sample before they begin.
    pub fn for_averages_alone(mut self, limit: u64) -> Self {
        self.context.first_sample = self.first_averaged(limit);
        self
    }

    /// The plan of a run that gets no time averages if it `is_aliased`.
    pub fn withholding_averages(self, is_aliased: bool) -> Self {
        Self { context: RunContext { is_aliased, ..self.context }, ..self }
    }

    pub fn withholds_averages(&self) -> bool {
        self.context.is_aliased
    }

    /// The plan of a run file of this format `version`.
    pub fn in_format(self, version: u32) -> Self {
        Self { context: RunContext { lacks_flags: version < 3, ..self.context }, ..self }
    }

    /// The plan of a sweep that pools its survivors, or else has an earlier format.
    pub fn with_survivors(self, has_survivors: bool) -> Self {
        Self { context: RunContext { lacks_survivors: !has_survivors, ..self.context }, ..self }
    }

    pub fn has_survivors(&self) -> bool {
        !self.context.lacks_survivors
    }

    /// The fields of a row, in their order.
    pub fn fields(self) -> impl Iterator<Item = &'static Field> {
        let all =
            self.measure.built_in().flat_map(|measure| measure.fields).chain(self.measure.own);
        all.filter(move |field| !(field.marks_lower_bound() && self.context.lacks_flags))
    }

    /// The distances that are stored. Only the covariance has a value at 0.
    pub fn distances(&self) -> RangeInclusive<usize> {
        usize::from(!self.measure.has("covariance"))..=self.range()
    }

    /// The longest distance that is stored, or 0 if no measure has distances.
    pub fn range(&self) -> usize {
        self.correlation_range.unwrap_or(0)
    }

    /// The first step of the time averages, in a run of up to `limit` steps.
    pub fn first_averaged(&self, limit: u64) -> u64 {
        self.average_from.unwrap_or(limit / 2)
    }

    /// Whether the densities are averaged over the counts of every step, and not over rows of measures.
    pub fn averages_counts(&self) -> bool {
        self.sample_every.is_some()
            && !self.context.skips_counts
            && self.fields().next().is_some_and(Field::is_density)
    }

    /// The steps at which rows are taken for the time averages alone, if any are.
    pub fn samples(&self) -> Option<Every> {
        let needs_rows = |field: &Field| {
            field.is_averaged() && (self.context.skips_counts || !field.is_density())
        };
        let stretch = self.sample_every.filter(|_| self.fields().any(needs_rows))?;
        Some(Every::Sampled { stretch, key: self.context.sample_key })
    }

    /// [`MeasurePlan::samples`] need not be taken before this step.
    pub fn first_sample(&self) -> u64 {
        self.context.first_sample
    }

    /// How still a world must be for all the measures to stay constant.
    pub fn stillness_needed(&self) -> Stillness {
        self.fields().map(Field::stillness_needed).max().unwrap_or(Stillness::Absorbed)
    }

    /// What must be counted for a row.
    pub fn needs(&self) -> Needs {
        self.needs_of(|_| true)
    }

    /// What must be counted for a sample of the time averages.
    pub fn needs_of_samples(&self) -> Needs {
        self.needs_of(Measure::is_averaged)
    }

    fn needs_of(&self, is_taken: fn(&Measure) -> bool) -> Needs {
        let mut needs = Needs::default();
        for measure in self.measure.built_in().filter(|measure| is_taken(measure)) {
            (measure.require)(&mut needs, self.range());
        }
        needs
    }
}
