//! A stochastic process on sites: its states, its events and their rates.

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::events::{EventTable, highest_total_rate};
use super::transitions::Transition;
use crate::error::Result;

/// The limit on any rate, weighted or not. A generation at this rate has billions of passes.
pub const HIGHEST_RATE: f64 = 1e9;

/// What happens in a world, whatever its geometry and its schedule. A site's state is 0 for empty,
/// or a species from 1. The unit of time is a generation.
#[derive(Debug, Clone)]
pub struct Process {
    /// The names of the species.
    pub names: Vec<String>,
    /// The number of habitat classes. It is 1 if no rate depends on the habitat.
    pub classes: usize,
    /// The rate at which a site swaps states with a random neighbour.
    pub exchange: f64,
    /// Every event other than exchange.
    pub reactions: Arc<dyn Reactions>,
}

/// The source of a process's event tables, such as the ecology's rates or a user's rules.
pub trait Reactions: Debug + Send + Sync {
    /// One table for each habitat class, after `time` generations. The caller has passed that time
    /// to [`Reactions::check`].
    fn tables(&self, time: u64) -> Vec<EventTable>;

    /// The transitions that may happen at any time, in any habitat class.
    fn transitions(&self) -> Vec<Transition>;

    /// Each predator with each of its prey.
    fn attacks(&self) -> Vec<(u8, u8)> {
        self.transitions().iter().filter_map(Transition::attack).collect()
    }

    fn depends_on_time(&self) -> bool {
        false
    }

    /// Refuses a rate that is invalid at one of the `times`. It looks at the first time, and at as
    /// many more as about `effort` operations allow.
    fn check(&self, _times: RangeInclusive<u64>, _effort: u64) -> Result<()> {
        Ok(())
    }

    /// An upper bound on a site's total rate of reactions in the `tables`. The exact schedule makes
    /// this many attempts at reactions for each site and generation.
    fn rate_bound(&self, tables: &[EventTable]) -> f64 {
        highest_total_rate(tables)
    }
}

/// A process's event tables for the generation that is being simulated.
#[derive(Clone)]
pub struct CurrentTables {
    reactions: Arc<dyn Reactions>,
    pub by_class: Vec<EventTable>,
}

impl CurrentTables {
    /// The tables of the first generation.
    pub fn new(process: &Process) -> Self {
        Self { reactions: Arc::clone(&process.reactions), by_class: process.reactions.tables(0) }
    }

    /// The [`Reactions::rate_bound`] of these tables.
    pub fn rate_bound(&self) -> f64 {
        self.reactions.rate_bound(&self.by_class)
    }

    /// Moves on to a `generation`, counted from 1. Returns whether any rate has changed.
    pub fn update(&mut self, generation: u64) -> bool {
        let now = self.reactions.depends_on_time().then(|| self.reactions.tables(generation - 1));
        now.filter(|now| *now != self.by_class).map(|now| self.by_class = now).is_some()
    }
}
