//! The interface density: the share of the occupied neighbouring pairs whose species differ.

use super::{Field, Measure};

pub const MEASURE: Measure = Measure {
    name: "unlike",
    fields: &[Field::share("unlike", "share of unlike pairs", &[])],
    require: |needs, _range| needs.bonds = true,
    evaluate: |counts, _plan, row| row.push(counts.bonds.share().unwrap_or(f64::NAN)),
};
