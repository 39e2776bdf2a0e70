//! Boolean circuits on bit planes, which the parallel and the ensemble schedule share.
//!
//! Plane k holds bit k of a cell's state. Each bit of a vector is a *slot*: one pair of cells under
//! the parallel schedule, and one run under the ensemble schedule.

pub mod change;
pub mod units;

use crate::simd::Vector;

/// The number of planes that hold the values from 0 to the `highest`.
pub fn planes(highest: usize) -> usize {
    (usize::BITS - highest.leading_zeros()) as usize
}

/// Sets `states[s]` to the mask of the slots in `among` whose `planes` spell the state s.
#[inline(always)]
pub fn decode<V: Vector>(planes: &[V], among: V, states: &mut [V]) {
    states[0] = among;
    for (n, &plane) in planes.iter().enumerate() {
        for state in 0..1 << n {
            states[state | 1 << n] = states[state] & plane;
            states[state] = states[state] & !plane;
        }
    }
}
