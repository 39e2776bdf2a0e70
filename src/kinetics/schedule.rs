//! The names of the schedules, and the one place that maps each name to its implementation.

use super::ensemble::EnsembleSolver;
use super::exact::ExactSolver;
use super::solver::Solver;
use super::splitting::SplittingSolver;
use crate::geometry::Neighbours;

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

    /// Whether a sweep simulates its runs in groups that share their order of sites.
    pub(crate) fn simulates_groups(self) -> bool {
        self.solver().simulates_groups()
    }
}
