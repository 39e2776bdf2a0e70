//! The interface density: the share of the occupied neighbouring pairs whose species differ.

use super::{Field, Measure};

pub const MEASURE: Measure = Measure {
    name: "unlike",
    fields: &[Field::share("unlike", "share of unlike pairs", &[])],
    require: |needs, _range| needs.unlike_up_to = needs.unlike_up_to.max(1),
    // Index 0 is for the distance 1.
    evaluate: |counts, _range, row| row.push(counts.unlike[0].share().unwrap_or(f64::NAN)),
};
