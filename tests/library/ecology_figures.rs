//! The means and the fluctuations of an ecology, each estimated from the spread between its runs.

use std::ops::Range;

use rps_hpc::{EcologyParameters, RulesParameters, Simulation};

use crate::bonds::Bonds;
use crate::statistics::Sample;
use crate::support::{runs, unlike};

const SNAPSHOT_EVERY: u64 = 10;

/// Fluctuations are scaled to one cell, so that sizes can be compared. Each pair of them is for the
/// empty cells and then for the species, whose variances are averaged.
pub struct Figures {
    /// Of the empty cells, and then of each species.
    pub densities: Vec<Sample>,
    /// At 1 and at 4.
    pub unlike: [Sample; 2],
    pub even_excess: [Sample; 2],
    /// The mean square.
    pub anisotropy: Sample,
    pub variance: [Sample; 2],
    /// That of a step's change.
    pub step_variance: [Sample; 2],
    /// Half that of the change in a step's change. It lacks the slow waves, so short runs measure it well.
    pub noise: [Sample; 2],
}

struct Run {
    /// For each step, the empty cells and each species.
    counts: Vec<Vec<f64>>,
    /// The means of unlike at 1 and 4, the two even excesses, and the squared anisotropy.
    snapshots: [f64; 5],
}

impl Figures {
    pub fn measure(settings: &str, side: usize, generations: Range<u64>, count: u64) -> Self {
        let cells = (side * side) as f64;
        let play = |mut world: Simulation| {
            let mut run = Run { counts: Vec::new(), snapshots: [0.0; 5] };
            let weight = SNAPSHOT_EVERY as f64 / (generations.end - generations.start) as f64;
            world.advance(generations.start);
            while world.step() < generations.end {
                world.advance(1);
                let mut counts = Vec::from_iter(world.counts().iter().map(|&own| own as f64));
                counts.insert(0, cells - counts.iter().sum::<f64>());
                run.counts.push(counts);
                if world.step().is_multiple_of(SNAPSHOT_EVERY) {
                    let mut lattice = world.cells().unwrap();
                    // A lone species can be unlike only the empty cells.
                    if world.species().len() == 1 {
                        lattice.iter_mut().for_each(|cell| *cell += 1);
                    }
                    let bonds = Bonds::of(&lattice);
                    let ([rows, columns], square) =
                        (bonds.even_excess(), bonds.anisotropy().powi(2));
                    let own =
                        [unlike(&lattice, 1), unlike(&lattice, 4), rows, columns, square * cells];
                    run.snapshots.iter_mut().zip(own).for_each(|(sum, own)| *sum += weight * own);
                }
            }
            run
        };
        let settings = format!("{settings} size={side}");
        let runs = match settings.contains("example=") {
            true => runs::<RulesParameters, _>(&settings, count, play),
            false => runs::<EcologyParameters, _>(&settings, count, play),
        };
        let snapshots = |index: usize| Sample::of(runs.iter().map(|run| run.snapshots[index]));
        let density = |state: usize| {
            let mean = |run: &Run| {
                run.counts.iter().map(|own| own[state]).sum::<f64>() / run.counts.len() as f64
            };
            Sample::of(runs.iter().map(|run| mean(run) / cells))
        };
        let states = runs[0].counts[0].len();
        let variances = |weights: &[f64], scale: f64| {
            [0..1, 1..states].map(|states| variance(&runs, states, weights, scale / cells))
        };
        Self {
            densities: (0..states).map(density).collect(),
            unlike: [0, 1].map(snapshots),
            even_excess: [2, 3].map(snapshots),
            anisotropy: snapshots(4),
            variance: variances(&[1.0], 1.0),
            step_variance: variances(&[-1.0, 1.0], 1.0),
            noise: variances(&[1.0, -2.0, 1.0], 0.5),
        }
    }
}

/// That between the runs, of a weighted sum of consecutive counts, averaged over steps and `states`.
fn variance(runs: &[Run], states: Range<usize>, weights: &[f64], scale: f64) -> Sample {
    let (count, steps) = (runs.len() as f64, runs[0].counts.len() + 1 - weights.len());
    let scale = scale * count / (count - 1.0) / (steps * states.len()) as f64;
    let mut squares = vec![0.0; runs.len()];
    for (step, state) in (0..steps).flat_map(|step| states.clone().map(move |state| (step, state)))
    {
        let sum = |run: &Run| {
            weights.iter().zip(&run.counts[step..]).map(|(weight, own)| weight * own[state]).sum()
        };
        let sums: Vec<f64> = runs.iter().map(sum).collect();
        let mean = sums.iter().sum::<f64>() / count;
        squares
            .iter_mut()
            .zip(sums)
            .for_each(|(square, own)| *square += scale * (own - mean).powi(2));
    }
    Sample::of(squares.into_iter())
}
