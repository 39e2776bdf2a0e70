//! A process's reactions as tables of events, which are all that the schedules know of them.

use super::transitions::Transition;

/// The limit on any rate, weighted or not. A generation at this rate has billions of passes.
pub const HIGHEST_RATE: f64 = 1e9;

/// A negative rate down to this counts as 0, as `0.3 - 0.1*3` is meant to be.
pub const ROUNDING: f64 = -1e-12;

pub fn is_valid_rate(rate: f64) -> bool {
    (ROUNDING..=HIGHEST_RATE).contains(&rate)
}

/// The states of two neighbours: 0 for empty, or a species from 1.
pub type Pair = [u8; 2];

pub fn mirrored([a, b]: Pair) -> Pair {
    [b, a]
}

/// A transition, and the rate at which a site attempts it. For a transition of a pair, the site
/// then picks one of its neighbours.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Event {
    pub transition: Transition,
    pub rate: f64,
}

/// The events of one habitat class at one time. Any state may act, either site of a pair may
/// change, and the rates of events for the same states add up.
#[derive(Debug, Clone, PartialEq)]
pub struct EventTable {
    /// The number of states, including the empty one.
    pub states: usize,
    pub events: Vec<Event>,
}

impl EventTable {
    /// Leaves out the events that have no rate or that change nothing.
    pub fn new(states: usize, events: impl IntoIterator<Item = Event>) -> Self {
        let acts = |event: &Event| {
            event.rate > 0.0 && event.transition.sides()[0] != event.transition.sides()[1]
        };
        Self { states, events: events.into_iter().filter(acts).collect() }
    }

    /// Every ordered pair of states, in the order of [`EventTable::index`].
    pub fn pairs(&self) -> impl Iterator<Item = Pair> + use<> {
        let states = self.states as u8;
        (0..states).flat_map(move |a| (0..states).map(move |b| [a, b]))
    }

    /// The number of a pair of states, for tables with an entry for each pair.
    pub fn index(&self, [a, b]: Pair) -> usize {
        usize::from(a) * self.states + usize::from(b)
    }

    /// Lists each event with the states of an actor and its neighbour, before and after. An event
    /// of a single site is listed once for every state of the neighbour.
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

    /// The table of the events that need no neighbour.
    pub fn of_sites(&self) -> Self {
        let is_of_site = |event: &&Event| matches!(event.transition, Transition::Site { .. });
        Self::new(self.states, self.events.iter().filter(is_of_site).copied())
    }
}

/// For each ordered pair of states, the sum of the `weight`s of the events that the first site can
/// attempt, in the table where that sum is highest.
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
pub fn highest_total_rate(tables: &[EventTable]) -> f64 {
    highest_sums(tables, |event| event.rate).into_iter().fold(0.0, f64::max)
}
