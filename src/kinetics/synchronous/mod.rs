//! Synchronous updating: in each step, all sites act at once on the old state.
//!
//! ```text
//! for each step:                                                            model.rs
//!     fill the halo, as deep as the rates reach
//!     for each site: pick a neighbour, and draw an event with its rate as the chance   kernel.rs
//!     the new cells take the place of the old
//! ```
//!
//! It is another model rather than another schedule, and it is exact. It has the tiles, the windows
//! and the halo exchange of the exact schedule. A site's random word is addressed by the step and by
//! its place in the lattice.

mod kernel;
mod model;

use self::model::SynchronousModel;

use super::solver::{Solver, System, check_girth};
use crate::error::Result;
use crate::geometry::Geometry;
use crate::parallel::Comm;

use crate::world::Model;

pub struct SynchronousSolver;

impl Solver for SynchronousSolver {
    fn check_geometry(&self, geometry: Geometry, period: usize) -> Result<()> {
        check_girth(geometry, period)
    }

    fn ranks_used(&self, system: &System, ranks: usize) -> usize {
        super::exact::ranks_used(self, system, ranks)
    }

    fn why_one_rank(&self, system: &System) -> Option<&'static str> {
        system.why_indivisible()
    }

    fn remark(&self, _: &System) -> Option<&'static str> {
        Some("; all sites act at once")
    }

    fn memory(&self, system: &System, rank: usize, ranks: usize) -> u64 {
        SynchronousModel::bytes(system, rank, ranks)
    }

    fn empty(&self, system: &System, seed: u64, comm: &Comm) -> Box<dyn Model> {
        Box::new(SynchronousModel::new(system, seed, comm))
    }
}
