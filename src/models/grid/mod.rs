//! The war game: gestures move into empty cells and challenge their neighbours.

mod exact;
mod plan;
mod rule;
mod sliced;
mod tiled;
mod twin;

#[cfg(test)]
mod tests;

use self::exact::ExactGame;
use self::tiled::TiledGame;
use super::{Description, Kernel, Scenario, Schedule};
use crate::error::Result;
use crate::geometry::Boundary;
use crate::lattice::{Decomposition, Lattice, PERIOD, chunk_size, start};
use crate::model::Model;
use crate::parallel::Team;
use crate::pattern::Pattern;
use crate::snapshot::World;
use crate::species;

#[derive(Debug, Clone, Copy)]
pub struct Grid {
    lattice: Lattice,
    counts: [u64; 3],
    schedule: Schedule,
    kernel: Kernel,
    pattern: Pattern,
}

impl Grid {
    pub fn new(
        lattice: Lattice,
        counts: [u64; 3],
        schedule: Schedule,
        kernel: Kernel,
    ) -> Result<Self> {
        lattice.check_counts(&counts, "gesture")?;
        lattice.check_torus(schedule, PERIOD)?;
        let kernel = if schedule == Schedule::Exact { Kernel::Reference } else { kernel };
        Ok(Self { lattice, counts, schedule, kernel, pattern: Pattern::Random })
    }

    pub fn with_pattern(self, pattern: Pattern) -> Self {
        Self { pattern, ..self }
    }

    fn gestures(&self) -> u64 {
        self.counts.iter().sum()
    }
}

impl Scenario for Grid {
    fn describe(&self) -> Description {
        let size = self.lattice.size;
        Description {
            name: "grid",
            species: species::rock_paper_scissors(),
            world: World::Lattice { size, chunk: chunk_size(size) },
            step_noun: super::step_noun("grid"),
            work_noun: "turn",
            work_per_step: self.gestures() as f64,
            kernel: self.kernel,
            memory_flags: "--size",
            remark: None,
            stalemate: (size.width.min(size.height) >= 40 && self.gestures() >= 1000).then_some(
                "from about 40x40 up, the species chase each other for longer than anyone waits",
            ),
        }
    }

    fn config(&self) -> toml::Table {
        #[derive(serde::Serialize)]
        struct Config {
            size: String,
            counts: [u64; 3],
            boundary: Boundary,
            schedule: Schedule,
            start: Option<Pattern>,
        }
        let Self { lattice: Lattice { size, boundary }, counts, schedule, .. } = *self;
        let (size, start) = (size.to_string(), self.pattern.stored());
        toml::Table::try_from(Config { size, counts, boundary, schedule, start })
            .expect("validated settings fit TOML")
    }

    fn ranks_used(&self, ranks: usize) -> Result<usize> {
        self.lattice.ranks_used(self.schedule, ranks)
    }

    fn memory(&self, rank: usize, ranks: usize) -> u64 {
        match self.schedule {
            Schedule::Exact => ExactGame::bytes(self.lattice.size, self.gestures()),
            Schedule::Parallel => TiledGame::bytes(&Decomposition::new(self.lattice, ranks), rank),
        }
    }

    fn empty<'team>(&self, seed: u64, team: &'team Team) -> Box<dyn Model + 'team> {
        match self.schedule {
            Schedule::Exact => Box::new(ExactGame::new(self.lattice, seed)),
            Schedule::Parallel => Box::new(TiledGame::new(self.lattice, seed, self.kernel, team)),
        }
    }

    fn start<'team>(&self, seed: u64, team: &'team Team) -> Result<Box<dyn Model + 'team>> {
        let mut game = self.empty(seed, team);
        start::fill(&mut *game, seed, self.lattice.size, &self.counts, self.pattern.of_gestures());
        Ok(game)
    }
}
