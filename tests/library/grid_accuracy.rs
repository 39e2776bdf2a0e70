//! The war game's parallel schedule against the exact one, on a torus.

use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use rps_hpc::{GridParameters, Simulation};

use crate::bonds::Bonds;
use crate::statistics::Sample;
use crate::support::{Comparison, excess, root_excess, runs, unlike};

/// The time averages of a schedule's snapshots, each as a mean over runs.
struct Figures {
    /// The standard deviation of the occupied share among the 16 sublattices.
    pattern: Sample,
    /// The mean square of the difference between rows and columns, times the number of cells.
    anisotropy: Sample,
    /// The interface density (`unlike`) at the distances 1 and 4.
    unlike: [Sample; 2],
    /// How much more often the cells of even bonds differ than those of odd bonds, along the rows.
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

/// Measures `count` runs in every fourth round from 44 to 120. `advance` plays some rounds.
fn measure(settings: &str, count: u64, advance: fn(&mut Simulation, u64)) -> Figures {
    let runs =
        runs::<GridParameters, _>(&format!("boundary=periodic {settings}"), count, |mut world| {
            let mut means = [0.0; 5];
            advance(&mut world, 40);
            for _ in 0..20 {
                advance(&mut world, 4);
                let cells = world.cells().unwrap();
                let bonds = Bonds::of(&cells);
                let square = bonds.anisotropy().powi(2) * cells.len() as f64;
                let values = [
                    pattern(&cells),
                    square,
                    unlike(&cells, 1),
                    unlike(&cells, 4),
                    bonds.even_excess()[0],
                ];
                means.iter_mut().zip(values).for_each(|(mean, value)| *mean += value / 20.0);
            }
            means
        });
    let [pattern, anisotropy, at_1, at_4, even_excess] =
        std::array::from_fn(|index| Sample::of(runs.iter().map(|run| run[index])));
    Figures { pattern, anisotropy, unlike: [at_1, at_4], even_excess }
}

/// A faulty schedule, as a negative control. Each round plays the 16 sublattices whole, one after
/// the other, in a shuffled order. The whole table shares that order, which leaves a pattern in it.
fn advance_by_whole_sublattices(world: &mut Simulation, rounds: u64) {
    let (mut cells, mut random) =
        (world.cells().unwrap(), ChaCha8Rng::seed_from_u64(world.digest()));
    let (side, mut available) = (cells.len().isqrt(), Vec::new());
    let around = |at: usize| [(at + side - 1) % side, at, (at + 1) % side];
    for _ in 0..rounds {
        let (start, mut order) = (cells.clone(), Vec::from_iter(0..16));
        order.shuffle(&mut random);
        let rows =
            |sublattice: usize| (sublattice / 4..side).step_by(4).map(move |y| (sublattice % 4, y));
        for (first, y) in order.into_iter().flat_map(rows) {
            for x in (first..side).step_by(4).filter(|x| start[y * side + x] != 0) {
                let (here, columns) = (y * side + x, around(x));
                available.clear();
                for row in around(y) {
                    available.extend(columns.map(|column| row * side + column));
                }
                available.retain(|&there| cells[there] != cells[here]);
                let Some(&there) = available.choose(&mut random) else { continue };
                match (cells[here], cells[there]) {
                    (_, 0) => cells.swap(here, there),
                    (2, 1) | (3, 2) | (1, 3) => cells[there] = cells[here],
                    _ => cells[here] = cells[there],
                }
            }
        }
    }
    world.set_cells(&cells).unwrap();
}

fn assert_agreement(title: &str, found: &Figures, exact: &Figures) {
    let mut comparison = Comparison::new(title);
    comparison.add("pattern", found.pattern, 0.01);
    comparison.add("anisotropy", root_excess(found.anisotropy, exact.anisotropy), 1.0);
    comparison.add("unlike at 1", excess(found.unlike[0], exact.unlike[0]), 0.005);
    comparison.add("unlike at 4", excess(found.unlike[1], exact.unlike[1]), 0.005);
    comparison.add("even bonds", found.even_excess, 0.01);
    comparison.assert();
}

#[test]
#[ignore = "slow: make validate"]
fn a_snapshot_has_no_pattern_as_it_would_if_sublattices_were_played_whole() {
    let exact = measure("size=512 schedule=exact", 10, Simulation::advance);
    for settings in ["size=1024", "size=1024 accuracy=3"] {
        assert_agreement(settings, &measure(settings, 6, Simulation::advance), &exact);
    }
    let faulty = measure("size=1024", 4, advance_by_whole_sublattices);
    let check = || assert_agreement("whole sublattices, which must fail", &faulty, &exact);
    assert!(std::panic::catch_unwind(check).is_err());
    // It must fail by a wide margin, and not only because the sample is small.
    assert!(faulty.pattern.mean > 0.05);
    assert!(root_excess(faulty.anisotropy, exact.anisotropy).mean > 2.0);
}

#[test]
#[ignore = "slow: make validate"]
fn the_schedules_agree_closely() {
    let exact = measure("size=1024 schedule=exact", 24, Simulation::advance);
    println!("the exact order's pattern: {:?}", exact.pattern);
    for settings in ["size=1024 accuracy=1", "size=1024 accuracy=2"] {
        assert_agreement(settings, &measure(settings, 60, Simulation::advance), &exact);
    }
}
