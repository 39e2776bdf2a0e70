//! The search for the correlation length, which decides at which long distances pairs are counted.

use std::f64::consts::E;

use super::UnlikePairs;
use crate::geometry::Geometry;
use crate::measure::{Counts, Estimate};

pub const TOO_FINE: &str = "even close neighbours are hardly more alike than by chance";

/// The share of unlike pairs among individuals drawn at random, from their `counts`.
pub fn unlike_by_chance(counts: &[u64]) -> Estimate {
    let total = counts.iter().sum::<u64>() as f64;
    match counts.iter().filter(|&&count| count > 0).count() {
        0 | 1 => Err("there is no more than one species"),
        _ => Ok(1.0 - counts.iter().map(|&count| (count as f64 / total).powi(2)).sum::<f64>()),
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Length {
    pub cells: f64,
    /// Whether C(r) was still above its threshold at the longest distance that the world can tell.
    pub is_lower_bound: bool,
}

/// Where C(r) falls to 1/e, at any distance up to half the longer side.
///
/// `counts` has the pairs at the short distances, and `count_at` gives those at any other, along
/// [`Geometry::axes_at`]. Each of those costs a pass over the world, so beyond the short distances the
/// search takes growing strides, and then halves the one in which C has fallen.
///
/// Species that mix within a domain, as allies do, keep C(1) below 1/e however large the domains are.
/// Then it is where C falls to C(1) / e, if C(1) is well above the noise and that is beyond 3 cells.
pub fn search(
    counts: &Counts,
    bonds: Geometry,
    mut count_at: impl FnMut(usize) -> UnlikePairs,
) -> Result<Length, &'static str> {
    const FEWEST_PAIRS: u64 = 100;
    /// Up to here every distance is tried, whatever the range of the stored C(r).
    const SHORT: usize = 32;
    let by_chance = unlike_by_chance(&counts.species)?;
    let mut correlation_at = |distance: usize| {
        let has_all_axes = bonds.axes_at(distance).eq(bonds.axes());
        let known = counts.unlike.get(distance - 1).filter(|_| has_all_axes);
        let pairs = known.copied().unwrap_or_else(|| count_at(distance));
        pairs.correlation(by_chance).ok().filter(|_| pairs.occupied >= FEWEST_PAIRS)
    };
    let nearest = correlation_at(1).ok_or("there are too few individuals")?;
    let noise = ((1.0 / by_chance - 1.0) / counts.unlike[0].occupied as f64).sqrt();
    let (threshold, shortest) = match nearest {
        _ if nearest >= 1.0 / E => (1.0 / E, 1),
        _ if nearest > (5.0 * noise).max(0.05) => (nearest / E, 3),
        _ => return Err(TOO_FINE),
    };

    // Two distances with their correlations: the longest above the threshold, and the shortest below.
    let (mut above, mut below) = ((1_usize, nearest), None);
    let (farthest, short) = (bonds.farthest(), counts.unlike.len().max(SHORT));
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
    let length = Length { cells: above.0 as f64 + beyond_above, is_lower_bound: below.is_none() };
    if above.0 >= shortest { Ok(length) } else { Err(TOO_FINE) }
}
