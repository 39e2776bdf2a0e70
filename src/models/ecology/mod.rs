//! The ecologists' lattice: May-Leonard and Lotka-Volterra dynamics in continuous time.

mod events;
mod exact;
mod multispin;
mod pass;
mod probability;
mod random_pairings;
mod rates;
mod reference;
mod splitting;
mod stale_halo;
mod tiled;

#[cfg(test)]
mod tests;

pub use self::rates::{HIGHEST_RATE, Rates};

use self::exact::ExactEcology;
use self::random_pairings::RandomPairings;
use self::splitting::Splitting;
use self::tiled::TiledEcology;
use super::{Description, Kernel, Kind, Scenario, Schedule};
use crate::error::{Result, refuse};
use crate::lattice::{chunk_size, start};
use crate::parallel::Comm;
use crate::world::{Lattice, Model, Pattern, Start, World, species};

/// Each list has an entry for each species.
#[derive(Debug, Clone)]
pub struct Ecology {
    pub lattice: Lattice,
    pub names: Vec<String>,
    pub counts: Vec<u64>,
    pub pattern: Pattern,
    pub rates: Rates,
    /// 4 or 8.
    pub neighbours: usize,
    pub schedule: Schedule,
    /// How many times shorter the parallel schedule's time step is than by default.
    pub accuracy: u64,
    pub stream_version: u64,
    pub kernel: Kernel,
}

impl Ecology {
    pub fn checked(self) -> Result<Self> {
        self.lattice.check_counts(&self.counts, "individual")?;
        self.lattice.check_torus(self.schedule, 2)?;
        self.rates.check()?;
        self.pattern()?;
        Ok(Self { kernel: self.schedule.kernel(self.kernel), ..self })
    }

    /// The sea of an invader is the first species that has a predator.
    fn pattern(&self) -> Result<Start> {
        let (pattern, species, weights) = (self.pattern, self.names.len(), &self.rates.dominance);
        let mut pairs = (0..species).flat_map(|prey| (0..species).map(move |own| (own, prey)));
        let (invader, prey) = match pairs.find(|&(own, prey)| weights[own][prey] > 0.0) {
            None if pattern == Pattern::Invader => {
                refuse!("no species beats another, so there is no invader; choose another `start`")
            }
            found => found.unwrap_or_default(),
        };
        Ok(Start { pattern, species, invader: invader as u8 + 1, prey: prey as u8 + 1 })
    }

    fn remark(&self) -> String {
        // About half a minute on one core. A pass costs as much on a small lattice as on 64x64.
        const MANY_ATTEMPTS: f64 = 3e11;
        let (rates, cells) = (&self.rates, self.lattice.size.cells());
        let is_named = self.names != species::default_names(rates.species());
        let is_long = rates.attempts() * cells.max(4096) as f64 > MANY_ATTEMPTS;
        let note = "\nnote: at these rates a generation is long, and a signal or `time-limit` \
                    waits for its end";
        format!(
            "{} species{}; exchange rate {}, which is mobility {:.3e}{}",
            rates.species(),
            if is_named { format!(" ({})", self.names.join(", ")) } else { String::new() },
            rates.exchange,
            rates.exchange / (2.0 * cells as f64),
            if is_long { note } else { "" }
        )
    }
}

impl Scenario for Ecology {
    fn describe(&self) -> Description {
        let size = self.lattice.size;
        Description {
            name: Kind::Ecology.name(),
            species: species::named(self.names.clone()),
            world: World::Lattice { size, chunk: chunk_size(size) },
            step_noun: Kind::Ecology.step_noun(),
            work_noun: "attempt",
            work_per_step: size.cells() as f64 * self.rates.attempts(),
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

    fn ranks_used(&self, ranks: usize) -> Result<usize> {
        self.lattice.ranks_used(self.schedule, ranks, tiled::GHOST_COST)
    }

    fn memory(&self, rank: usize, ranks: usize) -> u64 {
        match self.schedule {
            Schedule::Exact => self.lattice.size.cells() as u64,
            Schedule::Parallel => tiled::bytes(self, rank, ranks),
        }
    }

    fn empty(&self, seed: u64, comm: &Comm) -> Box<dyn Model> {
        let Self { lattice, ref rates, neighbours, accuracy, kernel, .. } = *self;
        match self.schedule {
            Schedule::Exact => Box::new(ExactEcology::new(self, seed)),
            Schedule::Parallel if self.stream_version == 1 => {
                let scheme = RandomPairings::new(rates, neighbours, accuracy);
                Box::new(TiledEcology::new(lattice, rates.species(), kernel, scheme, seed, comm))
            }
            Schedule::Parallel => {
                let scheme = Splitting::new(&rates.events(), rates.exchange, neighbours, accuracy);
                Box::new(TiledEcology::new(lattice, rates.species(), kernel, scheme, seed, comm))
            }
        }
    }

    fn start(&self, seed: u64, comm: &Comm) -> Box<dyn Model> {
        let mut model = self.empty(seed, comm);
        let pattern = self.pattern().expect("it has been checked");
        start::fill(&mut *model, seed, self.lattice.size, &self.counts, pattern);
        model
    }
}
