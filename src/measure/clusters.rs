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
    evaluate: |counts, _plan, row| {
        let all = counts.clusters.iter();
        row.extend(all.clone().map(|clusters| clusters.by_size.iter().sum::<u64>() as f64));
        row.extend(all.map(|clusters| clusters.largest as f64));
    },
};
