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
use crate::error::{Result, refuse};
use crate::geometry::{Boundary, Size};
use crate::lattice::{Decomposition, Lattice, PERIOD, chunk_size, start};
use crate::model::Model;
use crate::parallel::Team;
use crate::snapshot::World;
use crate::{species, text};

#[derive(Debug, Clone, Copy)]
pub struct Grid {
    lattice: Lattice,
    counts: [u64; 3],
    schedule: Schedule,
    kernel: Kernel,
}

impl Grid {
    pub fn new(
        lattice: Lattice,
        counts: [u64; 3],
        schedule: Schedule,
        kernel: Kernel,
    ) -> Result<Self> {
        let size = lattice.size;
        let gestures: u128 = counts.map(u128::from).iter().sum();
        if gestures > size.cells() as u128 {
            refuse!(
                "{gestures} gestures do not fit on the {} of a {size} table; lower --counts or \
                 raise --size",
                text::counted(size.cells() as u64, "cell")
            );
        }
        if gestures == 0 {
            refuse!(
                "there are no gestures on this {size} table; ask for at least one with --counts \
                 or a higher --density"
            );
        }
        if lattice.boundary == Boundary::Periodic {
            check_torus(size, schedule)?;
        }
        let kernel = if schedule == Schedule::Exact { Kernel::Reference } else { kernel };
        Ok(Self { lattice, counts, schedule, kernel })
    }

    fn gestures(&self) -> u64 {
        self.counts.iter().sum()
    }
}

fn check_torus(size: Size, schedule: Schedule) -> Result<()> {
    // On a thinner torus, two directions would lead to the same neighbour.
    let fits_exact = size.width.min(size.height) >= 3;
    let nearest = |round: fn(usize) -> usize| Size::new(round(size.width), round(size.height));
    match schedule {
        Schedule::Exact if !fits_exact => refuse!(
            "a torus needs at least 3 cells a side, which {size} has not; use --size {} or \
             --boundary walls",
            nearest(|side| side.max(3))
        ),
        Schedule::Exact => Ok(()),
        Schedule::Parallel => {
            let below = nearest(|side| (side - side % PERIOD).max(PERIOD));
            let above = nearest(|side| side.next_multiple_of(PERIOD));
            if above == size {
                return Ok(());
            }
            refuse!(
                "the parallel schedule needs a torus whose sides are multiples of {PERIOD}, which \
                 {size} is not; use --size {}, or --schedule exact on one rank{}",
                if below == above { below.to_string() } else { format!("{below} or {above}") },
                if fits_exact { "" } else { " with sides of at least 3" }
            )
        }
    }
}

impl Scenario for Grid {
    fn describe(&self) -> Description {
        let size = self.lattice.size;
        Description {
            name: "grid",
            species: species::rock_paper_scissors(),
            world: World::Lattice { size, chunk: chunk_size(size) },
            step_noun: "round",
            work_noun: "turn",
            work_per_step: self.gestures() as f64,
            kernel: self.kernel,
            memory_flags: "--size",
            stalemate: (size.width.min(size.height) >= 30 && self.gestures() >= 600).then_some(
                "from about 30x30 up, the species chase each other for longer than anyone waits",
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
        }
        let Self { lattice: Lattice { size, boundary }, counts, schedule, .. } = *self;
        toml::Table::try_from(Config { size: size.to_string(), counts, boundary, schedule })
            .expect("validated settings fit TOML")
    }

    fn ranks_used(&self, ranks: usize) -> Result<usize> {
        if self.schedule == Schedule::Exact && ranks > 1 {
            refuse!(
                "--schedule exact plays one turn at a time, so it runs on one rank, not {ranks}; \
                 start it without a launcher, or use --schedule parallel"
            );
        }
        Ok(Decomposition::new(self.lattice, ranks).tiles())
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

    fn start<'team>(&self, seed: u64, team: &'team Team) -> Box<dyn Model + 'team> {
        let mut game = self.empty(seed, team);
        start::fill(&mut *game, seed, self.lattice.size, &self.counts);
        game
    }
}
