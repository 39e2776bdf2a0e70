//! Which measures a run takes, and at which steps.

use serde::Serialize;

use super::{ALL, Counts, Every, Field, Measure, Needs};
use crate::kinetics::{GROUP, Stillness};
use crate::random::{Purpose, Stream};

/// A bit for each of [`ALL`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Measures(u8);

impl Measures {
    pub fn with(self, name: &str) -> Option<Self> {
        let index = ALL.iter().position(|measure| measure.name().eq_ignore_ascii_case(name))?;
        Some(Self(self.0 | 1 << index))
    }

    pub fn iter(self) -> impl Iterator<Item = &'static dyn Measure> {
        (0..ALL.len()).filter(move |index| self.0 >> index & 1 == 1).map(|index| ALL[index])
    }
}

impl Serialize for Measures {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let names = Vec::from_iter(self.iter().map(Measure::name)).join(",");
        output.serialize_str(if names.is_empty() { "none" } else { &names })
    }
}

/// The settings of measuring, as a run file stores them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Plan {
    pub measure: Measures,
    pub measure_every: Every,
    /// The stretch of steps from which time averages draw one. Without it they use the measured steps.
    pub sample_every: Option<u64>,
    /// By default, half of the limit.
    pub average_from: Option<u64>,
    /// Only with the correlation.
    pub correlation_range: Option<usize>,
    #[serde(skip)]
    pub context: RunContext,
}

/// What a plan takes from the rest of a run's settings.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct RunContext {
    sample_key: u64,
    /// No sample is taken before this step.
    first_sample: u64,
    /// Whether the run file leaves out the counts of some steps.
    skips_counts: bool,
    /// Whether the run file is of a format that cannot mark a lower bound.
    lacks_flags: bool,
}

impl Plan {
    /// For a run that stores its counts `count_every` so many steps.
    ///
    /// Each seed has its own sample steps, so that a sweep's intervals include the error of sampling.
    /// The runs of an ensemble's group are counted together, and share theirs.
    pub fn of_run(self, seed: u64, is_ensemble: bool, count_every: u64) -> Self {
        let seed = if is_ensemble { seed / GROUP } else { seed };
        let sample_key = Stream::new(seed, Purpose::SampleSteps, 0).draws().word();
        Self {
            context: RunContext { sample_key, skips_counts: count_every > 1, ..self.context },
            ..self
        }
    }

    /// For a run that keeps nothing but its averages up to the `limit`, and so needs no earlier sample.
    pub fn for_averages_alone(self, limit: u64) -> Self {
        Self {
            context: RunContext { first_sample: self.first_averaged(limit), ..self.context },
            ..self
        }
    }

    /// For a run file of this format `version`.
    pub fn in_format(self, version: u32) -> Self {
        Self { context: RunContext { lacks_flags: version < 3, ..self.context }, ..self }
    }

    pub fn fields(self) -> impl Iterator<Item = &'static Field> {
        let all = self.measure.iter().flat_map(Measure::fields);
        all.filter(move |field| !(field.is_flag() && self.context.lacks_flags))
    }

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

    /// [`Plan::samples`] need not be taken before this step.
    pub fn first_sample(&self) -> u64 {
        self.context.first_sample
    }

    /// How far a world must have come to rest, so that none of the measures can change any more.
    pub fn stillness_needed(&self) -> Stillness {
        self.fields().map(Field::stillness_needed).max().unwrap_or(Stillness::Absorbed)
    }

    pub fn needs(&self) -> Needs {
        let (mut needs, range) = (Needs::default(), self.correlation_range.unwrap_or(0));
        self.measure.iter().for_each(|measure| measure.require(&mut needs, range));
        needs
    }

    /// Replaces the `values` by a row.
    pub fn evaluate(&self, counts: &Counts, values: &mut Vec<f64>) {
        values.clear();
        for measure in self.measure.iter() {
            measure.evaluate(counts, values);
            let ends_in_flag = measure.fields().last().is_some_and(Field::is_flag);
            // A bound that cannot be marked must not pass for a value.
            if ends_in_flag && self.context.lacks_flags && values.pop() == Some(1.0) {
                *values.last_mut().expect("a flag follows its value") = f64::NAN;
            }
        }
    }
}
