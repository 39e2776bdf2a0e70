//! The generators at awkward sizes. `tests/python/test_graphs.py` compares them with NetworkX's.

use super::*;
use crate::geometry::{Boundary, Lattice, Neighbours, Size};
use crate::testing::assert_frequencies;

fn draw(text: &str, seed: u64) -> Graph {
    let generator = Generator::parse(text).unwrap().unwrap();
    generator.check().unwrap();
    generator.draw(seed)
}

#[test]
fn every_small_graph_that_exists_is_found_with_all_its_edges() {
    for (nodes, degree) in (2..14).flat_map(|nodes| (1..nodes).map(move |degree| (nodes, degree))) {
        for seed in 0..30 {
            if nodes * degree % 2 == 0 {
                let degrees = draw(&format!("regular:{nodes},{degree}"), seed).degrees;
                assert_eq!([degrees.least, degrees.most], [degree; 2]);
            }
            if degree % 2 == 0 {
                let graph = draw(&format!("small-world:{nodes},{degree},0.7"), seed);
                assert_eq!(graph.edge_count(), nodes * degree / 2);
            }
            let graph = draw(&format!("scale-free:{nodes},{degree}"), seed);
            assert_eq!(graph.edge_count(), (nodes - degree) * degree);
        }
    }
    assert_eq!(draw("random:9,8", 1).edge_count(), 36);
    assert_eq!(draw("random:9,1e-300", 1).edge_count(), 0);
}

#[test]
fn every_random_graph_of_four_nodes_has_its_chance() {
    let mut seen = [0; 64];
    for seed in 0..30_000 {
        let bit = |[a, b]: [u32; 2]| 1 << (b * (b - 1) / 2 + a);
        seen[draw("random:4,1", seed).edges().map(bit).sum::<usize>()] += 1;
    }
    let weights = Vec::from_iter((0..64u32).map(|edges| 0.5f64.powi(edges.count_ones() as i32)));
    assert_frequencies(&seen, &weights);
}

#[test]
fn a_radius_reaches_the_sites_that_as_many_steps_to_the_nearest_do() {
    use Neighbours::{Eight, Four, Six, TwentySix, Two};
    for (neighbours, depth) in [(Two, 1), (Four, 1), (Six, 1), (Eight, 1), (Six, 9), (TwentySix, 9)]
    {
        let lattice = Lattice { size: Size::cubic(9, 9, depth), boundary: Boundary::Walls };
        let nearest = Geometry::new(lattice, neighbours);
        let mut reached = std::collections::BTreeSet::from([[0; 3]]);
        for radius in 1..=4 {
            for [x, y, z] in reached.clone() {
                reached
                    .extend(nearest.offsets().iter().map(|[dx, dy, dz]| [x + dx, y + dy, z + dz]));
            }
            let geometry = Geometry { radius, ..nearest };
            assert_eq!([geometry.directions(), geometry.offsets().len()], [reached.len() - 1; 2]);
            assert!(geometry.offsets().iter().all(|offset| reached.contains(offset)));
        }
    }
}
