//! What the end of a run has settled, and what it has left open.

use std::collections::HashMap;

use crate::kinetics::{Stillness, Transitions};
use crate::models::Scenario;
use crate::simulation::{RunState, Stop};

#[derive(Debug, Clone, Copy, Default)]
pub struct Prospects {
    /// The index of the species that is alone and will stay so.
    pub winner: Option<usize>,
    /// A bit for the index of each species that could still win, if there is no winner.
    pub contenders: u16,
    pub stillness: Stillness,
}

impl Prospects {
    /// Judges an `end` without the model's rules, so that any species that is left could win.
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

/// A bit for the index of each species that `is_member`.
fn set_of(end: &RunState, is_member: impl Fn(usize) -> bool) -> u16 {
    (0..end.counts.len()).filter(|&species| is_member(species)).map(|species| 1 << species).sum()
}

/// Judges the runs of one model by its rules. Millions of runs end in only a few ways, so the
/// verdicts are cached.
pub struct Judge {
    transitions: Transitions,
    species: usize,
    /// The verdict for each [`Transitions::census`] that has been seen.
    by_census: HashMap<u64, Prospects>,
}

impl Judge {
    pub fn new(scenario: &dyn Scenario) -> Self {
        let (transitions, species) = (scenario.transitions(), scenario.describe().species.len());
        Self { transitions, species, by_census: HashMap::new() }
    }

    /// Judges an `end`, unless it has another number of species than the model.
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
            // This stop rule asks only that no rival can come back.
            Some(Stop::Winner) => Prospects { winner: end.winner(), contenders: 0, ..by_rules },
            _ => by_rules,
        })
    }
}
