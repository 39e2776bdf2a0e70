//! The means and the fluctuations of a lattice model, each estimated from the spread between its runs.

use std::ops::Range;

use rps_hpc::{EcologyParameters, RulesParameters, Simulation};

use crate::bonds::Bonds;
use crate::statistics::Sample;
use crate::support::{runs, unlike};

const SNAPSHOT_EVERY: u64 = 10;

/// Fluctuations are scaled to one cell, so that sizes can be compared. Each variance is given for the
/// count of empty cells, and then as the mean over the species.
pub struct Figures {
    /// The share of empty cells, and then that of each species.
    pub densities: Vec<Sample>,
    /// The interface density at the distances 1 and 4.
    pub unlike: [Sample; 2],
    /// [`Bonds::even_excess`], along rows and along columns.
    pub even_excess: [Sample; 2],
    /// The mean square of [`Bonds::anisotropy`].
    pub anisotropy: Sample,
    /// The variance of a count.
    pub variance: [Sample; 2],
    /// The variance of a count's change in one step.
    pub step_variance: [Sample; 2],
    /// Half the variance of a count's second difference. It lacks the slow waves, so short runs
    /// measure it well.
    pub noise: [Sample; 2],
}

/// A square lattice to measure: a simulation, or a test's own schedule.
pub trait SquareWorld {
    fn advance(&mut self, generations: u64);

    /// The number of individuals of each species.
    fn counts(&self) -> Vec<u64>;

    fn cells(&self) -> Vec<u8>;
}

impl SquareWorld for Simulation {
    fn advance(&mut self, generations: u64) {
        Simulation::advance(self, generations);
    }

    fn counts(&self) -> Vec<u64> {
        Simulation::counts(self)
    }

    fn cells(&self) -> Vec<u8> {
        Simulation::cells(self).unwrap()
    }
}

/// What is measured in one run.
pub struct Record {
    /// For each step, the number of empty cells and of each species.
    counts: Vec<Vec<f64>>,
    /// The time averages of the two interface densities, the two even excesses, and the squared anisotropy.
    snapshots: [f64; 5],
}

impl Record {
    /// Measures some `generations` of a `world` that is at its start.
    pub fn of(mut world: impl SquareWorld, side: usize, generations: Range<u64>) -> Self {
        let (mut record, cells) =
            (Self { counts: Vec::new(), snapshots: [0.0; 5] }, (side * side) as f64);
        let weight = SNAPSHOT_EVERY as f64 / (generations.end - generations.start) as f64;
        world.advance(generations.start);
        for generation in generations.start + 1..=generations.end {
            world.advance(1);
            let mut counts = Vec::from_iter(world.counts().iter().map(|&count| count as f64));
            let is_one_species = counts.len() == 1;
            counts.insert(0, cells - counts.iter().sum::<f64>());
            record.counts.push(counts);
            if generation.is_multiple_of(SNAPSHOT_EVERY) {
                let mut lattice = world.cells();
                // A lone species has interfaces only with the empty cells, so count those as a species.
                if is_one_species {
                    lattice.iter_mut().for_each(|cell| *cell += 1);
                }
                let bonds = Bonds::of(&lattice);
                let ([rows, columns], square) = (bonds.even_excess(), bonds.anisotropy().powi(2));
                let values =
                    [unlike(&lattice, 1), unlike(&lattice, 4), rows, columns, square * cells];
                record
                    .snapshots
                    .iter_mut()
                    .zip(values)
                    .for_each(|(sum, value)| *sum += weight * value);
            }
        }
        record
    }
}

impl Figures {
    /// Measures `count` runs of the ecology, or of the rules of an `example`.
    pub fn measure(settings: &str, side: usize, generations: Range<u64>, count: u64) -> Self {
        let record = |world: Simulation| Record::of(world, side, generations.clone());
        let settings = format!("{settings} size={side}");
        Self::of(&match settings.contains("example=") {
            true => runs::<RulesParameters, _>(&settings, count, record),
            false => runs::<EcologyParameters, _>(&settings, count, record),
        })
    }

    pub fn of(runs: &[Record]) -> Self {
        let (states, cells) = (runs[0].counts[0].len(), runs[0].counts[0].iter().sum::<f64>());
        let snapshots = |index: usize| Sample::of(runs.iter().map(|run| run.snapshots[index]));
        let density = |state: usize| {
            let mean = |run: &Record| {
                run.counts.iter().map(|counts| counts[state]).sum::<f64>() / run.counts.len() as f64
            };
            Sample::of(runs.iter().map(|run| mean(run) / cells))
        };
        let variances = |weights: &[f64], scale: f64| {
            [0..1, 1..states].map(|states| variance(runs, states, weights, scale / cells))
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

/// The variance between the runs of a weighted sum of consecutive counts, averaged over the steps
/// and the `states`.
fn variance(runs: &[Record], states: Range<usize>, weights: &[f64], scale: f64) -> Sample {
    let (count, steps) = (runs.len() as f64, runs[0].counts.len() + 1 - weights.len());
    let scale = scale * count / (count - 1.0) / (steps * states.len()) as f64;
    let mut squares = vec![0.0; runs.len()];
    for (step, state) in (0..steps).flat_map(|step| states.clone().map(move |state| (step, state)))
    {
        let sum = |run: &Record| {
            weights
                .iter()
                .zip(&run.counts[step..])
                .map(|(weight, counts)| weight * counts[state])
                .sum()
        };
        let sums: Vec<f64> = runs.iter().map(sum).collect();
        let mean = sums.iter().sum::<f64>() / count;
        squares
            .iter_mut()
            .zip(sums)
            .for_each(|(square, sum)| *square += scale * (sum - mean).powi(2));
    }
    Sample::of(squares.into_iter())
}
