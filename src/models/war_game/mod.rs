//! The war game: gestures move into empty cells and challenge their neighbours.
//!
//! [`rule`] is one gesture's turn. In a round every gesture has one turn, and the [`Method`]
//! decides their order. The sublattice update has a plain implementation, [`mod@reference`], and a
//! fast one with the same bits, [`multispin`].

mod draws;
mod exact;
mod multispin;
mod plan;
mod reference;
mod rule;
mod tiled;

#[cfg(test)]
mod tests;

use self::exact::ExactGrid;
use self::tiled::TiledGrid;
use crate::error::{Result, refuse};
use crate::geometry::{Geometry, Lattice, Neighbours, Size};
use crate::kinetics::{Schedule, Transitions};
use crate::lattice::{PERIOD, chunk_size, start};
use crate::models::{Description, Kind, Scenario};
use crate::parallel::Comm;
use crate::simd::Kernel;
use crate::world::{Model, Pattern, Start, World, species};

/// The method that plays a round.
#[derive(Debug, Clone, Copy)]
enum Method {
    /// Every gesture in turn, in a shuffled order: see [`exact`].
    Sequential,
    /// A shuffle of the cells of a table that is one block: see [`exact`].
    OneBlock,
    /// Sublattice updates on tiles, with a round cut into `parts`: see [`plan`] and [`tiled`].
    Sublattices { parts: u64 },
}

impl Method {
    /// This is the only place where the war game tells schedules apart.
    fn new(schedule: Schedule, size: Size, accuracy: u64) -> Result<Self> {
        Ok(match schedule {
            Schedule::Exact => Self::Sequential,
            Schedule::Parallel if size.longer_side() <= PERIOD => Self::OneBlock,
            Schedule::Parallel => Self::Sublattices { parts: accuracy },
            Schedule::Ensemble => refuse!(
                "`schedule` ensemble is for the ecology and for rules; use parallel or exact"
            ),
        })
    }
}

/// The checked parameters of a war game.
#[derive(Debug, Clone, Copy)]
pub struct WarGame {
    lattice: Lattice,
    /// The numbers of rock, paper and scissors at the start.
    counts: [u64; 3],
    schedule: Schedule,
    method: Method,
    kernel: Kernel,
    pattern: Pattern,
}

impl WarGame {
    /// Refuses counts that do not fit on the table, and a schedule that cannot play it.
    pub fn new(
        lattice: Lattice,
        counts: [u64; 3],
        pattern: Pattern,
        schedule: Schedule,
        accuracy: u64,
        kernel: Kernel,
    ) -> Result<Self> {
        let method = Method::new(schedule, lattice.size, accuracy)?;
        lattice.check_counts(&counts, "gesture")?;
        let solver = schedule.solver();
        solver.check_geometry(Geometry { lattice, neighbours: Neighbours::Eight }, PERIOD)?;
        Ok(Self { lattice, counts, schedule, method, kernel: solver.kernel(kernel), pattern })
    }

    fn gestures(&self) -> u64 {
        self.counts.iter().sum()
    }
}

impl Scenario for WarGame {
    fn geometry(&self) -> Option<Geometry> {
        Some(Geometry { lattice: self.lattice, neighbours: Neighbours::Eight })
    }

    fn transitions(&self) -> Transitions {
        Transitions::of_gestures(self.lattice.size.cells() as u64, true)
    }

    fn start_pattern(&self) -> Start {
        self.pattern.of_gestures()
    }

    fn describe(&self) -> Description {
        let size = self.lattice.size;
        Description {
            name: Kind::Grid.name(),
            species: species::rock_paper_scissors(),
            world: World::Lattice { size, chunk: chunk_size(size) },
            step_noun: Kind::Grid.step_noun(),
            work_noun: "turn",
            work_per_step: self.gestures() as f64,
            kernel: self.kernel,
            memory_settings: "`size`",
            remark: None,
            stalemate: (size.shorter_side() >= 40 && self.gestures() >= 1000).then_some(
                "from about 40x40 up, the species chase each other for longer than anyone waits",
            ),
        }
    }

    fn ranks_used(&self, ranks: usize) -> Result<usize> {
        self.schedule.solver().check_ranks(ranks)?;
        Ok(tiled::decomposition(self.lattice, ranks).tiles())
    }

    fn memory(&self, rank: usize, ranks: usize) -> u64 {
        match self.method {
            Method::Sublattices { .. } => TiledGrid::bytes(self.lattice, rank, ranks),
            _ => ExactGrid::bytes(self.lattice.size, self.gestures()),
        }
    }

    fn empty(&self, seed: u64, comm: &Comm) -> Box<dyn Model> {
        let Self { lattice, kernel, .. } = *self;
        match self.method {
            Method::Sequential => Box::new(ExactGrid::new(lattice, seed, false)),
            Method::OneBlock => Box::new(ExactGrid::new(lattice, seed, true)),
            Method::Sublattices { parts } => {
                Box::new(TiledGrid::new(lattice, parts, kernel, seed, comm))
            }
        }
    }

    fn start(&self, seed: u64, comm: &Comm) -> Box<dyn Model> {
        let mut model = self.empty(seed, comm);
        start::fill(&mut *model, seed, self.lattice.size, &self.counts, self.start_pattern());
        model
    }
}
