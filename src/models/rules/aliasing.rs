//! Whether whole steps misrepresent a rate that depends on `t`.
//!
//! Measures see only whole steps. If a rate has a period of one generation, they always see the
//! same season, and their mean is not the mean over time. So the rate's mean and spread at whole
//! steps are compared with those over continuous time.

use std::ops::RangeInclusive;

use super::time_course::TimeCourse;
use crate::kinetics::formula::Expression;

/// The comparison covers at most this many of the last generations.
const MOST_GENERATIONS: usize = 1000;

/// It covers fewer if they have more parts than this, but at least [`FEWEST_GENERATIONS`].
const MOST_PARTS: usize = 20_000;
const FEWEST_GENERATIONS: usize = 12;

/// A difference under this share of the rate's root mean square is ignored.
const NEGLIGIBLE: f64 = 0.02;

/// The rate is sampled this far within a generation, so that a jump at a whole step is not hit.
const INSET: f64 = 1e-6;

/// A rate that changes within fewer generations than this has single pulses, and no seasons.
const FEWEST_SEASONS: usize = 3;

/// The share by which the standard deviations may differ.
const SPREAD_TOLERANCE: f64 = 0.1;

/// The mean and the standard deviation of values that each come with a weight.
fn moments(weighted: impl Iterator<Item = (f64, f64)>) -> [f64; 2] {
    let [total, sum, squares] = weighted.fold([0.0; 3], |[total, sum, squares], (weight, x)| {
        [total + weight, sum + weight * x, squares + weight * x * x]
    });
    let mean = sum / total;
    [mean, (squares / total - mean * mean).max(0.0).sqrt()]
}

/// Whether the whole `steps` give a wrong picture of the `rate` between the first and the last.
pub fn is_aliased(rate: &Expression, steps: RangeInclusive<u64>) -> bool {
    let (rates, mut stretches, mut parts) = ([rate], Vec::new(), 0);
    // The rate at the start and at the end of each generation.
    let (mut ends, mut seasons) = (Vec::new(), 0);
    for start in (*steps.start()..*steps.end()).rev().take(MOST_GENERATIONS) {
        // A run never gets through a generation with an invalid rate.
        let Ok(course) = TimeCourse::of(&rates, 0.0, start) else { continue };
        stretches.extend(course.stretches.iter().map(|part| (part.duration, part.rates[0])));
        ends.push([INSET, 1.0 - INSET].map(|share| rate.at(start as f64 + share)));
        seasons += usize::from(course.stretches.len() > 1);
        parts += course.parts;
        if parts > MOST_PARTS && ends.len() >= FEWEST_GENERATIONS {
            break;
        }
    }
    if seasons < FEWEST_SEASONS {
        return false;
    }
    let [mean, spread] = moments(stretches.into_iter());
    let negligible = NEGLIGIBLE * mean.hypot(spread);
    // A rising rate is too low at the starts and too high at the ends, and neither is a fault.
    let [early, late] = [0, 1].map(|side| moments(ends.iter().map(|ends| (1.0, ends[side]))));
    let is_outside = |value: f64, [a, b]: [f64; 2], margin: f64| {
        value < a.min(b) - margin || value > a.max(b) + margin
    };
    // A few steps cannot show the whole spread of any rate.
    let spread_margin = (SPREAD_TOLERANCE + 1.0 / ends.len() as f64) * spread;
    is_outside(mean, [early[0], late[0]], negligible)
        || is_outside(spread, [early[1], late[1]], negligible.max(spread_margin))
}
