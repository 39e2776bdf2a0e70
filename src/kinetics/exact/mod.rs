//! The exact schedule: uniformisation by blocks, with the events near their borders deferred.
//!
//! Every site has a Poisson clock whose rate R bounds the total rate of its events. At each tick
//! the site picks a neighbour, and an event happens with the chance rate / R. In plain form
//! (`reference.rs`), the ticks of all sites are sorted by time and applied. But ticks that share no
//! cell commute, so the kernel gets the same cells in an order that suits the cache and the ranks:
//!
//! ```text
//! cut the lattice into blocks, and time into slices                     blocks.rs, model.rs
//! for each slice:                                                       tile.rs
//!     for each block that is not asleep:                                sleep.rs
//!         draw its ticks, in order of time                              ticks.rs
//!         mark its rim, which the ticks of other blocks can touch
//!         for each tick:                                                block_kernel.rs
//!             if it touches no mark, apply it                           outcomes.rs
//!             else defer it, and mark its two cells
//!     join the blocks two by two, up to the tile, and in each union:    deferred.rs
//!         mark the rim, and treat the deferred ticks in the same way
//!     do that once more for the tile with its halo                      halo.rs, tile/last_pass.rs
//! ```
//!
//! A large tile does its outer blocks first, and the others while its messages travel (`tile/overlap.rs`).
//! The blocks and the slices depend on the settings alone, and so do the bits. A graph or a well-mixed world
//! is one block, which has no rim (`numbered.rs`). Ticks whose rates read more than two cells
//! mark more (`neighbourhood.rs`), unless the world is one block (`lone_block.rs`).
//!
//! Layout (`window.rs`): one byte for each cell, row by row and layer by layer.

mod block_kernel;
mod blocks;
mod classes;
mod deferred;
mod halo;
mod lone_block;
mod model;
mod neighbourhood;
mod numbered;
mod outcomes;
mod packed;
mod reference;
mod saved;
mod sleep;
mod ticks;
mod tile;
mod usefulness;
mod window;

#[cfg(test)]
mod tests;

pub(super) use self::blocks::Blocks;
pub(super) use self::classes::Classes;
pub use self::halo::Halo;
use self::model::ExactModel;
pub(super) use self::neighbourhood::Stencil;
pub use self::window::{Frame, WALL, Window, cell_of, flipped};
use super::solver::{Solver, System, check_girth};
use crate::error::Result;
use crate::geometry::Geometry;
use crate::parallel::Comm;

use crate::world::Model;

/// The depth of the halo in cells, for pair rules. Rates that read r cells further get 1 + r times
/// as much. In one slice, a chain of ticks crosses it with a chance under 1e-13 for each cell of the
/// edge. It affects no result.
const HALO_DEPTH: usize = 16;

/// [`Solver::ranks_used`] for a `solver` whose tiles are made of [`Blocks`].
pub(super) fn ranks_used(solver: &dyn Solver, system: &System, ranks: usize) -> usize {
    let ranks = if solver.why_one_rank(system).is_some() { 1 } else { ranks };
    Blocks::of(system).decomposition(ranks).tiles()
}

pub struct ExactSolver;

impl Solver for ExactSolver {
    /// The cells that one event involves must differ: two for a pair, and three across for a turn
    /// of the war game.
    fn check_geometry(&self, geometry: Geometry, period: usize) -> Result<()> {
        check_girth(geometry, period.min(3))
    }

    fn ranks_used(&self, system: &System, ranks: usize) -> usize {
        ranks_used(self, system, ranks)
    }

    fn why_one_rank(&self, system: &System) -> Option<&'static str> {
        let needs_tally =
            system.process.neighbourhood_rules().is_some_and(|rules| rules.needs_tally);
        system.why_indivisible().or(needs_tally.then_some("a share must be current at every event"))
    }

    fn memory(&self, system: &System, rank: usize, ranks: usize) -> u64 {
        ExactModel::bytes(system, HALO_DEPTH, rank, ranks)
    }

    fn empty(&self, system: &System, seed: u64, comm: &Comm) -> Box<dyn Model> {
        Box::new(ExactModel::new(system, HALO_DEPTH, seed, comm))
    }
}
