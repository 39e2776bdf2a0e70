//! A model's reactions as tables of events: all that the schedules and the kernels know of it.

use std::any::Any;
use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::pass::Pair;
use crate::error::Result;
use crate::kinetics::Transition;
use crate::models::Kind;

/// A site attempts it at this rate. For a pair, it then picks one of its neighbours.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Event {
    pub transition: Transition,
    pub rate: f64,
}

/// Any state may act, either site may change, and events for the same states add up.
#[derive(Debug, Clone, PartialEq)]
pub struct EventTable {
    /// The empty one included.
    pub states: usize,
    pub events: Vec<Event>,
}

impl EventTable {
    pub fn new(states: usize, events: impl IntoIterator<Item = Event>) -> Self {
        let acts =
            |own: &Event| own.rate > 0.0 && own.transition.sides()[0] != own.transition.sides()[1];
        Self { states, events: events.into_iter().filter(acts).collect() }
    }

    /// Every ordered pair of states, in the order of [`EventTable::index`].
    pub fn pairs(&self) -> impl Iterator<Item = Pair> + use<> {
        let states = self.states as u8;
        (0..states).flat_map(move |a| (0..states).map(move |b| [a, b]))
    }

    pub fn index(&self, [a, b]: Pair) -> usize {
        usize::from(a) * self.states + usize::from(b)
    }

    /// Each event as what it makes of an actor and its neighbour. A site's own event is listed for
    /// every state of that neighbour.
    pub fn on_pairs(&self) -> impl Iterator<Item = (Pair, Pair, &Event)> {
        self.events.iter().flat_map(|event| {
            let partners = match event.transition {
                Transition::Site { .. } => 0..self.states as u8,
                Transition::Pair { from, .. } => from[1]..from[1] + 1,
            };
            partners.map(move |partner| match event.transition {
                Transition::Site { from, to } => ([from, partner], [to, partner], event),
                Transition::Pair { from, to } => (from, to, event),
            })
        })
    }

    /// Those that need no neighbour.
    pub fn of_sites(&self) -> Self {
        let is_own = |event: &&Event| matches!(event.transition, Transition::Site { .. });
        Self::new(self.states, self.events.iter().filter(is_own).copied())
    }
}

/// The highest sum of the `weight`s of a site's events, for each ordered pair of states.
pub fn highest_sums(tables: &[EventTable], weight: impl Fn(&Event) -> f64) -> Vec<f64> {
    let mut highest = vec![0.0; tables[0].states.pow(2)];
    for table in tables {
        let mut sums = vec![0.0; highest.len()];
        table.on_pairs().for_each(|(from, _, event)| sums[table.index(from)] += weight(event));
        highest.iter_mut().zip(sums).for_each(|(most, sum)| *most = sum.max(*most));
    }
    highest
}

/// The highest total rate of a site's events, whatever its neighbour.
pub fn fewest_attempts(tables: &[EventTable]) -> f64 {
    highest_sums(tables, |event| event.rate).into_iter().fold(0.0, f64::max)
}

/// What the tables are compiled from: the ecology's rates, or a user's rules.
pub trait Reactions: Any + Debug + Send + Sync {
    fn kind(&self) -> Kind;

    /// One for each class of habitat, after so many generations. That `time` has been checked.
    fn tables(&self, time: u64) -> Vec<EventTable>;

    /// Those that may happen at any time, in any class.
    fn transitions(&self) -> Vec<Transition>;

    fn depends_on_time(&self) -> bool {
        false
    }

    /// As [`Scenario::check_steps`](crate::models::Scenario::check_steps), for `times`.
    fn check(&self, _times: RangeInclusive<u64>, _effort: u64) -> Result<()> {
        Ok(())
    }

    /// A site's attempts in a generation of the exact schedule, but for exchange.
    fn attempts(&self, tables: &[EventTable]) -> f64 {
        fewest_attempts(tables)
    }
}

/// The tables of the generation that is being played.
#[derive(Clone)]
pub struct Tables {
    reactions: Arc<dyn Reactions>,
    pub by_class: Vec<EventTable>,
}

impl Tables {
    pub fn new(reactions: &Arc<dyn Reactions>) -> Self {
        Self { reactions: Arc::clone(reactions), by_class: reactions.tables(0) }
    }

    pub fn attempts(&self) -> f64 {
        self.reactions.attempts(&self.by_class)
    }

    /// Moves on to a `generation`, counted from 1. Returns whether any rate has changed.
    pub fn update(&mut self, generation: u64) -> bool {
        let now = self.reactions.depends_on_time().then(|| self.reactions.tables(generation - 1));
        now.filter(|now| *now != self.by_class).map(|now| self.by_class = now).is_some()
    }
}
