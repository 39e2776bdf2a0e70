//! A lattice model's schedules, and what each demands of the lattice.

use crate::error::{Result, refuse};
use crate::geometry::{Boundary, Lattice, Size};
use crate::lattice::{Decomposition, GhostCost};
use crate::simd::Kernel;
use crate::text;

/// The order in which the cells of a lattice are updated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Schedule {
    /// Cells that cannot affect each other play at once: fast, on any number of ranks.
    Parallel,
    /// Random sequential updating, one cell at a time: slow, on one rank.
    Exact,
    /// Random sequential updating too, for the ecology and rules. A sweep plays 64 runs at once, whose
    /// seeds differ in the lowest six bits. Those share their order of sites, and so are correlated.
    Ensemble,
}

impl Schedule {
    /// Whether it approximates the process with a time step, which `accuracy` shortens.
    pub(crate) fn has_time_step(self) -> bool {
        self == Self::Parallel
    }

    /// Whether a sweep simulates its runs in groups that share their order of sites.
    pub(crate) fn simulates_groups(self) -> bool {
        self == Self::Ensemble
    }

    /// The exact schedule has no vector kernels.
    pub(crate) fn kernel(self, wanted: Kernel) -> Kernel {
        if self == Self::Exact { Kernel::Reference } else { wanted }
    }
}

impl Lattice {
    /// `noun` is what an occupied cell is called.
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

    /// The parallel schedule's sublattices repeat after `period` cells.
    pub fn check_torus(self, schedule: Schedule, period: usize) -> Result<()> {
        let size = self.size;
        // On a thinner torus, two directions would lead to the same neighbour.
        let fits_exact = size.width.min(size.height) >= 3;
        let nearest =
            |round: &dyn Fn(usize) -> usize| Size::new(round(size.width), round(size.height));
        match schedule {
            _ if self.boundary == Boundary::Walls => Ok(()),
            Schedule::Exact | Schedule::Ensemble if !fits_exact => refuse!(
                "a torus needs at least 3 cells a side, which {size} has not; use `size` {} or \
                 `boundary` walls",
                nearest(&|side| side.max(3))
            ),
            Schedule::Exact | Schedule::Ensemble => Ok(()),
            Schedule::Parallel => {
                let below = nearest(&|side| (side - side % period).max(period));
                let above = nearest(&|side| side.next_multiple_of(period));
                if above == size {
                    return Ok(());
                }
                refuse!(
                    "the parallel schedule needs a torus whose sides are {}, which {size} is not; \
                     use `size` {}, or `boundary` walls, or `schedule` exact on one rank{}",
                    if period == 2 { "even".to_owned() } else { format!("multiples of {period}") },
                    if below == above { below.to_string() } else { format!("{below} or {above}") },
                    if fits_exact { "" } else { " with sides of at least 3" }
                )
            }
        }
    }

    /// The same where each row is a world of its own.
    pub fn check_rings(self, schedule: Schedule) -> Result<()> {
        let Size { width, height } = self.size;
        match schedule {
            _ if self.boundary == Boundary::Walls => Ok(()),
            Schedule::Exact | Schedule::Ensemble if width < 3 => {
                refuse!("a ring needs at least 3 cells; use `size` 3x{height} or `boundary` walls")
            }
            Schedule::Parallel if width % 2 == 1 => refuse!(
                "the parallel schedule needs a ring of even length, which {width} is not; use `size` \
                 {}x{height}, or `boundary` walls, or `schedule` exact on one rank",
                width + 1
            ),
            _ => Ok(()),
        }
    }

    /// How many of `ranks` ranks would own a part of it.
    pub fn ranks_used(self, schedule: Schedule, ranks: usize, cost: GhostCost) -> Result<usize> {
        if schedule == Schedule::Ensemble && ranks > 1 {
            refuse!(
                "one run of `schedule` ensemble takes one rank, not {ranks}; start it without a \
                 launcher, or spread many runs over the ranks with sweep"
            );
        }
        if schedule == Schedule::Exact && ranks > 1 {
            refuse!(
                "`schedule` exact plays one cell at a time, so it runs on one rank, not {ranks}; \
                 start it without a launcher, or use `schedule` parallel"
            );
        }
        Ok(Decomposition::new(self, ranks, cost).tiles())
    }
}
