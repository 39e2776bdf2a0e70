//! The exact law of an isolated pair of neighbours, by uniformisation.
//!
//! With the pair's rate matrix Q, its highest total rate L, and the jump matrix P = 1 + Q / L,
//!
//! ```text
//! exp(Q t) = exp(-L t) * sum over n of (L t)^n / n! * P^n
//! ```
//!
//! All terms are positive, so a rare outcome is as precise as a common one. The sum is normalised
//! instead of multiplied by exp(-L t), so it needs only arithmetic that gives the same bits on
//! every processor.

use crate::kinetics::events::{EventTable, Pair, mirrored};

pub struct Bond<'a> {
    /// The events of the first site.
    pub table: &'a EventTable,
    /// Whether the second site has the same events, so that a pair and its mirror image have the
    /// same law.
    pub is_symmetric: bool,
    /// For each pair of states, the states that the events of both sites lead to, with their rates.
    exits: Vec<Vec<(Pair, f64)>>,
    /// The highest total rate of any pair of states.
    busiest: f64,
}

impl<'a> Bond<'a> {
    pub fn new(first: &'a EventTable, second: &EventTable) -> Self {
        let mut exits = vec![Vec::<(Pair, f64)>::new(); first.states.pow(2)];
        let turned =
            second.on_pairs().map(|(from, to, event)| (mirrored(from), mirrored(to), event));
        for (from, to, event) in first.on_pairs().chain(turned) {
            exits[first.index(from)].push((to, event.rate));
        }
        let sum = |row: &Vec<(Pair, f64)>| row.iter().map(|&(_, rate)| rate).sum();
        let busiest = exits.iter().map(sum).fold(0.0, f64::max);
        Self { table: first, is_symmetric: first == second, exits, busiest }
    }

    /// The probability of each other pair of states after `time`, if the two sites pick only each
    /// other: one row of exp(Q t). The time must be so short that no pair has more than one event
    /// on average.
    pub fn propagate(&self, from: Pair, time: f64) -> Vec<(Pair, f64)> {
        const TERMS: u32 = 20;
        let Self { table, exits, busiest, .. } = self;
        if exits[table.index(from)].is_empty() {
            return Vec::new();
        }
        let [mut term, mut next, mut sum] = [(); 3].map(|()| vec![0.0; exits.len()]);
        term[table.index(from)] = 1.0;
        for jumps in 1..=TERMS {
            for (pair, &weight) in term.iter().enumerate().filter(|&(_, &weight)| weight > 0.0) {
                sum[pair] += weight;
                let (weight, mut stays) = (weight * time / f64::from(jumps), *busiest);
                for &(to, rate) in &exits[pair] {
                    next[table.index(to)] += weight * rate;
                    stays -= rate;
                }
                next[pair] += weight * stays.max(0.0);
            }
            std::mem::swap(&mut term, &mut next);
            next.fill(0.0);
        }
        let total: f64 = sum.iter().sum();
        let outcomes = table.pairs().zip(sum).map(|(to, weight)| (to, weight / total));
        outcomes.filter(|&(to, probability)| to != from && probability > 0.0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinetics::Transition;
    use crate::kinetics::events::Event;

    #[test]
    fn a_pair_follows_the_solution_of_its_master_equation() {
        let (selection, reproduction, time) = (0.7, 1.3, 0.6f64);
        let events = [([1, 2], [1, 0], selection), ([1, 0], [1, 1], reproduction)];
        let event = |(from, to, rate)| Event { transition: Transition::Pair { from, to }, rate };
        let table = EventTable::new(3, events.map(event));
        let bond = Bond::new(&table, &table);
        let [unhurt, unfilled] = [selection, reproduction].map(|rate| f64::exp(-rate * time));
        let gap = selection / (reproduction - selection) * (unhurt - unfilled);
        let found = bond.propagate([2, 1], time);
        assert_eq!(Vec::from_iter(found.iter().map(|&(to, _)| to)), [[0, 1], [1, 1]]);
        assert!((found[0].1 - gap).abs() < 1e-14, "{found:?}");
        assert!((found[1].1 - (1.0 - unhurt - gap)).abs() < 1e-14, "{found:?}");
        assert!(bond.propagate([2, 0], time).is_empty());
    }
}
