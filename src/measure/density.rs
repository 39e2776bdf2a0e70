//! Each species' share of the sites, or of the bots.

use super::field::DENSITY;
use super::{Field, FieldAxis, Measure};

pub const MEASURE: Measure = Measure {
    name: DENSITY,
    fields: &[Field::share(DENSITY, "density", &[FieldAxis::Species])],
    require: |_needs, _range| {},
    evaluate: |counts, _plan, row| {
        row.extend(counts.populations.iter().map(|&count| count as f64 / counts.places as f64));
    },
};
