//! The ensemble schedule: multi-spin coding across replicas, with one run in each bit of a word.
//!
//! ```text
//! repeat a Poisson number of times with the mean sites * R, the highest total rate:
//!     draw a site and one of its neighbours, for the whole group       clock.rs
//!     for each run: draw an event with the chance rate / R             chances.rs
//!         if the run's two cells have the event's states, apply it     circuit.rs, kernel.rs
//! ```
//!
//! The 64 runs of a group thus share a clock: one sequence of sites and neighbours. Each run has its
//! own start and draws its own events, so taken alone it is random sequential updating. The lowest
//! six bits of a seed name the run, and the other bits name its group.
//!
//! Rates that read more than two cells have a kernel of their own, in `neighbourhood/`.
//!
//! Layout (`storage.rs`): site after site, one word for each bit plane of the state.

mod batch;
mod chances;
mod circuit;
mod clock;
mod group;
mod kernel;
mod neighbourhood;
mod reference;
mod replica;
mod site_sampler;
mod storage;

#[cfg(test)]
mod tests;

use self::group::Group;
use self::replica::Replica;
use self::site_sampler::MOST_CELLS;
use super::circuits::planes;
use super::plans::Plans;
use super::replicas::{Ensemble, GROUP, PART_OF_GROUP};
use super::solver::{Solver, System, check_girth};
use crate::error::{Result, refuse};
use crate::geometry::Geometry;
use crate::parallel::Comm;
use crate::world::Model;

pub struct EnsembleSolver;

impl Solver for EnsembleSolver {
    /// Synchronous updating has no order of sites for runs to share, and is as fast without.
    fn supports(&self, System { process, .. }: &System) -> bool {
        !process.is_synchronous()
    }

    fn check_geometry(&self, geometry: Geometry, _: usize) -> Result<()> {
        if geometry.cells() >= MOST_CELLS {
            refuse!(
                "`schedule` ensemble has a limit of 2^31 - 1 cells; lower `size`, or use `schedule` exact"
            );
        }
        check_girth(geometry, 3)
    }

    fn why_one_rank(&self, _: &System) -> Option<&'static str> {
        Some("the ensemble schedule spreads only the groups of a sweep over the ranks")
    }

    /// A single run is stored as one bit of a part of a group.
    fn memory(&self, system: &System, _: usize, _: usize) -> u64 {
        system.group_bytes(PART_OF_GROUP)
    }

    fn empty(&self, system: &System, seed: u64, _: &Comm) -> Box<dyn Model> {
        Box::new(Replica::new(system, seed))
    }

    fn simulates_groups(&self) -> bool {
        true
    }
}

impl System {
    /// The bytes that a group, or a part of a group, of this many `runs` needs.
    pub fn group_bytes(&self, runs: u64) -> u64 {
        let for_states = planes(self.process.names.len()) as u64 * runs / 8;
        // A step that may fail begins with a copy.
        let copies = 1 + u64::from(Plans::of(&self.process).is_some_and(|plans| plans.may_fail()));
        let for_habitat = u64::from(self.process.classes > 1 || self.geometry.gaps > 0);
        self.geometry.cells() as u64 * (copies * for_states + for_habitat) + self.topology.bytes()
    }

    /// Builds `runs` empty worlds with consecutive seeds. `first_seed` is a multiple of `runs`.
    pub fn empty_runs(&self, first_seed: u64, runs: u64) -> Box<dyn Ensemble> {
        match runs {
            GROUP => Box::new(Group::<u64>::new(self, first_seed)),
            _ => Box::new(Group::<u8>::new(self, first_seed)),
        }
    }
}
