//! What a model's rules can still do to a world, as far as its counts tell.

use std::fmt::Debug;
use std::sync::Arc;

use crate::world::{EMPTY, species};

/// What one event does. A state is 0 for empty, or a species from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Transition {
    Site {
        from: u8,
        to: u8,
    },
    /// The first state is that of the site that acts, and the second is that of the neighbour that
    /// it has picked.
    Pair {
        from: [u8; 2],
        to: [u8; 2],
    },
}

impl Transition {
    /// The states before and after.
    pub fn sides(&self) -> [&[u8]; 2] {
        match self {
            Self::Site { from, to } => [from, to].map(std::slice::from_ref),
            Self::Pair { from, to } => [from, to],
        }
    }

    /// Whether it leaves fewer sites in a `state`.
    pub fn lowers(&self, state: u8) -> bool {
        let [before, after] =
            self.sides().map(|side| side.iter().filter(|&&site| site == state).count());
        after < before
    }

    /// The predator and its prey, if a site removes a neighbour of another species.
    pub fn attack(&self) -> Option<(u8, u8)> {
        let Self::Pair { from: [predator, prey], to } = *self else { return None };
        let are_rivals = predator != prey && predator != EMPTY && prey != EMPTY;
        (are_rivals && !to.contains(&prey)).then_some((predator, prey))
    }
}

/// What can still change in a world. Each variant is more at rest than the one before.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stillness {
    /// A count can still change.
    #[default]
    Reacting,
    /// No count can change, but individuals can still move.
    Absorbed,
    /// No cell can change.
    Frozen,
}

/// Rules whose rates may be 0 for want of a state that their transitions do not name.
pub trait Conditions: Debug + Send + Sync {
    /// The transitions that may have a rate, at any time, in a world that has no other states than
    /// this set of `states`. They are sorted.
    fn possible(&self, states: u16) -> Arc<[Transition]>;
}

/// Every transition that a model has. From these and the counts alone, it judges what can still
/// happen. It ignores where the individuals are, so it may take a world that is stuck for one that
/// can change.
#[derive(Debug, Clone)]
pub struct Transitions {
    sites: u64,
    /// The transitions that change a count.
    reactions: Vec<Transition>,
    /// The transitions that only rearrange the cells.
    moves: Vec<Transition>,
    /// Whether any two neighbours can change places.
    has_exchange: bool,
    conditions: Option<Arc<dyn Conditions>>,
}

/// The set of these states, with a bit for each.
pub fn set_of(states: &[u8]) -> u16 {
    states.iter().fold(0, |set, state| set | 1 << state)
}

impl Transitions {
    /// For a world of `sites` sites. Transitions that change nothing are left out.
    pub fn new(sites: u64, possible: impl IntoIterator<Item = Transition>) -> Self {
        let mut all = Vec::from_iter(possible);
        all.retain(|transition| transition.sides()[0] != transition.sides()[1]);
        all.sort_unstable();
        all.dedup();
        let (reactions, moves) = all.into_iter().partition(|transition| {
            transition.sides()[0].iter().any(|&state| transition.lowers(state))
        });
        Self { sites, reactions, moves, has_exchange: false, conditions: None }
    }

    /// Adds the swapping of any two neighbours, unless its `rate` is 0.
    pub fn with_exchange(self, rate: f64) -> Self {
        Self { has_exchange: rate > 0.0, ..self }
    }

    pub fn with_conditions(self, conditions: Option<Arc<dyn Conditions>>) -> Self {
        Self { conditions, ..self }
    }

    /// The transitions of rock, paper and scissors, which convert their prey, and step to empty
    /// sites if they `can_move`.
    pub fn of_gestures(sites: u64, can_move: bool) -> Self {
        let conversion =
            |actor| Transition::Pair { from: [actor, species::prey_of(actor)], to: [actor; 2] };
        let step = |actor| Transition::Pair { from: [actor, EMPTY], to: [EMPTY, actor] };
        Self::new(sites, (1..=3).map(conversion).chain((1..=3).filter(|_| can_move).map(step)))
    }

    fn count_of(&self, state: u8, counts: &[u64]) -> u64 {
        match state {
            EMPTY => self.sites.saturating_sub(counts.iter().sum()),
            _ => counts[usize::from(state) - 1],
        }
    }

    /// The set of the states that have a site.
    fn present(&self, counts: &[u64]) -> u16 {
        let states = (0..=counts.len() as u8).filter(|&state| self.count_of(state, counts) > 0);
        states.fold(0, |set, state| set | 1 << state)
    }

    /// Those of the `transitions` that can have a rate in a world of this set of `states`.
    fn among<'a>(
        &self,
        transitions: &'a [Transition],
        states: u16,
    ) -> impl Iterator<Item = &'a Transition> + use<'a> {
        let possible = self.conditions.as_ref().map(|rules| rules.possible(states));
        transitions.iter().filter(move |transition| match &possible {
            Some(possible) => possible.binary_search(transition).is_ok(),
            None => set_of(transition.sides()[0]) & !states == 0,
        })
    }

    /// Whether any of the `transitions` finds the states that it needs.
    fn can_happen(&self, transitions: &[Transition], counts: &[u64]) -> bool {
        self.among(transitions, self.present(counts)).any(|transition| {
            match *transition.sides()[0] {
                [a, b] if a == b => self.count_of(a, counts) > 1,
                _ => true,
            }
        })
    }

    /// Whether no count can change again.
    pub fn is_absorbed(&self, counts: &[u64]) -> bool {
        !self.can_happen(&self.reactions, counts)
    }

    /// Whether the world has yet to be absorbed. A model that never changes a count is absorbed from the
    /// start, and so counts as a survivor until it is frozen.
    pub fn is_survivor(&self, counts: &[u64]) -> bool {
        if self.has_reactions() {
            !self.is_absorbed(counts)
        } else {
            self.stillness(counts) != Stillness::Frozen
        }
    }

    pub fn stillness(&self, counts: &[u64]) -> Stillness {
        if !self.is_absorbed(counts) {
            return Stillness::Reacting;
        }
        let states = self.present(counts).count_ones();
        match (self.has_exchange && states > 1) || self.can_happen(&self.moves, counts) {
            true => Stillness::Absorbed,
            false => Stillness::Frozen,
        }
    }

    /// Whether anything changes a count, from any start.
    pub fn has_reactions(&self) -> bool {
        !self.reactions.is_empty()
    }

    /// Whether anything rearranges the cells and changes no count.
    pub fn has_moves(&self) -> bool {
        self.has_exchange || !self.moves.is_empty()
    }

    /// A key that records whether each state has no site, one site, or more. Every judgement here
    /// gives the same answer for `counts` with the same key.
    pub fn census(&self, counts: &[u64]) -> u64 {
        let states = 0..=counts.len() as u8;
        states.fold(0, |census, state| 3 * census + self.count_of(state, counts).min(2))
    }

    /// Whether a world that had the counts `before` is sure to have their [census](Self::census) still,
    /// given that one part of it now has these `counts` and at least this many `empty` sites.
    pub fn keeps_census(&self, before: &[u64], counts: &[u64], empty: u64) -> bool {
        (0..).zip([&empty].into_iter().chain(counts)).all(|(state, &in_part)| {
            match self.count_of(state, before) {
                0 => self.ahead(before).all(|reaction| !reaction.sides()[1].contains(&state)),
                1 => false,
                _ => in_part > 1,
            }
        })
    }

    /// Whether an individual can die by itself.
    pub fn has_death(&self) -> bool {
        self.reactions.iter().any(|reaction| matches!(reaction, Transition::Site { to: EMPTY, .. }))
    }

    /// Whether the `predator` can remove the `prey`. Both count from 1.
    pub fn has_attack(&self, predator: u8, prey: u8) -> bool {
        self.reactions.iter().any(|reaction| reaction.attack() == Some((predator, prey)))
    }

    /// The reactions that may still happen, either now or after other reactions have made their
    /// states.
    fn ahead(&self, counts: &[u64]) -> impl Iterator<Item = &Transition> {
        let mut states = if self.is_absorbed(counts) { 0 } else { self.present(counts) };
        let possible = |states| self.among(&self.reactions, states);
        loop {
            let before = states;
            possible(before).for_each(|reaction| states |= set_of(reaction.sides()[1]));
            if states == before {
                return possible(states);
            }
        }
    }

    /// The species that are absent, and may yet appear. They count from 1.
    pub fn arrivals(&self, counts: &[u64]) -> impl Iterator<Item = u8> {
        let made = self.ahead(counts).fold(0, |set, reaction| set | set_of(reaction.sides()[1]));
        let may_arrive =
            move |&(species, &count): &(u8, &u64)| count == 0 && made >> species & 1 == 1;
        (1..).zip(counts).filter(may_arrive).map(|(species, _)| species)
    }

    /// Whether the count of any species may yet fall.
    pub fn can_decline(&self, counts: &[u64]) -> bool {
        self.ahead(counts)
            .any(|reaction| (1..=counts.len() as u8).any(|species| reaction.lowers(species)))
    }

    /// Whether a `species`, from 1, may yet be the only one: it is there or may appear, and each
    /// of its rivals may decline.
    pub fn could_win(&self, species: u8, counts: &[u64]) -> bool {
        let is_present = |state: u8| self.count_of(state, counts) > 0;
        let mut rivals = (1..=counts.len() as u8).filter(|&other| other != species);
        let may_go = |rival| self.ahead(counts).any(|reaction| reaction.lowers(rival));
        (is_present(species) || self.arrivals(counts).any(|arrival| arrival == species))
            && rivals.all(|rival| !is_present(rival) || may_go(rival))
    }
}

#[cfg(test)]
mod tests {
    use super::Transition::{Pair, Site};
    use super::*;

    #[test]
    fn a_world_is_absorbed_when_no_rule_that_changes_a_count_has_its_states() {
        let world = |list: &[Transition]| Transitions::new(9, list.iter().copied());
        let (birth, hop) = (Pair { from: [1, 0], to: [1, 1] }, Pair { from: [1, 2], to: [2, 1] });
        assert!(!world(&[birth, hop]).is_absorbed(&[4, 4]));
        assert!(world(&[birth, hop]).is_absorbed(&[5, 4]));
        assert!(world(&[birth, hop]).is_absorbed(&[0, 4]));
        let annihilation = world(&[Pair { from: [1, 1], to: [0, 0] }]);
        assert!(annihilation.is_absorbed(&[1]) && !annihilation.is_absorbed(&[2]));
        let immigration = world(&[Site { from: 0, to: 1 }]);
        assert!(immigration.is_absorbed(&[9]) && !immigration.is_absorbed(&[0]));
    }

    #[test]
    fn a_species_may_arrive_by_way_of_other_states() {
        let chain = Transitions::new(9, [Site { from: 1, to: 0 }, Site { from: 0, to: 2 }]);
        assert!(chain.arrivals(&[9, 0, 0]).eq([2]));
        assert!(chain.can_decline(&[9, 0, 0]) && !chain.can_decline(&[0, 3, 0]));
        assert_eq!(Transitions::of_gestures(9, true).arrivals(&[4, 5, 0]).count(), 0);
    }

    #[test]
    fn a_world_is_frozen_when_nothing_can_move_either() {
        let game = Transitions::of_gestures(9, true);
        assert_eq!(game.stillness(&[4, 5, 0]), Stillness::Reacting);
        assert_eq!(game.stillness(&[0, 8, 0]), Stillness::Absorbed);
        assert_eq!(game.stillness(&[0, 9, 0]), Stillness::Frozen);
        let idle = Transitions::new(9, [Pair { from: [1, 2], to: [1, 2] }]);
        assert_eq!(idle.stillness(&[4, 4]), Stillness::Frozen);
        let stirred = idle.with_exchange(1.0);
        assert_eq!(stirred.stillness(&[8, 0]), Stillness::Absorbed);
        assert_eq!(stirred.stillness(&[0, 0]), Stillness::Frozen);
    }

    #[test]
    fn a_species_could_win_if_it_can_be_there_and_its_rivals_can_go() {
        let winners = |transitions: &Transitions, counts: &[u64]| {
            Vec::from_iter((1..=3).filter(|&species| transitions.could_win(species, counts)))
        };
        let game = Transitions::of_gestures(9, true);
        assert_eq!(winners(&game, &[1, 1, 1]), [1, 2, 3]);
        assert_eq!(winners(&game, &[4, 1, 0]), [2], "nothing is left that beats paper");
        let mutation = Transitions::new(9, [Site { from: 1, to: 2 }]);
        assert_eq!(winners(&mutation, &[9, 0, 0]), [1, 2]);
        assert!(winners(&mutation, &[0, 4, 5]).is_empty());
    }
}
