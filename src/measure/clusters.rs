//! For each species, the number of its 4-connected clusters and the size of the largest.

use super::{Counts, Field, FieldAxis, Measure, Needs};

pub struct Clusters;

const FIELDS: &[Field] = &[
    Field::number("clusters", "number of clusters", &[FieldAxis::Species], 0),
    Field::number("largest_cluster", "largest cluster (cells)", &[FieldAxis::Species], 0),
];

impl Measure for Clusters {
    fn name(&self) -> &'static str {
        "clusters"
    }

    fn fields(&self) -> &'static [Field] {
        FIELDS
    }

    fn require(&self, needs: &mut Needs, _range: usize) {
        needs.clusters = true;
    }

    fn evaluate(&self, counts: &Counts, _range: usize, row: &mut Vec<f64>) {
        row.extend(counts.clusters.iter().map(|&[number, _]| number as f64));
        row.extend(counts.clusters.iter().map(|&[_, largest]| largest as f64));
    }
}
