//! Epochs: the parts of a generation in which all rates are constant.
//!
//! A process that does not depend on time has one epoch in each generation. An epoch's rates are
//! multiplied by its duration, so a schedule simulates each epoch for one unit of time, and needs
//! to know nothing else of rates that change.

use std::sync::Arc;

use super::events::{EventTable, highest_total_rate};
use super::process::{Process, Reactions};

#[derive(Clone, PartialEq)]
pub struct Epoch {
    /// One table for each habitat class.
    pub tables: Vec<EventTable>,
    pub exchange: f64,
}

impl Epoch {
    /// The highest total rate of a site.
    pub fn attempts(&self) -> f64 {
        highest_total_rate(&self.tables) + self.exchange
    }
}

/// A process's epochs, each compiled to the `Plan` that a schedule works from.
#[derive(Clone)]
pub struct Epochs<Plan> {
    reactions: Arc<dyn Reactions>,
    exchange: f64,
    pub depends_on_time: bool,
    latest: Option<(Epoch, Plan)>,
}

impl<Plan> Epochs<Plan> {
    pub fn new(process: &Process) -> Self {
        let (reactions, exchange) = (Arc::clone(&process.reactions), process.exchange);
        Self { depends_on_time: reactions.depends_on_time(), reactions, exchange, latest: None }
    }

    /// The one epoch of every generation, unless the rates change in time.
    pub fn constant(&self) -> Option<Epoch> {
        (!self.depends_on_time)
            .then(|| Epoch { tables: self.reactions.tables(), exchange: self.exchange })
    }

    /// Gives the plan of each epoch of a `generation` to `simulate`, until that returns false.
    /// Returns whether it never did. An epoch like the one before is not compiled again.
    pub fn for_each(
        &mut self,
        generation: u64,
        compile: impl Fn(&Epoch) -> Plan,
        mut simulate: impl FnMut(&Plan) -> bool,
    ) -> bool {
        if let Some((_, plan)) = self.latest.as_ref().filter(|_| !self.depends_on_time) {
            return simulate(plan);
        }
        self.reactions.stretches(generation - 1).all(|(duration, mut tables)| {
            let events = tables.iter_mut().flat_map(|table| &mut table.events);
            events.for_each(|event| event.rate *= duration);
            let epoch = Epoch { tables, exchange: self.exchange * duration };
            self.latest.take_if(|(latest, _)| *latest != epoch);
            let (_, plan) = self.latest.get_or_insert_with(|| {
                let plan = compile(&epoch);
                (epoch, plan)
            });
            simulate(plan)
        })
    }
}
