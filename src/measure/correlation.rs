//! The correlation function C(r) = 1 - unlike(r) / unlike(by chance), and the length at which it falls to 1/e.

use std::f64::consts::E;

use super::{Axis, Counts, Estimate, Field, Measure, Needs, UnlikePairs};

pub const TOO_FINE: &str = "even close neighbours are hardly more alike than by chance";
pub const TOO_COARSE: &str = "the pattern is as large as the world";

pub struct Correlation;

impl Measure for Correlation {
    fn name(&self) -> &'static str {
        "correlation"
    }

    fn fields(&self) -> &'static [Field] {
        const LENGTH: &str = "correlation length (cells)";
        const AXES: &[Axis] = &[Axis::Distance];
        &[
            Field {
                name: "correlation",
                label: "correlation C(r)",
                axes: AXES,
                is_share: false,
                fraction_bits: 40,
            },
            Field {
                name: "correlation_length",
                label: LENGTH,
                axes: &[],
                is_share: false,
                fraction_bits: 36,
            },
        ]
    }

    fn require(&self, needs: &mut Needs, range: usize) {
        needs.reach = needs.reach.max(range);
    }

    fn evaluate(&self, Counts { species, unlike, .. }: &Counts, values: &mut Vec<f64>) {
        let by_chance = unlike_by_chance(species);
        let at = |&pairs: &UnlikePairs| by_chance.and_then(|own| of(pairs, own));
        let length = by_chance.and_then(|own| length(unlike.iter().copied(), own));
        values.extend(unlike.iter().map(at).chain([length]).map(|own| own.unwrap_or(f64::NAN)));
    }
}

/// The share of unlike pairs among individuals drawn at random, from their `counts`.
pub fn unlike_by_chance(counts: &[u64]) -> Estimate {
    let total = counts.iter().sum::<u64>() as f64;
    match counts.iter().filter(|&&count| count > 0).count() {
        0 | 1 => Err("there is no more than one species"),
        _ => Ok(1.0 - counts.iter().map(|&count| (count as f64 / total).powi(2)).sum::<f64>()),
    }
}

pub fn of(pairs: UnlikePairs, by_chance: f64) -> Estimate {
    Ok(1.0 - pairs.share()? / by_chance)
}

/// From the pairs at the distances from 1, of which it takes only as many as it needs.
///
/// Species that mix within a domain, as allies do, keep C(1) below 1/e however large the domains are.
/// Then it is where C falls to C(1) / e, if C(1) is well above the noise and that is beyond 3 cells.
pub fn length(by_distance: impl Iterator<Item = UnlikePairs>, by_chance: f64) -> Estimate {
    const FEWEST_PAIRS: u64 = 100;
    let (mut before, mut threshold, mut shortest) = (1.0, 1.0 / E, 1);
    for (gap, pairs) in by_distance.enumerate() {
        if pairs.occupied < FEWEST_PAIRS {
            return Err("there are too few individuals");
        }
        let correlation = of(pairs, by_chance)?;
        let noise = ((1.0 / by_chance - 1.0) / pairs.occupied as f64).sqrt();
        if gap == 0 && correlation < threshold && correlation > (5.0 * noise).max(0.05) {
            (threshold, shortest) = (correlation / E, 3);
        }
        if correlation < threshold {
            let length = gap as f64 + (before - threshold) / (before - correlation);
            return if gap >= shortest { Ok(length) } else { Err(TOO_FINE) };
        }
        before = correlation;
    }
    Err(TOO_COARSE)
}
