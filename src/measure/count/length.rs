//! The search for the correlation length, which decides at which long distances pairs are counted.

use std::f64::consts::E;

use super::{CorrelationLength, Counts, UnlikePairs};
use crate::geometry::Geometry;
use crate::statistics::Estimate;

/// The reason why a well-mixed world has no correlation length.
pub const TOO_FINE: &str = "even close neighbours are hardly more alike than by chance";

/// The share of unlike pairs among individuals drawn at random, from their `counts`.
pub fn unlike_by_chance(counts: &[u64]) -> Estimate {
    let total = counts.iter().sum::<u64>() as f64;
    match counts.iter().filter(|&&count| count > 0).count() {
        0 | 1 => Err("there is no more than one species"),
        _ => Ok(1.0 - counts.iter().map(|&count| (count as f64 / total).powi(2)).sum::<f64>()),
    }
}

/// Finds the distance at which C(r) falls to 1/e, up to half the longer side of the lattice.
///
/// `counts` has the pairs at the short distances, and `count_at` counts the pairs at any other,
/// along [`Geometry::axes_at`]. Each call costs a pass over the world, so beyond the short distances
/// the search takes strides of a quarter, and then bisects the stride in which C has fallen.
///
/// Species that mix within a domain, as allies do, keep C(1) below 1/e however large the domains are.
/// The length is then the distance at which C falls to C(1) / e, provided that C(1) is well above
/// the noise and that the distance is beyond 3 cells.
pub fn search(
    counts: &Counts,
    geometry: Geometry,
    mut count_at: impl FnMut(usize) -> UnlikePairs,
) -> Result<CorrelationLength, &'static str> {
    /// A distance with fewer occupied pairs has no C(r).
    const FEWEST_PAIRS: u64 = 100;
    /// Up to here every distance is tried, whatever the range of the stored C(r).
    const SHORT: usize = 32;
    let by_chance = unlike_by_chance(&counts.populations)?;
    let mut correlation_at = |distance: usize| {
        let has_all_axes = geometry.axes_at(distance).eq(geometry.axes());
        let known = counts.unlike.get(distance - 1).filter(|_| has_all_axes);
        let pairs = known.copied().unwrap_or_else(|| count_at(distance));
        pairs.correlation(by_chance).ok().filter(|_| pairs.occupied >= FEWEST_PAIRS)
    };
    let nearest = correlation_at(1).ok_or("there are too few individuals")?;
    // The standard deviation of C(1) in a random mix.
    let noise = ((1.0 / by_chance - 1.0) / counts.unlike[0].occupied as f64).sqrt();
    let (threshold, shortest) = match nearest {
        _ if nearest >= 1.0 / E => (1.0 / E, 1),
        _ if nearest > (5.0 * noise).max(0.05) => (nearest / E, 3),
        _ => return Err(TOO_FINE),
    };

    // Two distances with their correlations: the longest above the threshold, and the shortest below.
    let (mut above, mut below) = ((1_usize, nearest), None);
    let (farthest, short) = (geometry.farthest(), counts.unlike.len().max(SHORT));
    loop {
        let distance = match below {
            Some((beyond, _)) => above.0.midpoint(beyond),
            None if above.0 < short => farthest.min(above.0 + 1),
            None => farthest.min(above.0 + above.0 / 4),
        };
        match (distance > above.0).then(|| correlation_at(distance)).flatten() {
            Some(correlation) if correlation < threshold => below = Some((distance, correlation)),
            Some(correlation) => above = (distance, correlation),
            None => break,
        }
    }
    let beyond_above = below.map_or(0.0, |(distance, correlation)| {
        (distance - above.0) as f64 * (above.1 - threshold) / (above.1 - correlation)
    });
    let length =
        CorrelationLength { cells: above.0 as f64 + beyond_above, is_lower_bound: below.is_none() };
    if above.0 >= shortest { Ok(length) } else { Err(TOO_FINE) }
}
