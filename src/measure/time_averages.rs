//! The time averages of a single run's scalars, with intervals from its own series, in bounded memory.

use super::{Field, Reading, RowLayout, Sampler};
use crate::statistics::{BlockSums, Mean, RunningMean};

pub struct TimeAverages {
    layout: RowLayout,
    /// The step limit.
    limit: u64,
    sampler: Sampler,
    scalars: Vec<ScalarSeries>,
    /// The lowest and the highest step of all readings.
    seen: Option<[u64; 2]>,
    has_ended: bool,
    /// Why no average is given, if whole steps misrepresent the model.
    pub aliasing: Option<String>,
}

/// What is kept of the values of one scalar.
#[derive(Default, Clone)]
struct ScalarSeries {
    average: RunningMean,
    blocks: BlockSums,
    /// The number of averaged steps at which the scalar was NaN.
    left_out: u64,
    /// Whether the run stopped early, and its last value stands for the remaining steps.
    stands_in: bool,
}

/// The time average of one scalar.
pub struct TimeAverage {
    pub name: String,
    /// The mean, or `None` if no step had a value.
    pub mean: Option<Mean>,
    /// The standard deviation, or NaN if no step had a value.
    pub sd: f64,
    /// Why the mean has no interval, if there is a mean without one.
    pub why_no_interval: Option<&'static str>,
    /// The number of averaged steps at which the scalar had no value.
    pub left_out: u64,
    /// The number of averaged steps at which it had one.
    pub used: u64,
    /// Whether the run stopped early while the scalar could still change.
    pub is_cut_short: bool,
}

impl ScalarSeries {
    fn add(&mut self, value: f64, weight: u64) {
        if value.is_nan() {
            self.left_out += weight;
        } else {
            self.average.add(value, weight);
            self.blocks.add(value);
        }
    }

    fn result(&self, name: String, has_stopped_early: bool) -> TimeAverage {
        let [mean, sd] = self.average.mean_and_sd();
        let half_width = match self.stands_in {
            true => Err("the run came to rest early, and its last state stands for the rest"),
            false => self.blocks.half_width(),
        };
        let interval = Mean::with_half_width(mean, half_width.ok());
        let mean = (!mean.is_nan())
            .then(|| interval.within(Field::range_of(&name)).without(self.left_out));
        TimeAverage {
            name,
            mean,
            sd,
            why_no_interval: mean.and(half_width.err()),
            left_out: self.left_out,
            used: self.average.weight as u64,
            is_cut_short: has_stopped_early && !self.stands_in,
        }
    }
}

impl TimeAverages {
    /// Empty averages for a run of up to `limit` steps. `places` is the number of sites or bots.
    /// With a cause of `aliasing`, they stay empty.
    pub fn new(mut layout: RowLayout, limit: u64, places: u64, aliasing: Option<String>) -> Self {
        layout.plan = layout.plan.withholding_averages(aliasing.is_some());
        let (sampler, scalars) = (Sampler::new(layout, limit, places), layout.scalars().len());
        let scalars = vec![ScalarSeries::default(); scalars];
        Self { layout, limit, sampler, scalars, seen: None, has_ended: false, aliasing }
    }

    /// Adds a `reading`. The readings of each scalar must come in the order of their steps.
    pub fn add(&mut self, reading: Reading) {
        let [lowest, highest] = self.seen.unwrap_or([reading.step; 2]);
        self.seen = Some([lowest.min(reading.step), highest.max(reading.step)]);
        self.sampler
            .visit(reading, |scalar, value, weight| self.scalars[scalar].add(value, weight));
        if reading.end.is_some() {
            self.has_ended = true;
            for (number, scalar) in self.scalars.iter_mut().enumerate() {
                scalar.stands_in = self.sampler.stands_in(number, reading);
            }
        }
    }

    /// The first step that is averaged. A saved world's series may begin later than the settings ask.
    pub fn first_step(&self) -> u64 {
        self.layout.plan.first_averaged(self.limit).max(self.seen.map_or(0, |[lowest, _]| lowest))
    }

    /// The last step that all the averages cover, or `None` if the run has not reached the first.
    pub fn last_step(&self) -> Option<u64> {
        let reaches_limit = self.has_ended && self.scalars.iter().all(|scalar| scalar.stands_in);
        let last = if reaches_limit { self.limit } else { self.seen?[1] };
        (last >= self.first_step()).then_some(last)
    }

    /// The average of each scalar. A flag has none of its own, but marks the mean before it.
    pub fn results(&self, species: &[impl AsRef<str>]) -> Vec<TimeAverage> {
        let has_stopped_early =
            self.has_ended && self.seen.is_some_and(|[_, last]| last < self.limit);
        let named = |field: &'static Field| {
            field.scalar_names(species).into_iter().map(move |name| (field, name))
        };
        let names = self.layout.plan.fields().filter(|field| field.is_averaged()).flat_map(named);
        let mut results: Vec<TimeAverage> = Vec::new();
        for ((field, name), scalar) in names.zip(&self.scalars) {
            if !field.marks_lower_bound() {
                results.push(scalar.result(name, has_stopped_early));
            } else if let Some(TimeAverage { mean: Some(flagged), .. }) = results.last_mut() {
                flagged.is_lower_bound = Some(scalar.average.mean_and_sd()[0] > 0.0);
            }
        }
        results
    }
}
