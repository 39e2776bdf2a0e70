//! Helpers for the unit tests.

mod ranks;
mod rules;
mod statistics;

use ndarray::Array2;
use proptest::test_runner::{Config, RngSeed};

#[cfg(feature = "mpi")]
pub use self::ranks::{assert_passes_on_mpi, launch_this_test};
pub use self::ranks::{assert_passes_on_ranks, assert_passes_on_threads};
pub use self::rules::{process_of_rules, random_rules};
pub use self::statistics::{Sample, assert_frequencies};
use crate::geometry::{Region, Size};
use crate::lattice::GhostCost;
use crate::random::{Purpose, Stream};
use crate::settings::{RunSettings, StopRule};
use crate::world::Model;

pub const GHOST_COST: GhostCost = GhostCost { columns: 256, wrapped_columns: 256, rows: 8 };

/// The configuration of a property test that tries the same `cases` every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The settings of a run with seed 0 that has no measures, and no snapshots between its ends.
pub fn settings(steps: u64, stop: StopRule) -> RunSettings {
    RunSettings::unrecorded(steps, stop, 0)
}

/// Cells that hold the value `n` in proportion to `weights[n]`. Layers follow each other, as
/// in [`Size::view`].
pub fn random_cells(size: Size, seed: u64, weights: &[usize]) -> Array2<u8> {
    let urn: Vec<u8> = (0..).zip(weights).flat_map(|(cell, &n)| vec![cell; n]).collect();
    let mut draws = Stream::new(seed, Purpose::StartBlock, 0).draws();
    Array2::from_shape_simple_fn((size.depth * size.height, size.width), || {
        urn[draws.below(urn.len())]
    })
}

/// The part of a lattice that this rank owns.
pub fn cells_of(model: &dyn Model) -> Array2<u8> {
    let owned = model.snapshot().cells();
    owned.region().size.view(&owned.states()).to_owned()
}

/// The cells of a `region` in a `whole` lattice of this `size`.
pub fn part_of(whole: &Array2<u8>, size: Size, region: Region) -> Array2<u8> {
    region.size.view(&region.cut_from(Region::whole(size), states_of(whole))).to_owned()
}

pub fn states_of(cells: &Array2<u8>) -> &[u8] {
    cells.as_slice().unwrap()
}
