//! The pair densities: the share of the neighbouring pairs that are in each combination of two
//! states. A pair counts half in each order, so the matrix is symmetric and adds up to 1.

use super::FieldAxis::{NeighbourState, State};
use super::{Field, Measure};

pub const MEASURE: Measure = Measure {
    name: "pairs",
    fields: &[Field::share("pairs", "share of pairs", &[State, NeighbourState])],
    require: |needs, _range| needs.pairs = true,
    evaluate: |counts, _plan, row| row.extend(shares(&counts.pairs, counts.populations.len() + 1)),
};

/// The symmetric matrix of shares, row by row, from `pairs` in the form of [`Counts::pairs`](super::Counts::pairs).
pub(super) fn shares(pairs: &[u64], states: usize) -> impl Iterator<Item = f64> {
    let total = 2.0 * pairs.iter().sum::<u64>() as f64;
    let both_orders = move |a, b| (pairs[a * states + b] + pairs[b * states + a]) as f64;
    (0..states).flat_map(move |a| (0..states).map(move |b| both_orders(a, b) / total))
}
