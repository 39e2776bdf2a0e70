//! For each species, the number of its 4-connected patches, and the cells of the largest.

use super::{Axis, Counts, Field, Measure, Needs};

pub struct Clusters;

impl Measure for Clusters {
    fn name(&self) -> &'static str {
        "clusters"
    }

    fn fields(&self) -> &'static [Field] {
        const AXES: &[Axis] = &[Axis::Species];
        const LARGEST: &str = "largest cluster (cells)";
        &[
            Field {
                name: "clusters",
                label: "number of clusters",
                axes: AXES,
                is_share: false,
                fraction_bits: 0,
            },
            Field {
                name: "largest_cluster",
                label: LARGEST,
                axes: AXES,
                is_share: false,
                fraction_bits: 0,
            },
        ]
    }

    fn require(&self, needs: &mut Needs, _: usize) {
        needs.clusters = true;
    }

    fn evaluate(&self, counts: &Counts, values: &mut Vec<f64>) {
        for field in 0..2 {
            values.extend(counts.clusters.iter().map(|own| own[field] as f64));
        }
    }
}
