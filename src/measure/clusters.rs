//! For each species, the number of its clusters and the size of the largest. A cluster is joined by
//! the bonds that `unlike` counts.

use super::{Field, FieldAxis, Measure};

pub const MEASURE: Measure = Measure {
    name: "clusters",
    fields: &[
        Field::number("clusters", "number of clusters", &[FieldAxis::Species], 0),
        Field::number("largest_cluster", "largest cluster (cells)", &[FieldAxis::Species], 0),
    ],
    require: |needs, _range| needs.clusters = true,
    evaluate: |counts, _range, row| {
        row.extend(counts.clusters.iter().map(|&[number, _]| number as f64));
        row.extend(counts.clusters.iter().map(|&[_, largest]| largest as f64));
    },
};
