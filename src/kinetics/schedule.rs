//! The names of the schedules, and the one place that maps each name to its implementation.

use super::ensemble::EnsembleSolver;
use super::exact::ExactSolver;
use super::solver::Solver;
use super::splitting::SplittingSolver;
use crate::error::{Result, refuse};
use crate::geometry::{Geometry, Lattice, Neighbours};
use crate::lattice::{Decomposition, GhostCost};
use crate::simd::Kernel;
use crate::text;

/// The order in which the cells of a lattice are updated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Schedule {
    /// Cells that cannot affect each other are updated at once: fast, on any number of ranks.
    Parallel,
    /// Random sequential updating, one cell at a time: slow, on one rank.
    Exact,
    /// Random sequential updating of many runs, for the ecology and rules. A sweep simulates 64
    /// runs at once, whose seeds differ in the lowest six bits. These runs share their order of
    /// sites, and so are correlated.
    Ensemble,
}

impl Schedule {
    /// The schedule's implementation.
    pub(crate) fn solver(self) -> &'static dyn Solver {
        match self {
            Self::Parallel => &SplittingSolver,
            Self::Exact => &ExactSolver,
            Self::Ensemble => &EnsembleSolver,
        }
    }

    /// This schedule if it supports the `neighbours`, or else the exact one, which supports all.
    pub(crate) fn or_exact(self, neighbours: Neighbours) -> Self {
        if self.solver().supports(neighbours) { self } else { Self::Exact }
    }

    /// Whether it approximates the process with a time step, which `accuracy` shortens.
    pub(crate) fn has_time_step(self) -> bool {
        self.solver().has_time_step()
    }

    /// Whether a sweep simulates its runs in groups that share their order of sites.
    pub(crate) fn simulates_groups(self) -> bool {
        self.solver().groups().is_some()
    }

    /// The kernel that it uses when the user asks for the `wanted` one.
    pub(crate) fn kernel(self, wanted: Kernel) -> Kernel {
        self.solver().kernel(wanted)
    }
}

impl Lattice {
    /// Refuses `counts` that exceed the cells, or that are all 0. `noun` is what the message calls
    /// an occupied cell.
    pub fn check_counts(self, counts: &[u64], noun: &str) -> Result<()> {
        let (size, total) = (self.size, counts.iter().copied().map(u128::from).sum::<u128>());
        if total > size.cells() as u128 {
            let cells = text::counted(size.cells() as u64, "cell");
            refuse!(
                "{total} {noun}s do not fit in {cells} at `size` {size}; lower `counts` or raise `size`"
            );
        }
        if total == 0 {
            refuse!(
                "there are no {noun}s at `size` {size}; ask for at least one with `counts` or a \
                 higher `density`"
            );
        }
        Ok(())
    }

    /// Refuses a torus that the `schedule` cannot update, for a model with 8 neighbours whose
    /// sublattices repeat after `period` cells.
    pub fn check_torus(self, schedule: Schedule, period: usize) -> Result<()> {
        let geometry = Geometry { lattice: self, neighbours: Neighbours::Eight };
        schedule.solver().check_geometry(geometry, period)
    }

    /// How many of `ranks` ranks would own a part of the lattice, for a model whose ghost cells have
    /// this `cost`. It refuses more ranks than the `schedule` can run on.
    pub fn ranks_used(self, schedule: Schedule, ranks: usize, cost: GhostCost) -> Result<usize> {
        schedule.solver().check_ranks(ranks)?;
        Ok(Decomposition::new(self, ranks, cost).tiles())
    }
}
