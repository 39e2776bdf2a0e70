//! The interface density: the share of the occupied neighbouring pairs whose species differ.

use super::{Counts, Field, Measure, Needs};

pub struct Unlike;

impl Measure for Unlike {
    fn name(&self) -> &'static str {
        "unlike"
    }

    fn fields(&self) -> &'static [Field] {
        const { &[Field::share("unlike", "share of unlike pairs", &[])] }
    }

    fn require(&self, needs: &mut Needs, _range: usize) {
        needs.reach = needs.reach.max(1);
    }

    fn evaluate(&self, counts: &Counts, _range: usize, row: &mut Vec<f64>) {
        row.push(counts.unlike[0].share().unwrap_or(f64::NAN));
    }
}
