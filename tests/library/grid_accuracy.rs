//! The war game's parallel schedule against the exact one, on a torus.

use rps_hpc::GridParameters;

use crate::bonds::Bonds;
use crate::statistics::Sample;
use crate::support::{Comparison, excess, root_excess, runs, unlike};

struct Figures {
    /// The standard deviation of the occupied share among the 16 sublattices.
    pattern: Sample,
    /// The mean square, scaled to one cell.
    anisotropy: Sample,
    /// At 1 and at 4.
    unlike: [Sample; 2],
    even_excess: Sample,
}

fn pattern(cells: &[u8]) -> f64 {
    let (side, mut shares) = (cells.len().isqrt(), [0.0; 16]);
    for (index, &cell) in cells.iter().enumerate() {
        shares[index / side % 4 * 4 + index % 4] +=
            f64::from(cell.min(1)) * 16.0 / cells.len() as f64;
    }
    let mean = shares.iter().sum::<f64>() / 16.0;
    (shares.iter().map(|share| (share - mean).powi(2)).sum::<f64>() / 16.0).sqrt()
}

/// From every fourth of the rounds 40 to 120.
fn measure(settings: &str, count: u64) -> Figures {
    let runs =
        runs::<GridParameters, _>(&format!("boundary=periodic {settings}"), count, |mut world| {
            let mut means = [0.0; 5];
            world.advance(40);
            for _ in 0..20 {
                world.advance(4);
                let cells = world.cells().unwrap();
                let bonds = Bonds::of(&cells);
                let square = bonds.anisotropy().powi(2) * cells.len() as f64;
                let own = [
                    pattern(&cells),
                    square,
                    unlike(&cells, 1),
                    unlike(&cells, 4),
                    bonds.even_excess()[0],
                ];
                means.iter_mut().zip(own).for_each(|(mean, own)| *mean += own / 20.0);
            }
            means
        });
    let [pattern, anisotropy, at_1, at_4, even_excess] =
        std::array::from_fn(|index| Sample::of(runs.iter().map(|run| run[index])));
    Figures { pattern, anisotropy, unlike: [at_1, at_4], even_excess }
}

fn assert_agreement(settings: &str, count: u64, exact: &Figures) {
    let (found, mut comparison) = (measure(settings, count), Comparison::new(settings));
    comparison.add("pattern", found.pattern, 0.01);
    comparison.add("anisotropy", root_excess(found.anisotropy, exact.anisotropy), 1.0);
    comparison.add("unlike at 1", excess(found.unlike[0], exact.unlike[0]), 0.005);
    comparison.add("unlike at 4", excess(found.unlike[1], exact.unlike[1]), 0.005);
    comparison.add("even bonds", found.even_excess, 0.01);
    comparison.assert();
}

#[test]
#[ignore = "slow: make validate"]
fn a_snapshot_has_no_pattern_as_it_had_in_stream_version_1() {
    let exact = measure("size=512 schedule=exact", 10);
    assert_agreement("size=1024", 6, &exact);
    assert_agreement("size=1024 accuracy=3", 6, &exact);
    let old = measure("size=1024 stream-version=1", 4);
    assert!(old.pattern.mean > 0.05 && root_excess(old.anisotropy, exact.anisotropy).mean > 2.0);
}

#[test]
#[ignore = "slow: make validate"]
fn the_schedules_agree_closely() {
    let exact = measure("size=1024 schedule=exact", 24);
    println!("the exact order's pattern: {:?}", exact.pattern);
    for accuracy in [1, 2] {
        assert_agreement(&format!("size=1024 accuracy={accuracy}"), 60, &exact);
    }
}
