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
mod turns;

#[cfg(test)]
mod tests;

use self::exact::ExactGrid;
use self::tiled::TiledGrid;
use crate::error::{Result, refuse};
use crate::geometry::{Geometry, Lattice, Neighbours, Size};
use crate::kinetics::neighbourhood::NamedExpressions;
use crate::kinetics::{Schedule, Transitions};
use crate::lattice::{PERIOD, RandomStart, world_of};
use crate::models::{Description, Kind, Scenario};
use crate::parallel::Comm;
use crate::simd::Kernel;
use crate::world::{Model, Pattern, Start, species};

/// From this many cells on, the default is the parallel schedule. A smaller table soon has a winner,
/// and the length of its game depends on the order of the turns.
const FEWEST_PARALLEL_CELLS: usize = 4096;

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
    fn new(schedule: Schedule, size: Size, accuracy: u64) -> Result<Self> {
        Ok(match schedule {
            Schedule::Exact | Schedule::Auto => Self::Sequential,
            Schedule::Parallel if size.width.max(size.height) <= PERIOD => Self::OneBlock,
            Schedule::Parallel => Self::Sublattices { parts: accuracy },
            Schedule::Ensemble | Schedule::Gillespie => refuse!(
                "`schedule` {} is for the ecology and for rules; use parallel or exact",
                schedule.name()
            ),
        })
    }
}

/// The checked parameters of a war game.
#[derive(Debug, Clone)]
pub struct WarGame {
    lattice: Lattice,
    /// The numbers of rock, paper and scissors at the start.
    counts: [u64; 3],
    schedule: Schedule,
    method: Method,
    kernel: Kernel,
    pattern: Pattern,
    pub expressions: Option<std::sync::Arc<NamedExpressions>>,
}

impl WarGame {
    /// The schedule that plays a table of this `size` when the user asks for the `wanted` one.
    pub fn settled(wanted: Schedule, size: Size) -> Schedule {
        match wanted {
            Schedule::Auto if size.cells() >= FEWEST_PARALLEL_CELLS => Schedule::Parallel,
            Schedule::Auto => Schedule::Exact,
            _ => wanted,
        }
    }

    /// Refuses counts that do not fit on the table, and a schedule that cannot play it.
    pub fn new(
        lattice: Lattice,
        counts: [u64; 3],
        pattern: Pattern,
        schedule: Schedule,
        accuracy: u64,
        kernel: Kernel,
    ) -> Result<Self> {
        if lattice.size.is_cubic() {
            refuse!(
                "the war game's table is flat, and {} is not; for three dimensions, use the ecology or rules",
                lattice.size
            );
        }
        let method = Method::new(schedule, lattice.size, accuracy)?;
        let geometry = Geometry::new(lattice, Neighbours::Eight);
        geometry.check_counts(&counts, "gesture")?;
        schedule.solver().check_geometry(geometry, PERIOD)?;
        // Turns that come one at a time have no vector kernel.
        let kernel = if matches!(method, Method::Sequential) { Kernel::Reference } else { kernel };
        Ok(Self { lattice, counts, schedule, method, kernel, pattern, expressions: None })
    }

    fn gestures(&self) -> u64 {
        self.counts.iter().sum()
    }
}

impl Scenario for WarGame {
    fn geometry(&self) -> Option<Geometry> {
        Some(Geometry::new(self.lattice, Neighbours::Eight))
    }

    fn expressions(&self) -> Option<&NamedExpressions> {
        self.expressions.as_deref()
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
            world: world_of(Geometry::new(self.lattice, Neighbours::Eight)),
            topology: Default::default(),
            step_noun: Kind::Grid.step_noun(),
            work_noun: "turn",
            work_per_step: self.gestures() as f64,
            kernel: self.kernel,
            schedule: Some(self.schedule),
            could_be_faster: false,
            why_one_rank: matches!(self.method, Method::Sequential)
                .then_some("the exact schedule plays one turn at a time"),
            memory_settings: "`size`",
            remark: None,
            stalemate: (size.shorter_side() >= 40 && self.gestures() >= 1000).then_some(
                "from about 40x40 up, the species chase each other for longer than anyone waits",
            ),
        }
    }

    fn unchanged_since(&self) -> u32 {
        if matches!(self.method, Method::Sublattices { .. }) { 2 } else { 1 }
    }

    fn ranks_used(&self, ranks: usize) -> usize {
        match self.method {
            Method::Sublattices { .. } => tiled::decomposition(self.lattice, ranks).tiles(),
            _ => 1,
        }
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

    fn fill(&self, model: &mut dyn Model, seed: u64, comm: &Comm) {
        let geometry = Geometry::new(self.lattice, Neighbours::Eight);
        RandomStart { seed, geometry, counts: &self.counts, start: self.start_pattern() }
            .fill(model, comm);
    }
}
