//! Cuts a generation into stretches over which the rates that depend on `t` can be held constant.
//!
//! ```text
//! halve the generation until interval arithmetic shows that no rate jumps or varies much
//! take each rate's mean over each part, by Gauss-Legendre quadrature
//! join neighbouring parts while that holds, but never across a jump
//! ```
//!
//! Every stretch has the right integral of every rate, so the only error is that events move within
//! a stretch. Let a rate vary by the share v over a stretch of length h. By the middle of the
//! stretch, its mean has then given v h / 8 of the rate too much or too little. That is held under
//! 0.1% of what the rate gives in a generation, or between two events of the fastest rule.

use crate::kinetics::formula::{Expression, Interval};
use crate::kinetics::is_valid_rate;

/// The limit on v, times the number of events of the fastest rule in the stretch.
const TOLERANCE: f64 = 6e-3;

/// With more events than this in a stretch, the world keeps up with the rates, and its error is v / 2
/// however long the stretch is. So v need not fall under 0.15%.
const MOST_EVENTS: f64 = 4.0;

/// The limit on v within a part, so that the quadrature misses no narrow pulse.
const RESOLVED: f64 = 0.25;

/// A variation that moves fewer events of a site than this is ignored. For a rate that stays under
/// 1, it is scaled by the rate's highest value.
const NEGLIGIBLE: f64 = 1e-7;

/// A part is not halved once it is this share of the time: its last few bits. That is where a jump
/// falls. Very late in a run, it is still halved down to [`LONGEST_INSTANT`].
const INSTANT: f64 = 4.0 * f64::EPSILON;
const LONGEST_INSTANT: f64 = 1e-6;

/// The limit on a generation's parts, if up to a hundred rates depend on `t`. It falls in
/// proportion for more rates.
const MOST_PARTS: usize = 200_000;

/// The places and the weights of the three-point Gauss-Legendre rule, from 0 to 1. The weight that
/// is left belongs to the middle.
const OUTER_NODES: [f64; 2] = [0.112_701_665_379_258_3, 0.887_298_334_620_741_7];
const OUTER_WEIGHT: f64 = 5.0 / 18.0;

/// Why a generation cannot be simulated. `rate` is a place in the list of rates.
#[derive(Debug)]
pub enum Fault {
    Invalid {
        rate: usize,
        time: f64,
    },
    /// `may_jump` says that the cause is a comparison or a `floor`, and not a smooth change.
    TooManyParts {
        rate: usize,
        limit: usize,
        may_jump: bool,
    },
}

#[derive(Debug, Clone)]
pub struct Stretch {
    pub duration: f64,
    /// The mean of each rate.
    pub rates: Vec<f64>,
}

pub struct TimeCourse<'a> {
    rates: &'a [&'a Expression],
    /// The highest rate of the rules that do not depend on time, or 1 if that is higher.
    fastest: f64,
    /// The time at which the generation begins.
    start: f64,
    /// For each rate, [`NEGLIGIBLE`] as it applies to that rate.
    negligible: Vec<f64>,
    pub stretches: Vec<Stretch>,
    /// The range of each rate's means over the parts of the last stretch.
    ranges: Vec<Interval>,
    is_after_jump: bool,
    /// The number of parts so far, which measures the work.
    pub parts: usize,
}

impl<'a> TimeCourse<'a> {
    /// The course of the `rates` in the generation that begins at the time `start`. `fastest` is
    /// the highest of the rates that do not depend on time.
    pub fn of(rates: &'a [&'a Expression], fastest: f64, start: u64) -> Result<Self, Fault> {
        let mut course = Self {
            rates,
            fastest: fastest.max(1.0),
            start: start as f64,
            negligible: Vec::new(),
            stretches: Vec::new(),
            ranges: Vec::new(),
            is_after_jump: false,
            parts: 0,
        };
        let scale = |bounds: Interval| NEGLIGIBLE * bounds.high.clamp(0.0, 1.0);
        course.negligible = course.bounds(0.0, 1.0).into_iter().map(scale).collect();
        course.cover(0.0, 1.0).map(|()| course)
    }

    /// The time at a `share` of the generation. The generation's end belongs to the next one.
    fn time(&self, share: f64) -> f64 {
        (self.start + share).min((self.start + 1.0).next_down()).max(self.start)
    }

    fn bounds(&self, from: f64, to: f64) -> Vec<Interval> {
        let times = Interval::around([self.time(from), self.time(to)]);
        self.rates.iter().map(|rate| rate.over(times)).collect()
    }

    fn value(&self, rate: usize, share: f64) -> Result<f64, Fault> {
        let time = self.time(share);
        let value = self.rates[rate].at(time);
        if is_valid_rate(value) { Ok(value.max(0.0)) } else { Err(Fault::Invalid { rate, time }) }
    }

    /// The first rate that varies too much over a `duration`, if the rates have these `ranges`. No
    /// rate may vary by more than the share `most`.
    fn first_too_varied(&self, ranges: &[Interval], duration: f64, most: f64) -> Option<usize> {
        let fastest = ranges.iter().map(|range| range.high).fold(self.fastest, f64::max);
        let share = most.min(TOLERANCE / (fastest * duration).min(MOST_EVENTS));
        ranges.iter().zip(&self.negligible).position(|(range, negligible)| {
            let variation = range.high - range.low;
            let allowed = (share * range.high).max(negligible / duration);
            !variation.is_finite() || variation > allowed
        })
    }

    /// Adds the stretches between two shares of the generation.
    fn cover(&mut self, from: f64, to: f64) -> Result<(), Fault> {
        (0..self.rates.len()).try_for_each(|rate| self.value(rate, from).map(drop))?;
        let (bounds, duration) = (self.bounds(from, to), to - from);
        let jumping = bounds.iter().position(|bounds| bounds.may_jump);
        let Some(rate) = jumping.or(self.first_too_varied(&bounds, duration, RESOLVED)) else {
            return self.add_part(from, duration);
        };
        self.parts += 1;
        let limit = MOST_PARTS / self.rates.len().div_ceil(100);
        if self.parts > limit {
            return Err(Fault::TooManyParts { rate, limit, may_jump: jumping.is_some() });
        }
        if duration <= (INSTANT * (self.start + 1.0)).min(LONGEST_INSTANT) {
            self.is_after_jump = true;
            return Ok(());
        }
        self.cover(from, from + duration / 2.0)?;
        self.cover(from + duration / 2.0, to)
    }

    fn add_part(&mut self, from: f64, duration: f64) -> Result<(), Fault> {
        let mean = |rate| {
            let [early, middle, late] = [OUTER_NODES[0], 0.5, OUTER_NODES[1]]
                .map(|node| self.value(rate, from + node * duration));
            let (early, middle, late) = (early?, middle?, late?);
            // In this form, a constant rate keeps its last bit.
            Ok(middle + OUTER_WEIGHT * ((early - middle) + (late - middle)))
        };
        let rates = (0..self.rates.len()).map(mean).collect::<Result<Vec<f64>, Fault>>()?;
        let widened = self.ranges.iter().zip(&rates);
        let widened = widened.map(|(range, &rate)| Interval::around([range.low, range.high, rate]));
        let widened = Vec::from_iter(widened);
        let may_join = self.stretches.last().is_some_and(|last| match self.is_after_jump {
            true => last.rates == rates,
            // The parts' means lack the variation within the first part and the last, which is up
            // to as much again.
            false => {
                self.first_too_varied(&widened, 2.0 * (last.duration + duration), 1.0).is_none()
            }
        });
        self.is_after_jump = false;
        match self.stretches.last_mut().filter(|_| may_join) {
            Some(last) => {
                last.duration += duration;
                let weight = duration / last.duration;
                last.rates.iter_mut().zip(rates).for_each(|(mean, rate)| {
                    *mean += weight * (rate - *mean);
                });
                self.ranges = widened;
            }
            None => {
                self.ranges = rates.iter().map(|&rate| Interval::around([rate])).collect();
                self.stretches.push(Stretch { duration, rates });
            }
        }
        Ok(())
    }
}
