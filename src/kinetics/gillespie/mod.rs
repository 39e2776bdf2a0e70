//! The Gillespie schedule: the direct method, with each site's total rate in a sum tree.
//!
//! ```text
//! until the generation is over:                                         model.rs
//!     wait an exponential time, whose rate is the total of all sites
//!     pick a site in proportion to its rate                             sum_tree.rs
//!     pick one of its events in proportion to its rate, and apply it    channels.rs
//!     work out the rates that read the changed cells again              cells.rs
//! ```
//!
//! A site's rate is a function of the cells, and a node of the tree is the sum of its children. No
//! sum is ever corrected by a difference, so a tree that is built afresh has the same bits as one
//! that has been kept. Waiting has no memory, so each generation has a random stream of its own.
//!
//! A rate that depends on the whole world would change at every site with every event. Those are
//! the rates that read a share, and those of pairs in a well-mixed world. The tree holds a bound on
//! such a rate, and an event that is picked happens with the chance rate / bound.

mod cells;
mod channels;
mod model;
mod sum_tree;

use self::model::GillespieModel;
use super::process::Process;
use super::solver::{Solver, System, check_girth};
use crate::error::{Result, refuse};
use crate::geometry::Geometry;
use crate::parallel::Comm;
use crate::world::Model;

pub struct GillespieSolver;

impl Solver for GillespieSolver {
    fn makes_attempts(&self) -> bool {
        false
    }

    fn check_process(&self, process: &Process) -> Result<()> {
        if process.is_synchronous() {
            refuse!(
                "`update` synchronous has no order of events, and is exact on any ranks; leave out `schedule`"
            );
        }
        if process.reactions.depends_on_time() {
            refuse!(
                "`schedule` gillespie needs rates that do not depend on t; use `schedule` exact"
            );
        }
        Ok(())
    }

    fn check_geometry(&self, geometry: Geometry, period: usize) -> Result<()> {
        if geometry.cells() > u32::MAX as usize {
            refuse!(
                "`schedule` gillespie has a limit of 2^32 - 1 cells; lower `size`, or use `schedule` exact"
            );
        }
        check_girth(geometry, period)
    }

    fn why_one_rank(&self, _: &System) -> Option<&'static str> {
        Some("the Gillespie schedule picks each event from the whole world")
    }

    fn memory(&self, system: &System, _: usize, _: usize) -> u64 {
        GillespieModel::bytes(system)
    }

    fn empty(&self, system: &System, seed: u64, _: &Comm) -> Box<dyn Model> {
        Box::new(GillespieModel::new(system, seed))
    }
}
