//! The ecology: the May-Leonard and Lotka-Volterra models, as a [`Process`].

#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::error::{Result, refuse};
use crate::kinetics::{Event, EventTable, HIGHEST_RATE, Process, Reactions, Transition};
use crate::world::EMPTY;

/// The rates of the reactions. Each list has an entry for each species in the role of A.
#[derive(Debug, Clone)]
pub struct Rates {
    /// A B -> A 0, weighted by `dominance`.
    pub selection: Vec<f64>,
    /// A B -> A A, weighted by `dominance`.
    pub replacement: Vec<f64>,
    /// A 0 -> A A.
    pub reproduction: Vec<f64>,
    /// A -> 0.
    pub death: Vec<f64>,
    /// A -> B, for each other species B.
    pub mutation: Vec<f64>,
    /// Entry `[i][j]` weights the attacks of species `i + 1` on species `j + 1`.
    pub dominance: Vec<Vec<f64>>,
}

impl Rates {
    /// Refuses rates at which nothing happens, and an attack that its weight takes over the limit.
    pub fn into_process(self, names: Vec<String>, exchange: f64) -> Result<Process> {
        if self.table().events.is_empty() && exchange == 0.0 {
            refuse!(
                "all rates are 0, so nothing could happen; raise one of `selection`, \
                 `replacement`, `reproduction` and `exchange`"
            );
        }
        for (predator, prey) in self.attacks() {
            let rate: f64 = self.pair_rates(predator, prey).iter().sum();
            if rate > HIGHEST_RATE {
                refuse!(
                    "species {predator} would attack species {prey} at the rate {rate:e}, and the limit \
                     is {HIGHEST_RATE:e}; lower the weight in row {predator}, column {prey}, or the rates"
                );
            }
        }
        Ok(Process { names, classes: 1, exchange, reactions: Arc::new(self) })
    }

    /// Whether it is in the family for which `tests/library/ecology_family.rs` holds the parallel
    /// schedule within 2% of the exact one: three species in a cycle, which all have the same
    /// rates, and neither die by themselves nor mutate.
    pub fn is_validated(&self) -> bool {
        let is_cycle = |step: usize| {
            let weight = self.dominance[0][step];
            let expected = |a: usize, b: usize| if (a + step) % 3 == b { weight } else { 0.0 };
            weight > 0.0 && (0..9).all(|n| self.dominance[n / 3][n % 3] == expected(n / 3, n % 3))
        };
        let is_uniform = |rates: &Vec<f64>| rates.iter().all(|&rate| rate == rates[0]);
        self.species() == 3
            && (is_cycle(1) || is_cycle(2))
            && [&self.selection, &self.replacement, &self.reproduction].into_iter().all(is_uniform)
            && self.death.iter().chain(&self.mutation).all(|&rate| rate == 0.0)
    }

    fn species(&self) -> usize {
        self.dominance.len()
    }

    /// Each species, from 1, with each state, which is 0 for empty.
    fn species_and_states(&self) -> impl Iterator<Item = (u8, u8)> + use<> {
        let last = self.species() as u8;
        (1..=last).flat_map(move |actor| (0..=last).map(move |target| (actor, target)))
    }

    /// The rates at which an `actor` empties a neighbour in the `target` state, and copies itself there.
    fn pair_rates(&self, actor: u8, target: u8) -> [f64; 2] {
        let actor = usize::from(actor) - 1;
        match usize::from(target).checked_sub(1) {
            None => [0.0, self.reproduction[actor]],
            Some(prey) => [self.selection[actor], self.replacement[actor]]
                .map(|rate| self.dominance[actor][prey] * rate),
        }
    }

    /// The order of the events decides which random numbers choose each, and so a run's bits.
    fn table(&self) -> EventTable {
        let of_pairs = self.species_and_states().flat_map(|(actor, target)| {
            let [clears, copies] = self.pair_rates(actor, target);
            let transition = |after| Transition::Pair { from: [actor, target], to: [actor, after] };
            [(transition(EMPTY), clears), (transition(actor), copies)]
        });
        let of_sites = self.species_and_states().map(|(from, to)| {
            let rates = if to == EMPTY { &self.death } else { &self.mutation };
            (Transition::Site { from, to }, rates[usize::from(from) - 1])
        });
        let events = of_pairs.chain(of_sites).map(|(transition, rate)| Event { transition, rate });
        EventTable::new(self.species() + 1, events)
    }
}

impl Reactions for Rates {
    fn tables(&self) -> Vec<EventTable> {
        vec![self.table()]
    }

    fn transitions(&self) -> Vec<Transition> {
        self.table().events.iter().map(|event| event.transition).collect()
    }

    /// The food web is that of `dominance`, even where the rates of attack are 0.
    fn attacks(&self) -> Vec<(u8, u8)> {
        let is_attack = |&(predator, prey): &(u8, u8)| {
            prey != EMPTY && self.dominance[usize::from(predator) - 1][usize::from(prey) - 1] > 0.0
        };
        self.species_and_states().filter(is_attack).collect()
    }
}
