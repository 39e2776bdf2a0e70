//! A process's events, compiled to a Boolean circuit on bit planes.
//!
//! The first half of the circuit does not depend on the cells. It compares the runs' numbers with
//! some bounds, and makes masks of the runs whose numbers lie between two bounds. The second half
//! is a list of terms. A term changes the runs that are in its mask and in one of its pairs of
//! states.

use std::collections::BTreeMap;
use std::ops::Range;

use super::chances::{NUMBERS, SHARED_DIGITS, of_events, of_exchange};
use crate::kinetics::Transition;
use crate::kinetics::circuits::change::{Change, NewState, new_states};
use crate::kinetics::circuits::units::Threshold;
use crate::kinetics::events::EventTable;
use crate::world::EMPTY;

/// In place of the state of a neighbour, this matches any state.
pub const ANY: u8 = 16;
/// In place of the state of a neighbour, this matches no state.
pub const NOBODY: u8 = 17;

/// The number of bounds that need no comparison, and come first: no number is below 0, and every
/// number is below [`NUMBERS`].
pub const GIVEN_BOUNDS: usize = 2;

/// A bound on the runs' numbers, split into the digits that each run draws and the digits that the
/// group shares.
#[derive(Clone)]
pub struct Bound {
    pub of_run: Threshold,
    pub shared: u64,
}

/// The part of a mask for one habitat class: the runs whose numbers lie between two bounds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval {
    pub class: u8,
    pub bounds: [usize; 2],
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mask {
    pub intervals: Vec<Interval>,
    /// Whether the mask is empty when the neighbour is behind a wall.
    pub needs_partner: bool,
}

#[derive(Clone)]
pub struct Term {
    pub mask: usize,
    /// The pairs of states that the term changes, as the actor and its neighbour. No actor appears
    /// twice.
    pub members: Vec<[u8; 2]>,
    /// The neighbour's state in `members` for the actors 0 to 3, or [`NOBODY`].
    pub partners: [u8; 4],
    pub change: Change,
}

#[derive(Clone)]
pub struct Circuit {
    /// The bounds after the [`GIVEN_BOUNDS`].
    pub bounds: Vec<Bound>,
    pub masks: Vec<Mask>,
    /// Whether the process has exchange. If so, the first mask holds the runs that swap.
    pub has_exchange: bool,
    /// Whether an attempt of an empty site can change anything.
    pub has_empty_actors: bool,
    pub terms: Vec<Term>,
}

/// Adds an `item` to those that are `numbered`, unless it is there, and returns its number.
fn number_of<T: Ord>(numbered: &mut BTreeMap<T, usize>, item: T) -> usize {
    let next = numbered.len();
    *numbered.entry(item).or_insert(next)
}

fn in_order<T>(numbered: BTreeMap<T, usize>) -> impl Iterator<Item = T> {
    BTreeMap::from_iter(numbered.into_iter().map(|(item, number)| (number, item))).into_values()
}

impl Circuit {
    pub fn new(tables: &[EventTable], exchange: f64, attempts: f64) -> Self {
        let (mut bounds, mut masks) = (BTreeMap::from([(0, 0), (NUMBERS, 1)]), BTreeMap::new());
        let mut interval = |class: usize, numbers: Range<u64>| Interval {
            class: class as u8,
            bounds: [numbers.start, numbers.end].map(|number| number_of(&mut bounds, number)),
        };
        if exchange > 0.0 {
            let intervals =
                (0..tables.len()).map(|class| interval(class, of_exchange(exchange, attempts)));
            number_of(&mut masks, Mask { intervals: intervals.collect(), needs_partner: true });
        }
        let mut events = BTreeMap::<Transition, Vec<Interval>>::new();
        for (class, table) in tables.iter().enumerate() {
            for (transition, numbers) in of_events(table, exchange, attempts) {
                events.entry(transition).or_default().push(interval(class, numbers));
            }
        }
        let has_empty_actors =
            exchange > 0.0 || events.keys().any(|transition| transition.sides()[0][0] == EMPTY);
        let mut alike = BTreeMap::<(usize, [NewState; 2]), Vec<Vec<[u8; 2]>>>::new();
        for (transition, intervals) in events {
            let (member, new_states) = match transition {
                Transition::Site { from, to } => {
                    ([from, ANY], [NewState::State(to), NewState::Itself])
                }
                Transition::Pair { from, to } => (from, new_states(from, to)),
            };
            let mask = number_of(&mut masks, Mask { intervals, needs_partner: member[1] != ANY });
            let lists = alike.entry((mask, new_states)).or_default();
            match lists.iter_mut().find(|list| list.iter().all(|listed| listed[0] != member[0])) {
                Some(list) => list.push(member),
                None => lists.push(vec![member]),
            }
        }
        let terms = alike.into_iter().flat_map(|((mask, new_states), lists)| {
            lists.into_iter().map(move |members| {
                let member_of = |actor: u8| members.iter().find(|member| member[0] == actor);
                let partners = [0, 1, 2, 3]
                    .map(member_of)
                    .map(|found| found.map_or(NOBODY, |member| member[1]));
                Term { mask, partners, members, change: Change::new(new_states) }
            })
        });
        let bound = |number: u64| Bound {
            of_run: Threshold::new((number >> SHARED_DIGITS) as u32),
            shared: number % (1 << SHARED_DIGITS),
        };
        Self {
            bounds: in_order(bounds).skip(GIVEN_BOUNDS).map(bound).collect(),
            masks: in_order(masks).collect(),
            has_exchange: exchange > 0.0,
            has_empty_actors,
            terms: terms.collect(),
        }
    }
}
