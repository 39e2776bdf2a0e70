//! What the end of a run has settled, and what it has left open.

use std::collections::HashMap;

use crate::kinetics::{Stillness, Transitions};
use crate::models::Scenario;
use crate::simulation::{RunState, Stop};

#[derive(Debug, Clone, Copy, Default)]
pub struct Prospects {
    /// The index of the species that is alone for good.
    pub winner: Option<usize>,
    /// If there is none: a bit for the index of each species that could still win.
    pub contenders: u16,
    pub stillness: Stillness,
}

impl Prospects {
    /// Without the model's rules, any species that is left may win.
    pub fn by_counts(end: &RunState) -> Self {
        let stillness = match end.stop {
            Some(Stop::Frozen) => Stillness::Frozen,
            Some(Stop::Absorbed) => Stillness::Absorbed,
            _ => Stillness::Reacting,
        };
        let is_open = stillness == Stillness::Reacting && end.winner().is_none();
        let contenders = set_of(end, |species| is_open && end.counts[species] > 0);
        Self { winner: end.winner(), contenders, stillness }
    }
}

fn set_of(end: &RunState, is_member: impl Fn(usize) -> bool) -> u16 {
    (0..end.counts.len()).filter(|&species| is_member(species)).map(|species| 1 << species).sum()
}

/// Judges the runs of one model by its rules. Millions of runs end in only a few ways, so it
/// remembers those.
pub struct Judge {
    transitions: Transitions,
    species: usize,
    by_census: HashMap<u64, Prospects>,
}

impl Judge {
    pub fn new(scenario: &dyn Scenario) -> Self {
        let (transitions, species) = (scenario.transitions(), scenario.describe().species.len());
        Self { transitions, species, by_census: HashMap::new() }
    }

    /// `None` if the `end` has another number of species than the model.
    pub fn prospects(&mut self, end: &RunState) -> Option<Prospects> {
        let (transitions, counts) = (&self.transitions, &end.counts);
        if counts.len() != self.species {
            return None;
        }
        let by_rules = *self.by_census.entry(transitions.census(counts)).or_insert_with(|| {
            let is_for_good =
                transitions.arrivals(counts).next().is_none() && !transitions.can_decline(counts);
            let winner = end.winner().filter(|_| is_for_good);
            let could_win =
                |species| winner.is_none() && transitions.could_win(species as u8 + 1, counts);
            let stillness = transitions.stillness(counts);
            Prospects { winner, contenders: set_of(end, could_win), stillness }
        });
        Some(match end.stop {
            // That rule asks only that no rival can come back.
            Some(Stop::Winner) => Prospects { winner: end.winner(), contenders: 0, ..by_rules },
            _ => by_rules,
        })
    }
}
