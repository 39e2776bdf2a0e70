//! The share of neighbouring pairs in each two states. A pair counts half in each order, so the
//! matrix is symmetric and adds up to 1.

use super::{Axis, Counts, Field, Measure, Needs};

pub struct Pairs;

impl Measure for Pairs {
    fn name(&self) -> &'static str {
        "pairs"
    }

    fn fields(&self) -> &'static [Field] {
        const AXES: &[Axis] = &[Axis::State, Axis::NeighbourState];
        &[Field {
            name: "pairs",
            label: "share of pairs",
            axes: AXES,
            is_share: true,
            fraction_bits: 48,
        }]
    }

    fn require(&self, needs: &mut Needs, _: usize) {
        needs.pairs = true;
    }

    fn evaluate(&self, Counts { pairs, species, .. }: &Counts, values: &mut Vec<f64>) {
        let (states, total) = (species.len() + 1, 2.0 * pairs.iter().sum::<u64>() as f64);
        for a in 0..states {
            let both_ways = |b| (pairs[a * states + b] + pairs[b * states + a]) as f64;
            values.extend((0..states).map(|b| both_ways(b) / total));
        }
    }
}
