//! What an outcome does to the two cells of a pair, and doing that to a vector of pairs.

use super::units::spread;
use crate::kinetics::events::Pair;
use crate::simd::Vector;
use crate::world::EMPTY;

/// What one cell of a pair becomes. Said this way, it is often the same for many pairs of states.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NewState {
    Itself,
    Partner,
    State(u8),
}

pub fn new_states(from: Pair, to: Pair) -> [NewState; 2] {
    [0, 1].map(|side| match to[side] {
        state if state == from[side] => NewState::Itself,
        state if state == from[1 - side] && state != EMPTY => NewState::Partner,
        state => NewState::State(state),
    })
}

/// A [`NewState`] other than the cell itself, as words that take no branch to apply.
#[derive(Clone)]
struct Assignment {
    from_partner: u64,
    state: [u64; 4],
}

#[derive(Clone)]
pub struct Change([Option<Assignment>; 2]);

impl Change {
    pub fn new(new_states: [NewState; 2]) -> Self {
        Self(new_states.map(|source| match source {
            NewState::Itself => None,
            NewState::Partner => Some(Assignment { from_partner: !0, state: [0; 4] }),
            NewState::State(state) => {
                Some(Assignment { from_partner: 0, state: spread(state.into()) })
            }
        }))
    }

    /// To the `chosen` pairs. Each cell is given as its `N` planes.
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

/// The pairs that are any of these `members`, given the mask of each state for both their cells.
#[inline(always)]
pub fn any_of<V: Vector, const STATES: usize>(members: &[Pair], states: &[[V; STATES]; 2]) -> V {
    let mut found = V::splat(0);
    for &[a, b] in members {
        found = found | (states[0][usize::from(a) % STATES] & states[1][usize::from(b) % STATES]);
    }
    found
}
