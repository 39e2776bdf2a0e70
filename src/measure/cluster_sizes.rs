//! For each species, the number of its clusters that have 1 site, 2 to 3 sites, 4 to 7, and so on.

use super::FieldAxis::{Size, Species};
use super::{Field, Measure};

pub const MEASURE: Measure = Measure {
    name: "cluster_sizes",
    fields: &[Field::number("cluster_sizes", "number of clusters", &[Species, Size], 0)],
    require: |needs, _range| needs.clusters = true,
    evaluate: |counts, _plan, row| {
        let numbers = counts.clusters.iter().flat_map(|clusters| clusters.by_size);
        row.extend(numbers.map(|number| number as f64));
    },
};
