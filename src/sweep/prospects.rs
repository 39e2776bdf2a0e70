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
    /// The step in which the winner has won, if there is one and the end of the run tells.
    pub win_step: Option<u64>,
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
        let stops_at_win = matches!(end.stop, Some(Stop::Winner | Stop::Extinction));
        let win_step = end.winner().filter(|_| stops_at_win).map(|_| end.step);
        Self { winner: end.winner(), contenders, stillness, win_step }
    }
}

/// A bit for the index of each species that `is_member`.
fn set_of(end: &RunState, is_member: impl Fn(usize) -> bool) -> u16 {
    (0..end.counts.len()).filter(|&species| is_member(species)).map(|species| 1 << species).sum()
}

/// How the step of a species' win follows from the end of a run that went on after it.
#[derive(Clone, Copy)]
struct WinClues {
    /// Whether no count can change once the species is alone, so that its win absorbs the world.
    absorbs: bool,
    /// Whether it has one rival and neither can come back, so that the first extinction is its win.
    is_first_extinction: bool,
}

/// Judges the runs of one model by its rules. Millions of runs end in only a few ways, so the
/// verdicts are cached.
pub struct Judge {
    transitions: Transitions,
    /// The number of sites or bots.
    pub places: u64,
    /// An entry for each species.
    clues: Vec<WinClues>,
    /// The verdict for each [`Transitions::census`] that has been seen.
    by_census: HashMap<u64, Prospects>,
}

impl Judge {
    pub fn new(scenario: &dyn Scenario) -> Self {
        let (transitions, description) = (scenario.transitions(), scenario.describe());
        let (species, places) = (description.species.len(), description.world.places() as u64);
        // Two individuals among empty sites can do all that any number of them can.
        let alone = |index| Vec::from_iter((0..species).map(|other| 2 * u64::from(other == index)));
        let clues = (0..species).map(|index| WinClues {
            absorbs: places > 2 && transitions.is_absorbed(&alone(index)),
            is_first_extinction: species == 2
                && [0, 1].iter().all(|&left| transitions.arrivals(&alone(left)).next().is_none()),
        });
        Self { places, clues: clues.collect(), transitions, by_census: HashMap::new() }
    }

    /// Judges an `end`, unless it has another number of species than the model.
    pub fn prospects(&mut self, end: &RunState) -> Option<Prospects> {
        let (transitions, counts) = (&self.transitions, &end.counts);
        if counts.len() != self.clues.len() {
            return None;
        }
        let by_rules = *self.by_census.entry(transitions.census(counts)).or_insert_with(|| {
            let is_for_good =
                transitions.arrivals(counts).next().is_none() && !transitions.can_decline(counts);
            let winner = end.winner().filter(|_| is_for_good);
            let could_win =
                |species| winner.is_none() && transitions.could_win(species as u8 + 1, counts);
            let stillness = transitions.stillness(counts);
            Prospects { winner, contenders: set_of(end, could_win), stillness, win_step: None }
        });
        let prospects = match end.stop {
            // This stop rule asks only that no rival can come back.
            Some(Stop::Winner) => Prospects { winner: end.winner(), contenders: 0, ..by_rules },
            _ => by_rules,
        };
        let win_step = prospects.winner.and_then(|winner| match (end.stop, self.clues[winner]) {
            (Some(Stop::Winner | Stop::Extinction), _)
            | (Some(Stop::Absorbed | Stop::Frozen), WinClues { absorbs: true, .. }) => {
                Some(end.step)
            }
            (_, WinClues { is_first_extinction: true, .. }) => {
                Some(end.first_extinction.unwrap_or(0))
            }
            _ => None,
        });
        Some(Prospects { win_step, ..prospects })
    }
}
