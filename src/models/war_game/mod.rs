//! The war game: gestures move into empty cells and challenge their neighbours.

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
use crate::geometry::{Geometry, Lattice};
use crate::kinetics::{Schedule, Transitions};
use crate::lattice::{PERIOD, chunk_size, start};
use crate::models::{Description, Kind, Scenario};
use crate::parallel::Comm;
use crate::simd::Kernel;
use crate::world::{Model, Pattern, Start, World, species};

#[derive(Debug, Clone, Copy)]
pub struct Grid {
    pub lattice: Lattice,
    pub counts: [u64; 3],
    pub schedule: Schedule,
    /// The parts of a round under the parallel schedule.
    pub accuracy: u64,
    pub stream_version: u64,
    pub kernel: Kernel,
    pub pattern: Pattern,
}

impl Grid {
    pub fn checked(self) -> Result<Self> {
        if self.schedule == Schedule::Ensemble {
            refuse!("`schedule` ensemble is for the ecology and for rules; use parallel or exact");
        }
        self.lattice.check_counts(&self.counts, "gesture")?;
        self.lattice.check_torus(self.schedule, PERIOD)?;
        if self.schedule == Schedule::Parallel && self.stream_version == 1 && self.accuracy > 1 {
            refuse!(
                "`stream-version` 1 has no `accuracy` for the grid; leave `accuracy` out, or use `stream-version` 2"
            );
        }
        Ok(Self { kernel: self.schedule.kernel(self.kernel), ..self })
    }

    /// The stream version that it is played in. On a table of one block, the order of version 1 is
    /// a plain shuffle of the cells, and so exact.
    fn version_played(&self) -> u64 {
        if self.is_one_block() { 1 } else { self.stream_version }
    }

    fn is_one_block(&self) -> bool {
        self.lattice.size.width.max(self.lattice.size.height) <= PERIOD
    }

    fn gestures(&self) -> u64 {
        self.counts.iter().sum()
    }
}

impl Scenario for Grid {
    fn geometry(&self) -> Option<Geometry> {
        Some(Geometry { lattice: self.lattice, neighbours: crate::geometry::Neighbours::Eight })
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
            stalemate: (size.width.min(size.height) >= 40 && self.gestures() >= 1000).then_some(
                "from about 40x40 up, the species chase each other for longer than anyone waits",
            ),
            flaw: (self.schedule == Schedule::Parallel && self.stream_version == 1 && !self.is_one_block()).then_some(
                "under `stream-version` 1 the means are right, but every snapshot has a false pattern \
                 of 4x4 cells; for new work use `stream-version` 2",
            ),
        }
    }

    fn ranks_used(&self, ranks: usize) -> Result<usize> {
        self.lattice.ranks_used(self.schedule, ranks, tiled::ghost_cost(self.lattice))
    }

    fn memory(&self, rank: usize, ranks: usize) -> u64 {
        match self.schedule {
            Schedule::Exact | Schedule::Ensemble => {
                ExactGrid::bytes(self.lattice.size, self.gestures())
            }
            Schedule::Parallel => TiledGrid::bytes(self.lattice, rank, ranks),
        }
    }

    fn empty(&self, seed: u64, comm: &Comm) -> Box<dyn Model> {
        match self.schedule {
            Schedule::Exact | Schedule::Ensemble => Box::new(ExactGrid::new(self.lattice, seed)),
            Schedule::Parallel => Box::new(TiledGrid::new(self, seed, comm)),
        }
    }

    fn start(&self, seed: u64, comm: &Comm) -> Box<dyn Model> {
        let mut model = self.empty(seed, comm);
        start::fill(&mut *model, seed, self.lattice.size, &self.counts, self.start_pattern());
        model
    }
}
