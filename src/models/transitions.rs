//! What a model's rules can still do to a world, as far as its counts tell.

use std::sync::LazyLock;

use crate::world::{EMPTY, species};

/// What one event does. A state is 0 for empty, or a species from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Transition {
    Site {
        from: u8,
        to: u8,
    },
    /// The site that acts, and then the neighbour that it has picked.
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
            self.sides().map(|side| side.iter().filter(|&&own| own == state).count());
        after < before
    }
}

/// Those of a model that change a count.
#[derive(Debug, Clone)]
pub struct Transitions {
    sites: u64,
    list: Vec<Transition>,
}

/// Of rock, paper and scissors that convert their prey.
pub static CYCLIC: LazyLock<Transitions> = LazyLock::new(|| {
    let conversion = |own| Transition::Pair { from: [own, species::prey_of(own)], to: [own; 2] };
    Transitions::new(u64::MAX, (1..=3).map(conversion))
});

/// A bit for each state.
fn set_of(states: &[u8]) -> u16 {
    states.iter().fold(0, |set, state| set | 1 << state)
}

impl Transitions {
    pub fn new(sites: u64, possible: impl IntoIterator<Item = Transition>) -> Self {
        let changes_a_count =
            |own: &Transition| own.sides()[0].iter().any(|&from| own.lowers(from));
        let mut list = Vec::from_iter(possible.into_iter().filter(changes_a_count));
        list.sort_unstable();
        list.dedup();
        Self { sites, list }
    }

    fn count_of(&self, state: u8, counts: &[u64]) -> u64 {
        match state {
            EMPTY => self.sites.saturating_sub(counts.iter().sum()),
            _ => counts[usize::from(state) - 1],
        }
    }

    /// Whether none has the states that it needs, so that no count can change again.
    pub fn is_absorbed(&self, counts: &[u64]) -> bool {
        !self.list.iter().any(|own| match *own.sides()[0] {
            [a, b] if a == b => self.count_of(a, counts) > 1,
            ref states => states.iter().all(|&state| self.count_of(state, counts) > 0),
        })
    }

    /// Those that may yet happen, now or after others have.
    fn ahead(&self, counts: &[u64]) -> impl Iterator<Item = &Transition> {
        let present = (0..=counts.len() as u8).filter(|&state| self.count_of(state, counts) > 0);
        let mut states = present.fold(0, |set, state| set | 1 << state);
        if self.is_absorbed(counts) {
            states = 0;
        }
        let possible = move |states: u16| {
            self.list.iter().filter(move |own| set_of(own.sides()[0]) & !states == 0)
        };
        loop {
            let before = states;
            possible(before).for_each(|own| states |= set_of(own.sides()[1]));
            if states == before {
                return possible(states);
            }
        }
    }

    /// The species that are absent, and may yet appear. They count from 1.
    pub fn arrivals(&self, counts: &[u64]) -> impl Iterator<Item = u8> {
        let made = self.ahead(counts).fold(0, |set, own| set | set_of(own.sides()[1]));
        (1..).zip(counts).filter(move |&(own, &n)| n == 0 && made >> own & 1 == 1).map(|own| own.0)
    }

    /// Whether the count of any species may yet fall.
    pub fn can_decline(&self, counts: &[u64]) -> bool {
        self.ahead(counts).any(|own| (1..=counts.len() as u8).any(|species| own.lowers(species)))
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
        assert_eq!(CYCLIC.arrivals(&[4, 5, 0]).count(), 0);
    }
}
