//! The interface of runs that are simulated together, one in each bit of a word.

use std::ops::Range;

use crate::error::Error;
use crate::geometry::Region;
use crate::world::PlaneWords;

/// The number of runs that share a clock, which is a sequence of sites and neighbours. Their seeds
/// are consecutive, and begin at a multiple of this number.
pub const GROUP: u64 = 64;

/// The number of runs that are simulated at a time where a whole group does not fit in memory.
pub const PART_OF_GROUP: u64 = 8;

/// The runs of a group, or of a part of one, on one rank. They are numbered from 0, and a set of
/// runs is a word with a bit for each.
pub trait Ensemble {
    /// Advances every run, like [`Model::advance_unless`](crate::world::Model::advance_unless).
    fn advance_unless(&mut self, step: u64, must_stop: &mut dyn FnMut() -> bool) -> bool;

    /// Like [`Model::fault`](crate::world::Model::fault), for any run that is still needed.
    fn fault(&self) -> Option<&Error>;

    /// For each state, starting with the empty one: the set of runs that have at least one site in
    /// that state, and the set of runs that have at least two.
    fn census(&self) -> [[u64; 2]; 16];

    /// For each run, the number of individuals of each species.
    fn counts(&self) -> Vec<Vec<u64>>;

    /// Copies the words of consecutive sites, starting at site `first`, to these `places` of the
    /// `planes`.
    fn read_planes(&self, first: usize, planes: &mut PlaneWords, places: Range<usize>);

    /// Fills `cells` with the states of one run, starting at site `first`.
    fn read_run(&self, run: usize, first: usize, cells: &mut [u8]);

    /// Declares that only this set of `runs` is still needed. The cells of the other runs may go
    /// wrong.
    fn keep(&mut self, runs: u64);

    /// Overwrites the `states` of a `region` in one run.
    fn place(&mut self, run: usize, region: Region, states: &[u8]);

    /// Like [`Model::place_habitat`](crate::world::Model::place_habitat). All runs share the classes.
    fn place_habitat(&mut self, region: Region, classes: &[u8]);

    /// For each cell, its class from 0, or [`NO_DATA`](crate::world::NO_DATA). It is empty if all
    /// cells are alike.
    fn habitat(&self) -> &[u8];

    /// The raw bytes of the cells of all runs, to save or to restore.
    fn state(&mut self) -> &mut [u8];
}
