//! The rates of the events, and what they come to for each pair of states.

use super::events::{Event, EventTable};
use crate::error::{Result, refuse};
use crate::world::EMPTY;

/// Of any rate, weighted or not. A generation at that rate has billions of passes.
pub const HIGHEST_RATE: f64 = 1e9;

/// Each list has an entry for each species, as the predator or the parent.
#[derive(Debug, Clone)]
pub struct Rates {
    pub selection: Vec<f64>,
    pub replacement: Vec<f64>,
    pub reproduction: Vec<f64>,
    pub exchange: f64,
    /// Entry `[i][j]` weights the attacks of species `i + 1` on species `j + 1`.
    pub dominance: Vec<Vec<f64>>,
}

/// What a site can do to a neighbour, other than change places with it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Reaction {
    /// The rate at which it leaves the neighbour empty.
    pub clears: f64,
    /// The rate at which it does that or copies itself there.
    pub acts: f64,
}

impl Rates {
    pub fn species(&self) -> usize {
        self.dominance.len()
    }

    /// Both are states: 0 for empty, or a species from 1.
    pub fn reaction(&self, actor: u8, target: u8) -> Reaction {
        let [actor, target] = [actor, target].map(|state| usize::from(state).checked_sub(1));
        match (actor, target) {
            (None, _) => Reaction::default(),
            (Some(parent), None) => Reaction { clears: 0.0, acts: self.reproduction[parent] },
            (Some(predator), Some(prey)) => {
                let weight = self.dominance[predator][prey];
                let clears = weight * self.selection[predator];
                Reaction { clears, acts: clears + weight * self.replacement[predator] }
            }
        }
    }

    /// Every ordered pair of states.
    pub fn pairs(&self) -> impl Iterator<Item = (u8, u8)> + use<> {
        let last = self.species() as u8;
        (0..=last).flat_map(move |actor| (0..=last).map(move |target| (actor, target)))
    }

    /// All but exchange.
    pub fn events(&self) -> EventTable {
        let events = self.pairs().flat_map(|(actor, target)| {
            let Reaction { clears, acts } = self.reaction(actor, target);
            let event = |after, rate| Event { from: [actor, target], to: [actor, after], rate };
            [event(EMPTY, clears), event(actor, acts - clears)]
        });
        EventTable::new(self.species() + 1, events)
    }

    /// The sum over the four events of each one's highest rate: a site's attempts in a generation.
    pub fn attempts(&self) -> f64 {
        let weights = || self.dominance.iter().map(|row| highest(row.iter().copied()));
        let attack =
            |rates: &[f64]| highest(weights().zip(rates).map(|(weight, rate)| weight * rate));
        let reproduction = highest(self.reproduction.iter().copied());
        attack(&self.selection) + attack(&self.replacement) + reproduction + self.exchange
    }

    pub fn check(&self) -> Result<()> {
        if self.attempts() == 0.0 {
            refuse!(
                "all rates are 0, so nothing could happen; raise one of `selection`, \
                 `replacement`, `reproduction` and `exchange`"
            );
        }
        let is_too_fast = |&(a, b): &(u8, u8)| self.reaction(a, b).acts > HIGHEST_RATE;
        if let Some((predator, prey)) = self.pairs().find(is_too_fast) {
            refuse!(
                "species {predator} would attack species {prey} at the rate {:e}, and the limit is \
                 {HIGHEST_RATE:e}; lower the weight in row {predator}, column {prey}, or the rates",
                self.reaction(predator, prey).acts
            );
        }
        Ok(())
    }
}

fn highest(rates: impl Iterator<Item = f64>) -> f64 {
    rates.fold(0.0, f64::max)
}
