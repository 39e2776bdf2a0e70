//! Each species' share of the sites, or of the bots.

use super::field::DENSITY;
use super::{Counts, Field, FieldAxis, Measure};

pub struct Density;

impl Measure for Density {
    fn name(&self) -> &'static str {
        DENSITY
    }

    fn fields(&self) -> &'static [Field] {
        const { &[Field::share(DENSITY, "density", &[FieldAxis::Species])] }
    }

    fn evaluate(&self, counts: &Counts, _range: usize, row: &mut Vec<f64>) {
        row.extend(counts.species.iter().map(|&count| count as f64 / counts.places as f64));
    }
}
