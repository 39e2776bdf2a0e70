//! Each species' share of the cells, or of the bots.

use super::{Axis, Counts, Field, Measure};

pub struct Density;

impl Measure for Density {
    fn name(&self) -> &'static str {
        "density"
    }

    fn fields(&self) -> &'static [Field] {
        &[Field {
            name: "density",
            label: "density",
            axes: &[Axis::Species],
            is_share: true,
            fraction_bits: 48,
        }]
    }

    fn evaluate(&self, counts: &Counts, values: &mut Vec<f64>) {
        values.extend(counts.species.iter().map(|&own| own as f64 / counts.places as f64));
    }
}
