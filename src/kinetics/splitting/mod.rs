//! The parallel schedule: Strang operator splitting over classes of bonds.
//!
//! The generator of the process is a sum over bonds, Q = Q_1 + ... + Q_z, where the bonds of one
//! class Q_k share no site. So exp(Q_k t) acts on each pair of the class independently, and the
//! schedule approximates exp(Q) by a product of such factors:
//!
//! ```text
//! for each pass of the generation, in a fixed order:     order.rs, pass_builder.rs
//!     for each pair of the pass's class of bonds:        multispin/, or reference.rs
//!         swap the two cells with the pass's chance      exchange.rs
//!         draw the pair's state from exp(Q_pair t)       bond.rs, outcomes.rs, react.rs
//! ```
//!
//! Swapping two sites of one habitat class commutes with their reactions, so a pair draws the swap
//! and the reaction independently. The order of the passes is not random, so all noise is local.
//! Where rates depend on time, "generation" in this folder stands for each of its epochs.
//! `scheme.rs` joins the order to the pairs' laws, and `tiled.rs` runs it on one rank's tile.

mod bond;
mod draws;
mod exchange;
mod multispin;
mod order;
mod outcomes;
mod pass;
mod pass_builder;
mod probability;
mod react;
mod reference;
mod scheme;
mod stale_halo;
mod tiled;

#[cfg(test)]
mod tests;

use self::order::ReactionLoad;
use self::tiled::TiledModel;
use super::process::Process;
use super::solver::{Solver, System};
use crate::error::{Result, refuse};
use crate::geometry::{Boundary, Geometry, Neighbours, Size};
use crate::parallel::Comm;
use crate::world::Model;

/// Above this many habitat classes times pairs of states, rebuilding the propagators in every
/// generation is slow enough to mention. Each pair of classes has a matrix over the pairs of states.
const LARGE_TABLES: usize = 400;

pub struct SplittingSolver;

impl Solver for SplittingSolver {
    fn has_time_step(&self) -> bool {
        true
    }

    /// A well-mixed world has no classes of bonds.
    fn supports(&self, system: &System) -> bool {
        system.geometry.neighbours != Neighbours::All
    }

    /// A pass changes each pair by itself, so a rate can depend on no other cell.
    fn check_process(&self, process: &Process) -> Result<()> {
        let Some(rules) = process.neighbourhood_rules() else { return Ok(()) };
        match rules.first_term() {
            _ if rules.is_synchronous() => refuse!(
                "`update` synchronous has no order of events, and is exact on any ranks; leave out \
                 `schedule`"
            ),
            Some((rule, term)) => refuse!(
                "{rule}: the parallel schedule cannot simulate a rate with {term}(...); leave out \
                 `schedule`, since the exact one runs on any ranks too"
            ),
            None => refuse!(
                "the parallel schedule cannot simulate a rate with n(*); write the number of neighbours"
            ),
        }
    }

    /// The pattern of pairs must close around a torus or a ring.
    fn check_geometry(&self, geometry: Geometry, period: usize) -> Result<()> {
        let size @ Size { width, height, .. } = geometry.lattice.size;
        let other_world = match geometry.graph {
            Some(_) => Some("a graph"),
            None if size.is_cubic() => Some("a cubic lattice"),
            None if geometry.is_triangular() => Some("a triangular lattice"),
            None if geometry.radius > 1 => Some("a `radius` above 1"),
            None => (geometry.gaps > 0).then_some("cells with no data"),
        };
        if let Some(world) = other_world {
            refuse!(
                "the parallel schedule is for whole square lattices, and not for {world}; leave out `schedule`"
            );
        }
        let rounded = |round: &dyn Fn(usize) -> usize| Size::new(round(width), round(height));
        let below = rounded(&|side| (side - side % period).max(period));
        let above = rounded(&|side| side.next_multiple_of(period));
        match geometry.has_columns() {
            _ if geometry.lattice.boundary == Boundary::Walls => Ok(()),
            false if width % 2 == 1 => refuse!(
                "the parallel schedule needs a ring of even length, which {width} is not; use `size` \
                 {}x{height}, or `boundary` walls, or `schedule` exact",
                width + 1
            ),
            true if above != size => refuse!(
                "the parallel schedule needs a torus whose sides are {}, which {size} is not; \
                 use `size` {}, or `boundary` walls, or `schedule` exact{}",
                if period == 2 { "even".to_owned() } else { format!("multiples of {period}") },
                if below == above { below.to_string() } else { format!("{below} or {above}") },
                if width.min(height) >= period.min(3) { "" } else { " with longer sides" }
            ),
            _ => Ok(()),
        }
    }

    fn ranks_used(&self, system: &System, ranks: usize) -> usize {
        tiled::decomposition(system.geometry, ranks).tiles()
    }

    fn remark(&self, System { process, .. }: &System) -> Option<&'static str> {
        let is_large = process.classes * (process.names.len() + 1).pow(2) > LARGE_TABLES;
        (is_large && process.reactions.depends_on_time()).then_some(
            "\nnote: with this many species and classes, rates that change in time are slow on a \
             small lattice, unless `schedule` is exact",
        )
    }

    fn unchanged_since(&self, System { process, geometry, accuracy, .. }: &System) -> u32 {
        let neighbours = geometry.neighbours.count().expect("the solver supports no other");
        let load = ReactionLoad::of(&process.reactions.tables(), neighbours);
        let is_same = order::is_as_in_version_2(load, process.exchange, neighbours, *accuracy);
        if is_same && !process.reactions.depends_on_time() { 2 } else { 3 }
    }

    fn memory(&self, system: &System, rank: usize, ranks: usize) -> u64 {
        tiled::bytes(system, rank, ranks)
    }

    fn empty(&self, system: &System, seed: u64, comm: &Comm) -> Box<dyn Model> {
        Box::new(TiledModel::new(system, seed, comm))
    }
}
