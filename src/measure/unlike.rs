//! Of the neighbouring pairs that are occupied, the share that differ in species.

use super::{Counts, Field, Measure, Needs};

pub struct Unlike;

impl Measure for Unlike {
    fn name(&self) -> &'static str {
        "unlike"
    }

    fn fields(&self) -> &'static [Field] {
        &[Field {
            name: "unlike",
            label: "share of unlike pairs",
            axes: &[],
            is_share: true,
            fraction_bits: 48,
        }]
    }

    fn require(&self, needs: &mut Needs, _: usize) {
        needs.reach = needs.reach.max(1);
    }

    fn evaluate(&self, counts: &Counts, values: &mut Vec<f64>) {
        values.push(counts.unlike[0].share().unwrap_or(f64::NAN));
    }
}
