//! The rates of the ecology's reactions, and what they come to for each pair of states.

use super::events::{Event, EventTable, Reactions};
use crate::error::{Result, refuse};
use crate::kinetics::Transition;
use crate::models::Kind;
use crate::world::EMPTY;

/// Of any rate, weighted or not. A generation at that rate has billions of passes.
pub const HIGHEST_RATE: f64 = 1e9;

/// Each list has an entry for each species, as the one that acts.
#[derive(Debug, Clone)]
pub struct Rates {
    pub selection: Vec<f64>,
    pub replacement: Vec<f64>,
    pub reproduction: Vec<f64>,
    pub death: Vec<f64>,
    /// To each other species.
    pub mutation: Vec<f64>,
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

    /// Each predator with each of its prey.
    pub fn attacks(&self) -> impl Iterator<Item = (u8, u8)> {
        let weight =
            |own: u8, prey: u8| self.dominance[usize::from(own) - 1][usize::from(prey) - 1];
        self.pairs().filter(move |&(own, prey)| own.min(prey) != EMPTY && weight(own, prey) > 0.0)
    }

    pub fn has_site_events(&self) -> bool {
        self.death.iter().chain(&self.mutation).any(|&rate| rate > 0.0)
    }

    fn table(&self) -> EventTable {
        let of_pairs =
            self.pairs().filter(|&(actor, _)| actor != EMPTY).flat_map(|(actor, target)| {
                let (own, Reaction { clears, acts }) =
                    (usize::from(actor) - 1, self.reaction(actor, target));
                let copies = match usize::from(target).checked_sub(1) {
                    Some(prey) => self.dominance[own][prey] * self.replacement[own],
                    None => acts,
                };
                let transition =
                    |after| Transition::Pair { from: [actor, target], to: [actor, after] };
                [(transition(EMPTY), clears), (transition(actor), copies)]
            });
        let of_sites = self.pairs().filter(|&(from, _)| from != EMPTY).map(|(from, to)| {
            let rates = if to == EMPTY { &self.death } else { &self.mutation };
            (Transition::Site { from, to }, rates[usize::from(from) - 1])
        });
        let events = of_pairs.chain(of_sites).map(|(transition, rate)| Event { transition, rate });
        EventTable::new(self.species() + 1, events)
    }

    pub fn check_with(&self, exchange: f64) -> Result<()> {
        if self.attempts(&[]) + exchange == 0.0 {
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

impl Reactions for Rates {
    fn kind(&self) -> Kind {
        Kind::Ecology
    }

    fn tables(&self, _: u64) -> Vec<EventTable> {
        vec![self.table()]
    }

    fn transitions(&self) -> Vec<Transition> {
        self.table().events.iter().map(|event| event.transition).collect()
    }

    /// The sum over the kinds of reaction of each one's highest rate.
    fn attempts(&self, _: &[EventTable]) -> f64 {
        let weights = || self.dominance.iter().map(|row| highest(row.iter().copied()));
        let attack =
            |rates: &[f64]| highest(weights().zip(rates).map(|(weight, rate)| weight * rate));
        let [reproduction, death, mutation] = [&self.reproduction, &self.death, &self.mutation]
            .map(|own| highest(own.iter().copied()));
        let of_sites = death + mutation * (self.species() - 1) as f64;
        attack(&self.selection) + attack(&self.replacement) + reproduction + of_sites
    }
}

fn highest(rates: impl Iterator<Item = f64>) -> f64 {
    rates.fold(0.0, f64::max)
}
