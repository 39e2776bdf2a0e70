//! What becomes of a pair in one pass: for each ordered pair of states, its outcomes and their chances.
//!
//! Unless its cells' habitats differ, a pair is first turned round with probability 1/2. An outcome and
//! its mirror image then need only one entry, with twice the chance. Next the pair draws one of 1024
//! units. A common outcome owns whole units, which vectors can look up. The lowest units are shared by
//! all that is left of every chance, and a pair that draws one of those takes a whole random word to decide.

use super::bond::Bond;
use super::draws::OUTCOME_DIGITS;
use crate::kinetics::circuits::change::{NewState, new_states};
use crate::kinetics::events::{Pair, mirrored};

const UNITS: f64 = (1 << OUTCOME_DIGITS) as f64;

/// An outcome with fewer units costs less to decide pair by pair than to look up for all.
const FEWEST_UNITS: f64 = 3.0;

/// A common outcome. It owns the units below `end` that no earlier one has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Common {
    pub end: u32,
    pub new_states: [NewState; 2],
}

#[derive(Debug, Clone)]
pub struct Row {
    pub from: Pair,
    pub common: Vec<Common>,
    /// Each outcome owns the random words up to its own that no earlier one has. The last is no change.
    remainders: Vec<(u64, Pair)>,
}

#[derive(Debug, Clone)]
pub struct Outcomes {
    /// How many units are shared.
    pub shared: u32,
    /// Whether a pair is turned round at random.
    pub turns: bool,
    states: usize,
    /// One for each pair, in the order of their states.
    pub rows: Vec<Row>,
}

impl Row {
    pub fn can_change(&self) -> bool {
        self.remainders.len() > 1
    }
}

impl Outcomes {
    /// For a pair whose sites pick only each other for that `time`, in which no pair has more than
    /// a third of an event on average. So no row runs out of units.
    pub fn new(bond: &Bond, time: f64) -> Self {
        let rows = Vec::from_iter(bond.table.pairs().map(|from| (from, units(bond, from, time))));
        let most = |part: &dyn Fn(f64) -> f64| {
            let sum = |(_, row): &(Pair, Vec<(Pair, f64)>)| row.iter().map(|own| part(own.1)).sum();
            rows.iter().map(sum).fold(0.0, f64::max).ceil()
        };
        let whole = |units: f64| if units < FEWEST_UNITS { 0.0 } else { units.floor() };
        // One row's many rare outcomes may leave another's common ones no room.
        let has_room = most(&|units| units - whole(units)) + most(&whole) < UNITS;
        let whole = |units: f64| if has_room { whole(units) } else { 0.0 };
        let shared = most(&|units| units - whole(units)).max(1.0);
        assert!(shared < UNITS, "the pass is too long");
        Self::with_shares(bond, rows, shared, &whole)
    }

    /// The same with all units shared, so that a word alone decides.
    pub fn by_words(bond: &Bond, time: f64) -> Self {
        let rows = bond.table.pairs().map(|from| (from, units(bond, from, time)));
        Self::with_shares(bond, rows.collect(), UNITS, &|_| 0.0)
    }

    /// An entry of so many units owns `whole` of them.
    fn with_shares(
        bond: &Bond,
        rows: Vec<(Pair, Vec<(Pair, f64)>)>,
        shared: f64,
        whole: &dyn Fn(f64) -> f64,
    ) -> Self {
        let row = |(from, units): (Pair, Vec<(Pair, f64)>)| {
            let mut row = Row { from, common: Vec::new(), remainders: Vec::new() };
            let (mut end, mut sum) = (shared, 0.0);
            for (to, units) in units {
                let owned = whole(units);
                if owned > 0.0 {
                    end += owned;
                    row.common.push(Common { end: end as u32, new_states: new_states(from, to) });
                }
                sum += (units - owned) / shared;
                row.remainders.push(((sum * 2f64.powi(64)) as u64, to));
            }
            row.remainders.push((u64::MAX, from));
            row
        };
        Self {
            shared: shared as u32,
            turns: bond.is_symmetric,
            states: bond.table.states,
            rows: rows.into_iter().map(row).collect(),
        }
    }

    #[inline(always)]
    fn row(&self, [a, b]: Pair) -> &Row {
        &self.rows[usize::from(a) * self.states + usize::from(b)]
    }

    /// For a pair that has been turned, and has drawn a `unit` that is not shared.
    pub fn common(&self, pair: Pair, unit: u32) -> Pair {
        let Some(outcome) = self.row(pair).common.iter().find(|own| unit < own.end) else {
            return pair;
        };
        [0, 1].map(|side| match outcome.new_states[side] {
            NewState::Itself => pair[side],
            NewState::Partner => pair[1 - side],
            NewState::State(state) => state,
        })
    }

    /// For one that has drawn a shared unit, and then this `word`.
    #[inline(always)]
    pub fn rare(&self, pair: Pair, word: u64) -> Pair {
        let remainders = &self.row(pair).remainders;
        remainders[remainders.partition_point(|own| own.0 < word)].1
    }
}

/// The entries of one row, each with its chance in units.
fn units(bond: &Bond, from: Pair, time: f64) -> Vec<(Pair, f64)> {
    // Of two mirror images, the entry goes to the one in which the first cell stays as it is.
    let rank = |from: Pair, to: Pair| (from[0] != to[0], from, to);
    let entry = |(to, chance): (Pair, f64)| {
        let (own, other) = (rank(from, to), rank(mirrored(from), mirrored(to)));
        match bond.is_symmetric && own != other {
            true => (own < other).then_some((to, 2.0 * chance * UNITS)),
            false => Some((to, chance * UNITS)),
        }
    };
    let mut entries = Vec::from_iter(bond.propagate(from, time).into_iter().filter_map(entry));
    entries.sort_by_key(|&(to, _)| new_states(from, to));
    entries
}
