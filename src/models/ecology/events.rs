//! A model's reactions as a table of events, and the exact law of a lone pair of neighbours under them.

use super::pass::Pair;

/// At this rate a site picks one of its neighbours. If the two are `from`, they become `to`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Event {
    pub from: Pair,
    pub to: Pair,
    pub rate: f64,
}

/// Any state may act, either site may change, and events for the same states add up.
#[derive(Debug, Clone)]
pub struct EventTable {
    /// The empty one included.
    pub states: usize,
    /// For each pair, where the events of both its sites take it, and at what rate.
    exits: Vec<Vec<(Pair, f64)>>,
}

pub fn mirrored([a, b]: Pair) -> Pair {
    [b, a]
}

impl EventTable {
    pub fn new(states: usize, events: impl IntoIterator<Item = Event>) -> Self {
        let mut table = Self { states, exits: vec![Vec::new(); states * states] };
        for Event { from, to, rate } in events {
            if rate > 0.0 && from != to {
                for (from, to) in [(from, to), (mirrored(from), mirrored(to))] {
                    let from = table.index(from);
                    table.exits[from].push((to, rate));
                }
            }
        }
        table
    }

    pub fn pairs(&self) -> impl Iterator<Item = Pair> + use<> {
        let states = self.states as u8;
        (0..states).flat_map(move |a| (0..states).map(move |b| [a, b]))
    }

    fn index(&self, [a, b]: Pair) -> usize {
        usize::from(a) * self.states + usize::from(b)
    }

    /// The highest rate at which two neighbours have births and deaths, by the events of both. A site
    /// that changes species has one of each.
    pub fn load(&self) -> f64 {
        let changes =
            |from: u8, to: u8| f64::from(u8::from(from != to) * (from.min(1) + to.min(1)));
        let load = |(from, exits): (Pair, &Vec<(Pair, f64)>)| -> f64 {
            exits
                .iter()
                .map(|(to, rate)| rate * (changes(from[0], to[0]) + changes(from[1], to[1])))
                .sum()
        };
        self.pairs().zip(&self.exits).map(load).fold(0.0, f64::max)
    }

    /// The probability of each other state that a pair may have after `time`, if its sites pick only
    /// each other: a row of the exponential of the rate matrix. `time` is at most one over
    /// the [`EventTable::load`].
    ///
    /// This is uniformisation. Its terms are all positive, so a rare outcome is as precise as a common
    /// one, and it needs only arithmetic that gives the same bits on every processor.
    pub fn propagate(&self, from: Pair, time: f64) -> Vec<(Pair, f64)> {
        const TERMS: u32 = 20;
        if self.exits[self.index(from)].is_empty() {
            return Vec::new();
        }
        let busiest = self.load();
        let [mut term, mut next, mut sum] = [(); 3].map(|()| vec![0.0; self.exits.len()]);
        term[self.index(from)] = 1.0;
        for jumps in 1..=TERMS {
            for (pair, &weight) in term.iter().enumerate().filter(|own| *own.1 > 0.0) {
                sum[pair] += weight;
                let (weight, mut stays) = (weight * time / f64::from(jumps), busiest);
                for &(to, rate) in &self.exits[pair] {
                    next[self.index(to)] += weight * rate;
                    stays -= rate;
                }
                next[pair] += weight * stays.max(0.0);
            }
            std::mem::swap(&mut term, &mut next);
            next.fill(0.0);
        }
        let total: f64 = sum.iter().sum();
        let outcomes = self.pairs().zip(sum).map(|(to, weight)| (to, weight / total));
        outcomes.filter(|&(to, probability)| to != from && probability > 0.0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_follows_the_solution_of_its_master_equation() {
        let (selection, reproduction, time) = (0.7, 1.3, 0.6f64);
        let events = [([1, 2], [1, 0], selection), ([1, 0], [1, 1], reproduction)];
        let table = EventTable::new(3, events.map(|(from, to, rate)| Event { from, to, rate }));
        let [unhurt, unfilled] = [selection, reproduction].map(|rate| f64::exp(-rate * time));
        let gap = selection / (reproduction - selection) * (unhurt - unfilled);
        let found = table.propagate([2, 1], time);
        assert_eq!(Vec::from_iter(found.iter().map(|own| own.0)), [[0, 1], [1, 1]]);
        assert!((found[0].1 - gap).abs() < 1e-14, "{found:?}");
        assert!((found[1].1 - (1.0 - unhurt - gap)).abs() < 1e-14, "{found:?}");
        assert!(table.propagate([2, 0], time).is_empty());
    }
}
