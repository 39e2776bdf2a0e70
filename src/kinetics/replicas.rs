//! What a sweep needs from runs that are played together.

use std::ops::Range;

use ndarray::ArrayView2;

use crate::world::PlaneWords;

/// So many runs, with seeds from a multiple of it on, share a clock.
pub const GROUP: u64 = 64;

/// So many of them are played at a time where a whole group does not fit in memory.
pub const PART_OF_GROUP: u64 = 8;

/// Runs of one group on one rank, numbered from 0. A set of them is a bit for each.
pub trait Ensemble {
    /// As [`Model::advance_unless`](crate::world::Model::advance_unless), for each run.
    fn advance_unless(&mut self, step: u64, must_stop: &mut dyn FnMut() -> bool) -> bool;

    /// For each state, from the empty one on: the runs that have a site in it, and those that have two.
    fn census(&self) -> [[u64; 2]; 16];

    /// Each run's, by species.
    fn counts(&self) -> Vec<Vec<u64>>;

    /// Copies the words of sites from the `first` on, row by row, to these `places` of the `planes`.
    fn read_planes(&self, first: usize, planes: &mut PlaneWords, places: Range<usize>);

    /// Fills `cells` with those of one run, from the `first` site on.
    fn read_run(&self, run: usize, first: usize, cells: &mut [u8]);

    /// Says that only these `runs` are still of use.
    fn keep(&mut self, runs: u64);

    /// Overwrites cells of one run, from column `x` and row `y` on.
    fn place(&mut self, run: usize, x: usize, y: usize, cells: ArrayView2<u8>);

    /// The same for the classes of habitat, from 1, which all runs share.
    fn place_habitat(&mut self, x: usize, y: usize, classes: ArrayView2<u8>);

    /// The cells of all runs, to save or to restore.
    fn state(&mut self) -> &mut [u8];
}
