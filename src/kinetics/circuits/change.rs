//! What an event does to the two cells of a pair, and applying that to a vector of pairs.

use super::units::spread;
use crate::kinetics::events::Pair;
use crate::simd::Vector;
use crate::world::EMPTY;

/// What one cell of a pair becomes. In these relative terms, many pairs of states have the same
/// change, and one circuit serves them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NewState {
    Itself,
    Partner,
    State(u8),
}

/// Describes the change of a pair `from` two states `to` two others.
pub fn new_states(from: Pair, to: Pair) -> [NewState; 2] {
    [0, 1].map(|side| match to[side] {
        state if state == from[side] => NewState::Itself,
        state if state == from[1 - side] && state != EMPTY => NewState::Partner,
        state => NewState::State(state),
    })
}

/// A [`NewState`] that changes the cell, in a form that needs no branch: plane n becomes
/// `(partner[n] & from_partner) | state[n]`.
#[derive(Clone)]
struct Assignment {
    from_partner: u64,
    state: [u64; 4],
}

/// The assignments to the two cells of a pair. A cell that stays as it is has none.
#[derive(Clone)]
pub struct Change([Option<Assignment>; 2]);

impl Change {
    pub fn new(new_states: [NewState; 2]) -> Self {
        Self(new_states.map(|new_state| match new_state {
            NewState::Itself => None,
            NewState::Partner => Some(Assignment { from_partner: !0, state: [0; 4] }),
            NewState::State(state) => {
                Some(Assignment { from_partner: 0, state: spread(state.into()) })
            }
        }))
    }

    /// Writes the changed cells of the `chosen` pairs to `after`. Each cell is given as its `N`
    /// planes.
    #[inline(always)]
    pub fn apply<V: Vector, const N: usize>(
        &self,
        chosen: V,
        before: &[[V; N]; 2],
        after: &mut [[V; N]; 2],
    ) {
        for side in 0..2 {
            if let Some(Assignment { from_partner, state }) = &self.0[side] {
                for n in 0..N {
                    let changed =
                        (before[1 - side][n] & V::splat(*from_partner)) | V::splat(state[n]);
                    after[side][n] = chosen.select(changed, after[side][n]);
                }
            }
        }
    }
}

/// The mask of the pairs whose states are among the `members`. `states` has the mask of each state,
/// for the first cell and for the second.
#[inline(always)]
pub fn any_of<V: Vector, const STATES: usize>(members: &[Pair], states: &[[V; STATES]; 2]) -> V {
    let mut found = V::splat(0);
    for &[a, b] in members {
        found = found | (states[0][usize::from(a) % STATES] & states[1][usize::from(b) % STATES]);
    }
    found
}
