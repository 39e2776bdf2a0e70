//! The pair densities: the share of the neighbouring pairs that are in each combination of two
//! states. A pair counts half in each order, so the matrix is symmetric and adds up to 1.

use super::FieldAxis::{NeighbourState, State};
use super::{Counts, Field, Measure};

pub const MEASURE: Measure = Measure {
    name: "pairs",
    fields: &[Field::share("pairs", "share of pairs", &[State, NeighbourState])],
    require: |needs, _range| needs.pairs = true,
    evaluate: |Counts { pairs, populations: species, .. }, _range, row| {
        let (states, total) = (species.len() + 1, 2.0 * pairs.iter().sum::<u64>() as f64);
        for a in 0..states {
            let both_orders = |b| (pairs[a * states + b] + pairs[b * states + a]) as f64;
            row.extend((0..states).map(|b| both_orders(b) / total));
        }
    },
};
