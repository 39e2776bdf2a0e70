//! The outcomes of one pass for each ordered pair of states, as a two-level lookup table.
//!
//! ```text
//! turn the pair round with the chance 1/2, unless its cells have different tables
//! draw one of 1024 units
//! if a common outcome owns that unit, take the outcome
//! if the unit is shared, draw a whole random word, and let that choose the outcome
//! turn the pair back
//! ```
//!
//! Thanks to the turning, an outcome and its mirror image need only one entry, with twice the
//! chance. A common outcome owns whole units, which vectors can look up. What remains of every
//! chance goes into the lowest units, which are shared. So no chance is rounded to whole units.

use super::bond::Bond;
use super::draws::OUTCOME_DIGITS;
use crate::kinetics::circuits::change::{NewState, new_states};
use crate::kinetics::events::{Pair, mirrored};

const UNITS: f64 = (1 << OUTCOME_DIGITS) as f64;

/// An outcome with fewer units costs less to decide pair by pair than to look up for all.
const FEWEST_UNITS: f64 = 3.0;

/// An outcome that owns whole units: from the end of the previous outcome up to `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CommonOutcome {
    pub end: u32,
    pub new_states: [NewState; 2],
}

/// The outcomes of one pair of states.
#[derive(Debug, Clone)]
pub struct OutcomeRow {
    pub from: Pair,
    pub common: Vec<CommonOutcome>,
    /// The outcomes for a shared unit, each with the highest random word that chooses it. The last
    /// entry leaves the pair as it is.
    remainders: Vec<(u64, Pair)>,
}

#[derive(Debug, Clone)]
pub struct PairOutcomes {
    /// The number of units that are shared.
    pub shared: u32,
    /// Whether a pair is turned round at random.
    pub turns: bool,
    states: usize,
    /// One row for each pair of states, in the order of their numbers.
    pub rows: Vec<OutcomeRow>,
}

impl OutcomeRow {
    pub fn can_change(&self) -> bool {
        self.remainders.len() > 1
    }
}

impl PairOutcomes {
    /// The table for a pair whose sites pick only each other for this `time`. In that time no pair
    /// has more than a third of an event on average, so no row runs out of units.
    pub fn new(bond: &Bond, time: f64) -> Self {
        let rows = Vec::from_iter(bond.table.pairs().map(|from| (from, units(bond, from, time))));
        let most = |part: &dyn Fn(f64) -> f64| {
            let sum = |(_, row): &(Pair, Vec<(Pair, f64)>)| {
                row.iter().map(|&(_, units)| part(units)).sum()
            };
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

    /// Like [`PairOutcomes::new`], but all units are shared, so [`PairOutcomes::rare`] alone
    /// decides.
    pub fn by_words(bond: &Bond, time: f64) -> Self {
        let rows = bond.table.pairs().map(|from| (from, units(bond, from, time)));
        Self::with_shares(bond, rows.collect(), UNITS, &|_| 0.0)
    }

    /// `whole` maps the chance of an outcome, in units, to the number of units that it owns.
    fn with_shares(
        bond: &Bond,
        rows: Vec<(Pair, Vec<(Pair, f64)>)>,
        shared: f64,
        whole: &dyn Fn(f64) -> f64,
    ) -> Self {
        let row = |(from, units): (Pair, Vec<(Pair, f64)>)| {
            let mut row = OutcomeRow { from, common: Vec::new(), remainders: Vec::new() };
            let (mut end, mut sum) = (shared, 0.0);
            for (to, units) in units {
                let owned = whole(units);
                if owned > 0.0 {
                    end += owned;
                    row.common
                        .push(CommonOutcome { end: end as u32, new_states: new_states(from, to) });
                }
                sum += (units - owned) / shared;
                row.remainders.push(((sum * 2f64.powi(64)) as u64, to));
            }
            row.remainders.push((u64::MAX, from));
            row
        };
        let rows = rows.into_iter().map(row).collect();
        Self { shared: shared as u32, turns: bond.is_symmetric, states: bond.table.states, rows }
    }

    #[inline(always)]
    fn row(&self, [a, b]: Pair) -> &OutcomeRow {
        &self.rows[usize::from(a) * self.states + usize::from(b)]
    }

    /// The outcome for a pair, already turned, that has drawn a `unit` that is not shared.
    pub fn common(&self, pair: Pair, unit: u32) -> Pair {
        let Some(outcome) = self.row(pair).common.iter().find(|outcome| unit < outcome.end) else {
            return pair;
        };
        [0, 1].map(|side| match outcome.new_states[side] {
            NewState::Itself => pair[side],
            NewState::Partner => pair[1 - side],
            NewState::State(state) => state,
        })
    }

    /// The outcome for a pair, already turned, that has drawn a shared unit and then this `word`.
    #[inline(always)]
    pub fn rare(&self, pair: Pair, word: u64) -> Pair {
        let remainders = &self.row(pair).remainders;
        remainders[remainders.partition_point(|&(last, _)| last < word)].1
    }
}

/// The entries of one row, each with its chance in units.
fn units(bond: &Bond, from: Pair, time: f64) -> Vec<(Pair, f64)> {
    // Of two mirror images, the entry goes to the one in which the first cell stays as it is.
    let rank = |from: Pair, to: Pair| (from[0] != to[0], from, to);
    let entry = |(to, chance): (Pair, f64)| {
        let (this_rank, mirror_rank) = (rank(from, to), rank(mirrored(from), mirrored(to)));
        match bond.is_symmetric && this_rank != mirror_rank {
            true => (this_rank < mirror_rank).then_some((to, 2.0 * chance * UNITS)),
            false => Some((to, chance * UNITS)),
        }
    };
    let mut entries = Vec::from_iter(bond.propagate(from, time).into_iter().filter_map(entry));
    entries.sort_by_key(|&(to, _)| new_states(from, to));
    entries
}
