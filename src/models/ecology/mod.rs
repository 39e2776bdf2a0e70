//! The ecologists' lattice, in continuous time. It plays tables of events, which come from the
//! rates of the May-Leonard and Lotka-Volterra models, or from a user's `rules`.

mod ensemble;
mod events;
mod exact;
mod multispin;
mod pass;
mod picks;
mod probability;
mod random_pairings;
mod rates;
mod reference;
mod splitting;
mod stale_halo;
mod tiled;

#[cfg(test)]
mod tests;

use std::any::Any;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub use self::events::{Event, EventTable, Reactions};
pub use self::rates::{HIGHEST_RATE, Rates};

use self::ensemble::Replica;
use self::events::{Tables, fewest_attempts};
use self::exact::ExactEcology;
use self::picks::{MOST_CELLS, Picker};
use self::random_pairings::RandomPairings;
use self::splitting::Splitting;
use self::tiled::TiledEcology;
use crate::error::{Error, Result, refuse};
use crate::geometry::{Geometry, Lattice, Neighbours, Region, Size};
use crate::kinetics::{Ensemble, PART_OF_GROUP, Schedule, Transition, Transitions};
use crate::lattice::{chunk_size, start};
use crate::models::{Description, Kind, ReplicaGroups, Scenario};
use crate::parallel::Comm;
use crate::simd::Kernel;
use crate::world::{Model, Pattern, Start, World, species};

/// Roughly, on the exact and the ensemble schedule.
const ATTEMPTS_A_SECOND: f64 = 1e8;
const BATCHES_BETWEEN_POLLS: u64 = 10_000;

/// Each list has an entry for each species.
#[derive(Debug, Clone)]
pub struct Ecology {
    pub lattice: Lattice,
    pub names: Vec<String>,
    pub counts: Vec<u64>,
    pub pattern: Pattern,
    /// Whether all seeds begin alike, from a pattern or a file.
    pub has_common_start: bool,
    pub reactions: Arc<dyn Reactions>,
    /// The number of habitat classes, and so of the reactions' tables.
    pub classes: usize,
    pub exchange: f64,
    pub neighbours: Neighbours,
    pub schedule: Schedule,
    /// How many times shorter the parallel schedule's time step is than by default.
    pub accuracy: u64,
    pub stream_version: u64,
    pub kernel: Kernel,
}

impl Ecology {
    pub fn checked(self) -> Result<Self> {
        // Rules may fill an empty world.
        if self.reactions.kind() == Kind::Ecology || self.counts.iter().any(|&count| count > 0) {
            self.lattice.check_counts(&self.counts, "individual")?;
        }
        self.check_shape()?;
        let is_original = self.rates().is_some_and(|rates| !rates.has_site_events())
            && self.schedule != Schedule::Ensemble
            && matches!(self.neighbours, Neighbours::Four | Neighbours::Eight);
        if self.stream_version == 1 && !is_original {
            refuse!(
                "`stream-version` 1 has only the ecology with 4 or 8 `neighbours`, and without \
                 `death`, `mutation` and the ensemble; use `stream-version` 2"
            );
        }
        self.pattern()?;
        Ok(Self { kernel: self.schedule.kernel(self.kernel), ..self })
    }

    /// Unless it has a user's rules.
    fn rates(&self) -> Option<&Rates> {
        (&*self.reactions as &dyn Any).downcast_ref()
    }

    fn check_shape(&self) -> Result<()> {
        let Size { width, height } = self.lattice.size;
        if self.schedule == Schedule::Ensemble && width * height >= MOST_CELLS {
            refuse!(
                "`schedule` ensemble has a limit of 2^31 - 1 cells; lower `size`, or use `schedule` parallel"
            );
        }
        match self.neighbours {
            Neighbours::All if width * height == 1 => {
                refuse!("under `neighbours` all, a lone cell has none; raise `size`")
            }
            Neighbours::All => Ok(()),
            Neighbours::Two => self.lattice.check_rings(self.schedule),
            _ => self.lattice.check_torus(self.schedule, 2).map_err(|error| match height {
                1 => Error::input(format!("{error}; for a ring, use `neighbours` 2")),
                _ => error,
            }),
        }
    }

    /// The sea of an invader is the first species that falls to another.
    fn pattern(&self) -> Result<Start> {
        let attacks: Vec<(u8, u8)> = match self.rates() {
            // The web of the ecology counts even at the rate 0.
            Some(rates) => rates.attacks().collect(),
            None => self.reactions.transitions().iter().filter_map(Transition::attack).collect(),
        };
        let first = attacks.into_iter().map(|(predator, prey)| (prey, predator)).min();
        if first.is_none() && self.pattern == Pattern::Invader {
            refuse!("no species beats another, so there is no invader; choose another `start`")
        }
        let (prey, invader) = first.unwrap_or((1, 1));
        Ok(Start { pattern: self.pattern, species: self.names.len(), invader, prey })
    }

    /// Of a site in the first generation.
    fn attempts(&self) -> f64 {
        let tables = Tables::new(&self.reactions);
        let is_ensemble = self.schedule == Schedule::Ensemble;
        self.exchange
            + if is_ensemble { fewest_attempts(&tables.by_class) } else { tables.attempts() }
    }

    fn picker(&self) -> Picker {
        Picker { lattice: self.lattice, neighbours: self.neighbours.count() }
    }

    fn remark(&self) -> String {
        // About half a minute on one core. A pass costs as much on a small lattice as on 64x64.
        const MANY_ATTEMPTS: f64 = 3e11;
        let (names, exchange, cells) = (&self.names, self.exchange, self.lattice.size.cells());
        let is_ecology = self.reactions.kind() == Kind::Ecology;
        let is_named = !is_ecology || *names != species::default_names(names.len());
        let mobility = exchange / (2.0 * cells as f64);
        let parts = [
            (true, format!("{} species", names.len())),
            (is_named, format!(" ({})", names.join(", "))),
            (
                is_ecology || exchange > 0.0,
                format!("; exchange rate {exchange}, which is mobility {mobility:.3e}"),
            ),
            (
                self.neighbours == Neighbours::All && self.schedule == Schedule::Exact,
                "; well mixed, so the schedule is exact".to_owned(),
            ),
            (
                // Each pair of classes has a matrix over the pairs of states.
                self.schedule == Schedule::Parallel && self.reactions.depends_on_time() && self.classes * (names.len() + 1).pow(2) > 400,
                "\nnote: with so many species and classes, rates that change in time are slow on a small \
                 lattice, unless `schedule` is exact"
                    .to_owned(),
            ),
            (
                self.attempts() * cells.max(4096) as f64 > MANY_ATTEMPTS,
                "\nnote: at these rates a generation is long, and `time-limit` waits for its end"
                    .to_owned(),
            ),
        ];
        parts.into_iter().filter_map(|(applies, part)| applies.then_some(part)).collect()
    }
}

impl Scenario for Ecology {
    fn geometry(&self) -> Option<Geometry> {
        Some(Geometry { lattice: self.lattice, neighbours: self.neighbours })
    }

    fn describe(&self) -> Description {
        let (size, kind) = (self.lattice.size, self.reactions.kind());
        Description {
            name: kind.name(),
            species: species::named(self.names.clone()),
            world: World::Lattice { size, chunk: chunk_size(size) },
            step_noun: kind.step_noun(),
            work_noun: "attempt",
            work_per_step: size.cells() as f64 * self.attempts(),
            kernel: self.kernel,
            memory_settings: "`size`",
            remark: Some(self.remark()),
            stalemate: None,
            flaw: (self.schedule == Schedule::Parallel && self.stream_version == 1).then_some(
                "under `stream-version` 1 the means are right, but the counts fluctuate far too much on \
                 a large lattice, and rows differ from columns; for new work use `stream-version` 2",
            ),
        }
    }

    fn transitions(&self) -> Transitions {
        Transitions::new(self.lattice.size.cells() as u64, self.reactions.transitions())
            .with_exchange(self.exchange)
    }

    fn start_pattern(&self) -> Start {
        self.pattern().expect("it has been checked")
    }

    fn check_steps(&self, steps: RangeInclusive<u64>, effort: u64) -> Result<()> {
        match steps.is_empty() {
            true => Ok(()),
            false => self.reactions.check(steps.start() - 1..=steps.end() - 1, effort),
        }
    }

    fn ranks_used(&self, ranks: usize) -> Result<usize> {
        if self.neighbours == Neighbours::All && ranks > 1 {
            refuse!(
                "a world with `neighbours` all has no parts, so it runs on one rank, not {ranks}; \
                 start it without a launcher, or spread many runs over the ranks with sweep"
            );
        }
        self.lattice.ranks_used(self.schedule, ranks, self.ghost_cost())
    }

    fn memory(&self, rank: usize, ranks: usize) -> u64 {
        match self.schedule {
            Schedule::Exact => (self.lattice.size.cells() * self.classes.min(2)) as u64,
            Schedule::Ensemble => ensemble::bytes(self, PART_OF_GROUP as usize),
            Schedule::Parallel => tiled::bytes(self, rank, ranks),
        }
    }

    fn empty(&self, seed: u64, comm: &Comm) -> Box<dyn Model> {
        let Self { exchange, accuracy, .. } = *self;
        if self.schedule == Schedule::Ensemble {
            return Box::new(Replica::new(self, seed));
        }
        let (Schedule::Parallel, Some(neighbours)) = (self.schedule, self.neighbours.count())
        else {
            return Box::new(ExactEcology::new(self, seed));
        };
        if let Some(rates) = self.rates().filter(|_| self.stream_version == 1) {
            let scheme = RandomPairings::new(rates, exchange, neighbours, accuracy);
            return Box::new(TiledEcology::new(self, scheme, seed, comm));
        }
        let scheme = Splitting::new(Tables::new(&self.reactions), exchange, neighbours, accuracy);
        Box::new(TiledEcology::new(self, scheme, seed, comm))
    }

    fn start(&self, seed: u64, comm: &Comm) -> Box<dyn Model> {
        let mut model = self.empty(seed, comm);
        start::fill(&mut *model, seed, self.lattice.size, &self.counts, self.start_pattern());
        model
    }

    fn together(&self) -> Option<&dyn ReplicaGroups> {
        (self.schedule == Schedule::Ensemble).then_some(self)
    }
}

impl ReplicaGroups for Ecology {
    fn bytes(&self, runs: u64) -> u64 {
        ensemble::bytes(self, runs as usize)
    }

    fn empty_runs(&self, first_seed: u64, runs: u64) -> Box<dyn Ensemble> {
        ensemble::group(self, first_seed, runs as usize)
    }

    fn start_run(&self, ensemble: &mut dyn Ensemble, run: usize, seed: u64) {
        let (size, pattern) = (self.lattice.size, self.start_pattern());
        start::blocks(Region::whole(size), seed, size, &self.counts, pattern, |x, y, cells| {
            ensemble.place(run, x, y, cells)
        });
    }
}
