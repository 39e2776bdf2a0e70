//! The names of the schedules, and the one place that maps each name to its implementation.

use super::ensemble::EnsembleSolver;
use super::exact::ExactSolver;
use super::gillespie::GillespieSolver;
use super::process::Process;
use super::solver::{PAIR_PERIOD, Solver, System};
use super::splitting::SplittingSolver;
use super::synchronous::SynchronousSolver;
use crate::geometry::Neighbours;

/// Below this side, a lattice is too small for the parallel schedule to be worth its error.
const SHORTEST_PARALLEL_SIDE: usize = 128;

/// The order in which the cells of a lattice are updated.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Schedule {
    /// The parallel schedule for a large war game, and for a large ecology of a kind for which its
    /// error is known to be under 2%. The exact schedule for all else.
    Auto,
    /// Cells that cannot affect each other are updated at once: the fastest, and an approximation.
    Parallel,
    /// The process itself, one event at a time.
    Exact,
    /// The exact process for many runs, for the ecology and rules. A sweep simulates 64
    /// runs at once, whose seeds differ in the lowest six bits. These runs share their order of
    /// sites, and so are correlated.
    Ensemble,
    /// The exact process without rejected attempts, for the ecology and rules. Its time follows the
    /// events, so it suits rates that differ by orders of magnitude, few active sites, and hubs.
    Gillespie,
}

impl Schedule {
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    /// The schedule's implementation. [`Schedule::Auto`] has the exact one's until it is settled.
    pub(crate) fn solver(self) -> &'static dyn Solver {
        match self {
            Self::Parallel => &SplittingSolver,
            Self::Exact | Self::Auto => &ExactSolver,
            Self::Ensemble => &EnsembleSolver,
            Self::Gillespie => &GillespieSolver,
        }
    }

    /// The implementation that simulates a `process` under this schedule, which is settled.
    pub(crate) fn solver_of(self, process: &Process) -> &'static dyn Solver {
        if self == Self::Exact && process.is_synchronous() {
            &SynchronousSolver
        } else {
            self.solver()
        }
    }

    /// The schedule that simulates a `system` when this one is asked for. Its process
    /// `is_validated` if the parallel schedule's error has been measured for its kind.
    pub(crate) fn settled(self, system: &System, is_validated: bool) -> Self {
        match self {
            Self::Auto if is_validated && Self::suits_parallel(system) => Self::Parallel,
            Self::Auto => Self::Exact,
            _ if self.solver().supports(system) => self,
            _ => Self::Exact,
        }
    }

    /// Whether the `system` is a large square lattice that the parallel schedule can simulate.
    fn suits_parallel(&System { ref process, geometry, .. }: &System) -> bool {
        matches!(geometry.neighbours, Neighbours::Four | Neighbours::Eight)
            && geometry.lattice.size.shorter_side() >= SHORTEST_PARALLEL_SIDE
            && SplittingSolver.check_geometry(geometry, PAIR_PERIOD).is_ok()
            && SplittingSolver.check_process(process).is_ok()
    }

    /// Whether this schedule is automatic, and was `settled` as the exact one for a `system` where
    /// the parallel one would be faster.
    pub(crate) fn forgoes_parallel(self, settled: Self, system: &System) -> bool {
        (self, settled) == (Self::Auto, Self::Exact) && Self::suits_parallel(system)
    }

    /// Whether it stands for a choice that is made from the other settings.
    pub(crate) fn is_automatic(self) -> bool {
        self == Self::Auto
    }

    /// Whether a sweep simulates its runs in groups that share their order of sites.
    pub(crate) fn simulates_groups(self) -> bool {
        self.solver().simulates_groups()
    }
}
