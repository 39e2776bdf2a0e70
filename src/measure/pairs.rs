//! The pair densities: the share of the neighbouring pairs that are in each combination of two
//! states. A pair counts half in each order, so the matrix is symmetric and adds up to 1.

use super::{Counts, Field, FieldAxis, Measure, Needs};

pub struct Pairs;

impl Measure for Pairs {
    fn name(&self) -> &'static str {
        "pairs"
    }

    fn fields(&self) -> &'static [Field] {
        const AXES: &[FieldAxis] = &[FieldAxis::State, FieldAxis::NeighbourState];
        const { &[Field::share("pairs", "share of pairs", AXES)] }
    }

    fn require(&self, needs: &mut Needs, _range: usize) {
        needs.pairs = true;
    }

    fn evaluate(&self, Counts { pairs, species, .. }: &Counts, _range: usize, row: &mut Vec<f64>) {
        let (states, total) = (species.len() + 1, 2.0 * pairs.iter().sum::<u64>() as f64);
        for a in 0..states {
            let both_orders = |b| (pairs[a * states + b] + pairs[b * states + a]) as f64;
            row.extend((0..states).map(|b| both_orders(b) / total));
        }
    }
}
