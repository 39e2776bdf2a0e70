//! Bots: rock, paper and scissors wandering in continuous space.
//!
//! [`step`] plays a step: it moves the bots with [`motion`], and converts them with [`search`],
//! whose plain twin is [`mod@reference`].
//!
//! Positions are `f64`, touched only by the operations that IEEE 754 rounds exactly, and headings
//! are integers. So the bits are the same on every processor, and survive a snapshot.

mod long_steps;
mod motion;
mod reference;
mod rule;
mod search;
mod step;

#[cfg(test)]
mod tests;

pub use self::rule::{BotRule, Encounter};

use self::step::BotsModel;
use crate::error::{Error, Result, refuse};
use crate::kinetics::Transitions;
use crate::models::{Description, Kind, Scenario};
use crate::parallel::Comm;
use crate::particles::domain::Domain;
use crate::random::{Purpose, Stream};
use crate::simd::Kernel;
use crate::text;
use crate::world::{Bot, INDEX_BYTES_PER_BOT, Model, Pattern, Piece, Start, World, species};

/// How many times a side may exceed the speed or the range. Positions then still resolve a 4000th
/// of the speed and of the range.
const LARGEST_RATIO: f64 = 1e12;

/// The number of bots whose starts are drawn from one random stream.
const START_BATCH: u64 = 1 << 14;

/// The checked parameters of a game of bots.
#[derive(Debug, Clone, Copy)]
pub struct Bots {
    rule: BotRule,
    /// The numbers of rock, paper and scissors at the start.
    counts: [u64; 3],
    kernel: Kernel,
    pattern: Pattern,
}

impl Bots {
    /// Each number of the `rule` must be finite, and in the range that its setting allows.
    pub fn new(rule: BotRule, counts: [u64; 3], pattern: Pattern, kernel: Kernel) -> Result<Self> {
        let bots: u128 = counts.map(u128::from).iter().sum();
        if bots == 0 {
            refuse!("there are no bots; ask for at least one with `counts`");
        }
        if bots > u32::MAX.into() {
            let bytes =
                u64::try_from(bots * u128::from(BotsModel::BYTES_PER_BOT + INDEX_BYTES_PER_BOT));
            let (bytes, most) =
                (text::bytes(bytes.unwrap_or(u64::MAX)), text::grouped(u32::MAX.into()));
            let message = format!(
                "{bots} bots would need at least {bytes} of memory, and a run can hold at most \
                 {most}; lower `counts`"
            );
            return Err(Error::no_memory(message, ""));
        }
        let BotRule { extent, speed, range, .. } = rule;
        let [width, height] = extent.sides();
        let (shorter, longer) = (width.min(height), width.max(height));
        for (name, length) in [("`range`", range), ("`speed`", speed)] {
            if length > 0.0 && longer > length * LARGEST_RATIO {
                refuse!(
                    "a side of {longer:e} is too large for the positions' precision at {name} \
                     {length:e}; keep `size` within {LARGEST_RATIO:e} times {name}"
                );
            }
        }
        if speed > shorter * LARGEST_RATIO {
            refuse!(
                "`speed` {speed:e} is too high for the positions' precision on a side of \
                 {shorter:e}; keep it within {LARGEST_RATIO:e} times `size`"
            );
        }
        Ok(Self { rule, counts, kernel, pattern })
    }

    fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Draws the bots of one `batch` of ids at step 0. In a random start, the rocks have the lowest
    /// ids and the scissors the highest.
    fn scatter(&self, seed: u64, batch: u64) -> impl Iterator<Item = Bot> {
        let mut draws = Stream::new(seed, Purpose::BotStart, batch).draws();
        let ([rock, paper, _], start) = (self.counts, self.start_pattern());
        (batch * START_BATCH..self.total().min((batch + 1) * START_BATCH)).map(move |id| {
            let place = [draws.fraction(), draws.fraction()];
            let by_id = 1 + u8::from(id >= rock) + u8::from(id >= rock + paper);
            let ([x, y], species) = match start.lone_invader() {
                Some(invader) if id == 0 => ([0.5; 2], invader),
                _ => (place, start.species_at(place).unwrap_or(by_id)),
            };
            let (x, y) = (x * self.rule.extent.width, y * self.rule.extent.height);
            Bot { id: id as u32, x, y, heading: draws.below(1 << 32) as u32, species }
        })
    }
}

impl Scenario for Bots {
    fn transitions(&self) -> Transitions {
        // Unlike a table, a continuous world always has room for a move.
        Transitions::of_gestures(u64::MAX, self.rule.speed > 0.0)
    }

    fn start_pattern(&self) -> Start {
        self.pattern.of_gestures()
    }

    fn describe(&self) -> Description {
        Description {
            name: Kind::Bots.name(),
            species: species::rock_paper_scissors(),
            world: World::Bots { extent: self.rule.extent, count: self.total() as usize },
            topology: Default::default(),
            step_noun: Kind::Bots.step_noun(),
            work_noun: "bot step",
            work_per_step: self.total() as f64,
            kernel: self.kernel,
            schedule: None,
            could_be_faster: false,
            why_one_rank: None,
            memory_settings: "`counts` (or a very long `range` or `speed`)",
            remark: None,
            stalemate: None,
        }
    }

    fn ranks_used(&self, ranks: usize) -> usize {
        ranks
    }

    fn memory(&self, rank: usize, ranks: usize) -> u64 {
        let domain = Domain::new(self.rule.space(), self.total(), rank, ranks);
        BotsModel::bytes(&domain, self.total())
    }

    fn empty(&self, seed: u64, comm: &Comm) -> Box<dyn Model> {
        Box::new(BotsModel::new(self.rule, self.total(), seed, self.kernel, comm))
    }

    fn fill(&self, model: &mut dyn Model, seed: u64, comm: &Comm) {
        // Each rank draws a share of the bots, a batch at a time, and sends them to their owners.
        for first in (0..self.total().div_ceil(START_BATCH)).step_by(comm.size()) {
            let bots: Vec<Bot> = self.scatter(seed, first + comm.rank() as u64).collect();
            model.place(Piece::Bots(&bots));
        }
    }
}
