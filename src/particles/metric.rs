//! Distances between particles, by the minimum-image convention on a torus.

use crate::geometry::{Boundary, Extent};

/// The distance between two bots, and the range that it is compared with.
///
/// Distances are taken from the true positions, never from shifted images, so that they round alike
/// on every rank.
#[derive(Clone, Copy)]
pub struct Metric {
    /// The sides of a torus. They are infinite between walls.
    periods: [f64; 2],
    pub range_squared: f64,
}

impl Metric {
    pub fn new(extent: Extent, boundary: Boundary, range: f64) -> Self {
        let period = |side| if boundary == Boundary::Periodic { side } else { f64::INFINITY };
        Self { periods: extent.sides().map(period), range_squared: range * range }
    }

    #[inline(always)]
    pub fn distance_squared(self, a: [f64; 2], b: [f64; 2]) -> f64 {
        length_squared(gap(a[0], b[0], self.periods[0]), gap(a[1], b[1], self.periods[1]))
    }

    /// A lower bound on the squared distance to any point within the `bounds` of each axis. It
    /// holds after rounding too, since it takes the same operations as the distance, and rounding
    /// is monotonic.
    #[inline(always)]
    pub fn least_distance_squared(self, from: [f64; 2], bounds: [[f64; 2]; 2]) -> f64 {
        let gap = |axis: usize| {
            let (before, after) = (bounds[axis][0] - from[axis], from[axis] - bounds[axis][1]);
            let (nearest, furthest) =
                if before > after { (before, -after) } else { (after, -before) };
            let (direct, around) =
                (if nearest > 0.0 { nearest } else { 0.0 }, self.periods[axis] - furthest);
            if around < direct { around } else { direct }
        };
        length_squared(gap(0), gap(1))
    }
}

#[cfg(test)]
thread_local! {
    /// The number of distances that this thread has computed.
    pub static DISTANCES: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

#[inline(always)]
fn length_squared(dx: f64, dy: f64) -> f64 {
    #[cfg(test)]
    DISTANCES.set(DISTANCES.get() + 1);
    dx * dx + dy * dy
}

#[inline(always)]
fn gap(a: f64, b: f64, period: f64) -> f64 {
    let direct = (a - b).abs();
    if period - direct < direct { period - direct } else { direct }
}
