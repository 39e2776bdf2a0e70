//! A stochastic process on sites: its states, its events and their rates.

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::events::{EventTable, highest_total_rate};
use super::neighbourhood::{Plan, RuleSet};
use super::transitions::Transition;
use crate::error::Result;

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

/// A part of a generation, and the time whose rates hold throughout it.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub duration: f64,
    pub time: f64,
}

/// The source of a process's event tables, such as the ecology's rates or a user's rules.
pub trait Reactions: Debug + Send + Sync {
    /// One table for each habitat class, at time 0. A rate that reads the cells is given as its bound.
    fn tables(&self) -> Vec<EventTable>;

    /// The transitions that may happen at any time, in any habitat class.
    fn transitions(&self) -> Vec<Transition>;

    /// Each predator with each of its prey.
    fn attacks(&self) -> Vec<(u8, u8)> {
        self.transitions().iter().filter_map(Transition::attack).collect()
    }

    /// The plan at time 0, if a rate reads the cells or the update is synchronous. The schedules then
    /// work from that, and not from the tables.
    fn plan(&self) -> Option<&Arc<Plan>> {
        None
    }

    /// Takes the place of [`Reactions::stretches`] where there is a [`Reactions::plan`].
    fn moments(&self, time: u64) -> Vec<Moment> {
        vec![Moment { duration: 1.0, time: time as f64 }]
    }

    fn depends_on_time(&self) -> bool {
        false
    }

    /// Cuts the generation that begins at this `time` into stretches, and gives the duration and
    /// the mean tables of each. The caller has passed that time to [`Reactions::check`].
    fn stretches(&self, _time: u64) -> Box<dyn Iterator<Item = (f64, Vec<EventTable>)> + '_> {
        Box::new(std::iter::once((1.0, self.tables())))
    }

    /// Refuses a rate that is invalid in a generation that begins at one of the `times`. It looks
    /// at the first generation, and at as many more as about `effort` operations allow.
    fn check(&self, _times: RangeInclusive<u64>, _effort: u64) -> Result<()> {
        Ok(())
    }

    /// Names a rule whose rate is not fairly shown by its values at these whole `steps`.
    fn aliased_rule(&self, _steps: RangeInclusive<u64>) -> Option<&str> {
        None
    }
}

impl Process {
    /// The rules of its [`Reactions::plan`], if it has one.
    pub fn neighbourhood_rules(&self) -> Option<&Arc<RuleSet>> {
        self.reactions.plan().map(|plan| &plan.rules)
    }

    pub fn is_synchronous(&self) -> bool {
        self.neighbourhood_rules().is_some_and(|rules| rules.is_synchronous())
    }

    /// The highest total rate of a site at time 0. Random sequential updating makes this many
    /// attempts for each site and generation, and speeds are given in these.
    pub fn attempts(&self) -> f64 {
        self.exchange + highest_total_rate(&self.reactions.tables())
    }
}
