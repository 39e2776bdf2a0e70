//! Time averages of a run's scalars, in bounded memory.

use super::{Estimate, Layout, Plan};

const BATCHES: usize = 20;

/// A longer series is averaged down to between half as many blocks and this many.
const MOST_BLOCKS: usize = 2048;

/// Of one scalar, by Welford's method.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Average {
    weight: f64,
    mean: f64,
    squares: f64,
}

impl Average {
    /// Adds a `value` so many `times`, unless it is NaN.
    #[inline]
    pub fn add(&mut self, value: f64, times: u64) {
        if !value.is_nan() && times > 0 {
            let (gap, times) = (value - self.mean, times as f64);
            self.weight += times;
            self.mean += gap * (times / self.weight);
            self.squares += gap * (value - self.mean) * times;
        }
    }

    /// The mean, and the root of the mean squared distance from it.
    pub fn mean_and_sd(self) -> [f64; 2] {
        if self.weight == 0.0 {
            return [f64::NAN; 2];
        }
        [self.mean, (self.squares.max(0.0) / self.weight).sqrt()]
    }
}

impl Plan {
    /// How often the row of a `step` counts in the time averages. That of a run which stops there
    /// stands for all the steps that were due from then up to its `limit`.
    pub fn weight(&self, step: u64, limit: Option<u64>) -> u64 {
        match limit {
            None => (step >= self.average_from).into(),
            Some(limit) if self.average_from > limit => 0,
            Some(limit) => {
                let before = |step| self.measure_every.before(step);
                before(limit).saturating_sub(before(step.max(self.average_from))) + 1
            }
        }
    }
}

/// Of a single run, with the errors that its own series can give.
pub struct Averages {
    pub layout: Layout,
    scalars: Vec<Scalar>,
    has_stopped_early: bool,
}

#[derive(Default)]
struct Scalar {
    place: usize,
    average: Average,
    /// The sums of 2^`doublings` values each, and then of the rest.
    blocks: Vec<f64>,
    doublings: u32,
    values: usize,
}

impl Averages {
    pub fn new(layout: Layout) -> Self {
        let scalars =
            layout.scalars().into_iter().map(|place| Scalar { place, ..Scalar::default() });
        Self { layout, scalars: scalars.collect(), has_stopped_early: false }
    }

    /// The last `row` of a finished run comes with that run's `limit`.
    pub fn add(&mut self, step: u64, row: &[f64], limit: Option<u64>) {
        let weight = self.layout.plan.weight(step, limit);
        self.has_stopped_early = limit.is_some_and(|limit| step < limit);
        for own in self.scalars.iter_mut().filter(|own| weight > 0 && !row[own.place].is_nan()) {
            own.average.add(row[own.place], weight);
            if own.values >> own.doublings == MOST_BLOCKS {
                own.blocks = own.blocks.chunks(2).map(|pair| pair[0] + pair[1]).collect();
                own.doublings += 1;
            }
            own.blocks.resize((own.values >> own.doublings) + 1, 0.0);
            own.blocks[own.values >> own.doublings] += row[own.place];
            own.values += 1;
        }
    }

    /// Each scalar's mean and standard deviation, and half the width of the mean's 95% interval.
    pub fn results(&self) -> impl Iterator<Item = ([f64; 2], Estimate)> {
        /// Student's quantile for the batches.
        const QUANTILE: f64 = 2.093;
        self.scalars.iter().map(|own| {
            let error = match self.has_stopped_early {
                true => Err("the run stopped early, and its last state stands for the rest"),
                false => batch_error(&own.blocks[..own.values >> own.doublings]),
            };
            let half = error.map(|error| QUANTILE * error / (1u64 << own.doublings) as f64);
            (own.average.mean_and_sd(), half)
        })
    }
}

/// The standard error of the mean by batch means. The batches must be long enough to be independent.
pub fn batch_error(points: &[f64]) -> Estimate {
    let length = points.len() / BATCHES;
    if length < 2 {
        return Err("the series has too few rows");
    }
    if points.iter().all(|&point| point == points[0]) {
        return Ok(0.0);
    }
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let means = Vec::from_iter(points.chunks(length).take(BATCHES).map(mean));
    let overall = mean(&means);
    let product = |a: &f64, b: &f64| (a - overall) * (b - overall);
    let squares: f64 = means.iter().map(|own| product(own, own)).sum();
    if means.windows(2).map(|pair| product(&pair[0], &pair[1])).sum::<f64>() > 0.5 * squares {
        return Err("the series still drifts, or is short for how slowly it changes");
    }
    Ok((squares / (BATCHES * (BATCHES - 1)) as f64).sqrt())
}
