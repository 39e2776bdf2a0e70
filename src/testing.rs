//! Helpers for the unit tests.

use std::env;
use std::process::{Command, Output};

use ndarray::Array2;
use proptest::test_runner::{Config, RngSeed};

use crate::geometry::{Boundary, Region, Size};
use crate::lattice::Lattice;
use crate::model::Model;
use crate::models::grid::Grid;
use crate::models::{Kernel, Schedule};
use crate::parallel::{Team, launch};
use crate::random::{Purpose, Stream};
use crate::settings::{RunSettings, StopRule};
use crate::simd::Isa;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn settings(steps: u64, stop: StopRule) -> RunSettings {
    RunSettings { steps, stop, seed: 0, snapshot_every: 0, count_every: 1 }
}

pub fn grid(
    width: usize,
    height: usize,
    counts: [u64; 3],
    boundary: Boundary,
    schedule: Schedule,
) -> Grid {
    let lattice = Lattice { size: Size::new(width, height), boundary };
    Grid::new(lattice, counts, schedule, Kernel::Vector(Isa::widest())).unwrap()
}

/// Cells that hold the value `n` in proportion to `weights[n]`.
pub fn random_cells(size: Size, seed: u64, weights: &[usize]) -> Array2<u8> {
    let urn: Vec<u8> = (0..).zip(weights).flat_map(|(cell, &n)| vec![cell; n]).collect();
    let mut draws = Stream::new(seed, Purpose::StartBlock, 0).draws();
    Array2::from_shape_simple_fn((size.height, size.width), || urn[draws.below(urn.len())])
}

/// The part of a lattice that this rank owns.
pub fn cells_of(model: &dyn Model) -> Array2<u8> {
    let (owned, Region { x, y, size }) =
        (model.snapshot().cells(), model.snapshot().cells().region());
    let mut cells = Array2::zeros((size.height, size.width));
    owned.read(x, y, cells.view_mut());
    cells
}

pub fn empty_share(cells: &Array2<u8>) -> f64 {
    cells.iter().filter(|&&cell| cell == 0).count() as f64 / cells.len() as f64
}

/// The share of pairs of occupied cells, `gap` apart in a row, that differ in species.
pub fn unlike(cells: &Array2<u8>, gap: usize) -> f64 {
    let (mut occupied, mut differing) = (0u32, 0u32);
    for row in cells.rows() {
        for (&a, &b) in row.iter().zip(row.iter().skip(gap)) {
            occupied += u32::from(a != 0 && b != 0);
            differing += u32::from(a != 0 && b != 0 && a != b);
        }
    }
    f64::from(differing) / f64::from(occupied)
}

/// The result for each of the first seeds, worked out on all cores.
pub fn in_parallel<T: Send>(seeds: u64, work: impl Fn(u64) -> T + Sync) -> Vec<T> {
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    std::thread::scope(|scope| {
        let share = |n: u64| seeds * n / threads..seeds * (n + 1) / threads;
        let spawn = |n| {
            scope.spawn({
                let (share, work) = (share(n), &work);
                move || share.map(work).collect::<Vec<T>>()
            })
        };
        let threads: Vec<_> = (0..threads).map(spawn).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

/// A chi-squared test at about four standard deviations. A weight of 0 forbids its outcome.
#[track_caller]
pub fn assert_frequencies(seen: &[u64], weights: &[f64]) {
    let scale = seen.iter().sum::<u64>() as f64 / weights.iter().sum::<f64>();
    let deviation = |(&seen, &weight): (&u64, &f64)| match (seen, weight * scale) {
        (0, 0.0) => 0.0,
        (_, expected) => (seen as f64 - expected).powi(2) / expected,
    };
    let chi_squared: f64 = seen.iter().zip(weights).map(deviation).sum();
    let freedom = (weights.iter().filter(|&&weight| weight > 0.0).count() as f64 - 1.0).max(1.0);
    // Wilson and Hilferty's approximation of the quantile.
    let spread = 2.0 / (9.0 * freedom);
    let limit = freedom * (1.0 - spread + 4.0 * spread.sqrt()).powi(3);
    assert!(chi_squared <= limit, "{seen:?} is not like {weights:?}: {chi_squared} > {limit}");
}

/// A mean and its standard error.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub mean: f64,
    pub error: f64,
}

impl Sample {
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let variance =
            values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
        Self { mean, error: (variance / count).sqrt() }
    }

    /// Allows the `tolerance` plus three times the combined standard error.
    #[track_caller]
    pub fn assert_near(self, what: &str, expected: f64, error: f64, tolerance: f64) {
        let report = format!("{what}: {:.4} ± {:.4}, expected {expected}", self.mean, self.error);
        println!("{report}");
        assert!(
            (self.mean - expected).abs() <= tolerance + 3.0 * self.error.hypot(error),
            "{report}"
        );
    }
}

/// Runs the calling test again under `mpirun`, and returns how that job went. In the job's own
/// processes, it runs `work` instead and returns nothing.
pub fn launch_this_test(ranks: usize, work: impl FnOnce(&Team)) -> Option<Output> {
    const INSIDE: &str = "RPS_TEST_RANK";
    if env::var_os(INSIDE).is_some() {
        launch::with_world(work);
        return None;
    }
    let job = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/launch.sh"))
        .arg(ranks.to_string())
        .arg(env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(INSIDE, "1")
        .output();
    Some(job.unwrap())
}

/// Runs `work` on every rank of a real MPI job of each size.
pub fn assert_passes_on_ranks(sizes: &[usize], work: impl Fn(&Team)) {
    for &ranks in sizes {
        let Some(job) = launch_this_test(ranks, &work) else { return };
        let passes = String::from_utf8_lossy(&job.stdout).matches("1 passed").count();
        let errors = String::from_utf8_lossy(&job.stderr);
        assert!(job.status.success() && passes == ranks, "on {ranks} ranks: {errors}");
    }
}
