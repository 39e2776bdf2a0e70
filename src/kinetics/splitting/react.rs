//! Reactions, by a bit-sliced lookup in a table of [`PairOutcomes`].
//!
//! [`Reactor::update_pair`] is the plain algorithm. The vector form is:
//!
//! ```text
//! for each vector of pairs:
//!     draw the orientations and the units, and decode a mask for each state of each cell
//!     for each group of pairs of states that have the same common outcomes:
//!         for each of those outcomes:
//!             change the group's pairs whose unit is in the outcome's range
//! for each pair that has drawn a shared unit: decide it by itself
//! ```
//!
//! Comparing all units with the end of an outcome takes about one operation for each digit.

use super::draws::{ORIENTATION, OUTCOME, OUTCOME_DIGITS, REMAINDER};
use super::outcomes::{CommonOutcome, PairOutcomes};
use super::pass::Pairs;
use crate::kinetics::circuits::change::{Change, any_of};
use crate::kinetics::circuits::decode;
use crate::kinetics::circuits::units::{Threshold, Units};
use crate::kinetics::events::Pair;
use crate::simd::mix::PlaceDraws;
use crate::simd::{MAX_LANES, Vector};

/// The number of words whose undecided pairs are collected before they are decided.
const BLOCK: usize = u64::BITS as usize;

/// Most tables use only the units that have at most this many binary digits.
const LOW_DIGITS: usize = OUTCOME_DIGITS - 2;

/// Pairs of states that have the same common outcomes.
#[derive(Clone)]
struct PairGroup {
    members: Vec<Pair>,
    outcomes: Vec<(Threshold, Change)>,
}

/// A table of outcomes, compiled for vectors.
#[derive(Clone)]
pub struct Reactor {
    outcomes: PairOutcomes,
    shared: Threshold,
    groups: Vec<PairGroup>,
    /// Whether a unit beyond [`LOW_DIGITS`] can change a pair.
    is_wide: bool,
}

impl Reactor {
    pub fn new(outcomes: PairOutcomes) -> Self {
        let mut grouped: Vec<(&[CommonOutcome], Vec<Pair>)> = Vec::new();
        for row in outcomes.rows.iter().filter(|row| row.can_change()) {
            match grouped.iter_mut().find(|(common, _)| *common == row.common) {
                Some((_, members)) => members.push(row.from),
                None => grouped.push((&row.common, vec![row.from])),
            }
        }
        let group = |(common, members): (&[CommonOutcome], _)| PairGroup {
            members,
            outcomes: common
                .iter()
                .map(|outcome| (Threshold::new(outcome.end), Change::new(outcome.new_states)))
                .collect(),
        };
        let groups = grouped.into_iter().map(group).collect();
        let ends = outcomes.rows.iter().filter_map(|row| Some(row.common.last()?.end));
        let is_wide = ends.fold(outcomes.shared, u32::max) >= 1 << LOW_DIGITS;
        Self { shared: Threshold::new(outcomes.shared), groups, is_wide, outcomes }
    }

    /// Lets one `pair` react, by this `bit` of the `draws`.
    pub fn update_pair(&self, draws: PlaceDraws<u64>, bit: usize, pair: Pair) -> Pair {
        let is_set = |number| draws.word(number) >> bit & 1 == 1;
        let unit = (0..OUTCOME_DIGITS).map(|place| u32::from(!is_set(OUTCOME + place)) << place);
        let is_turned = self.outcomes.turns && is_set(ORIENTATION);
        let (unit, pair) = (unit.sum(), turned(pair, is_turned));
        let outcome = match unit < self.outcomes.shared {
            true => self.outcomes.rare(pair, draws.word(REMAINDER + bit)),
            false => self.outcomes.common(pair, unit),
        };
        turned(outcome, is_turned)
    }

    /// Lets the `pairs` in the mask `among` react. If the mask `is_sparse`, many vectors have no
    /// such pair. The cells have `N` planes, which hold `STATES` states.
    #[inline(always)]
    pub fn apply<V: Vector, const N: usize, const STATES: usize>(
        &self,
        pairs: &mut Pairs,
        among: &[u64],
        is_sparse: bool,
        salt: u64,
    ) {
        match self.is_wide || is_sparse || !self.outcomes.turns {
            true => self.apply_digits::<V, N, STATES, OUTCOME_DIGITS>(pairs, among, salt),
            false => self.apply_digits::<V, N, STATES, LOW_DIGITS>(pairs, among, salt),
        }
    }

    /// With `DIGITS` at [`OUTCOME_DIGITS`] this serves any table. With [`LOW_DIGITS`] it serves the
    /// usual case, and is faster.
    #[inline(always)]
    fn apply_digits<V: Vector, const N: usize, const STATES: usize, const DIGITS: usize>(
        &self,
        pairs: &mut Pairs,
        among: &[u64],
        salt: u64,
    ) {
        let words = pairs.paired.len();
        let (among, addresses) = (&among[..words], &pairs.addresses[..words]);
        let turns = V::splat(u64::from(DIGITS == LOW_DIGITS || self.outcomes.turns).wrapping_neg());
        let mut units = Units::new();
        let mut runs = pairs.runs::<N>();
        let (mut states, mut undecided) = ([[V::splat(0); STATES]; 2], [0; BLOCK + MAX_LANES]);
        let mut next = PlaceDraws::new(V::load(addresses), salt);
        for start in (0..words).step_by(BLOCK) {
            // The words that have undecided pairs. These are rare, so a branch on each vector would
            // mostly be mispredicted when taken.
            let mut waiting = 0;
            for word in (start / V::LANES..words.min(start + BLOCK) / V::LANES)
                .map(|vector| vector * V::LANES)
            {
                // The next vector's draws are begun early, since all its work waits for them.
                let ahead = V::load(&addresses[(word + V::LANES).min(words - V::LANES)..]);
                let draws = std::mem::replace(&mut next, PlaceDraws::new(ahead, salt));
                let mut active = V::load(&among[word..]);
                if DIGITS > LOW_DIGITS && !active.any() {
                    continue;
                }
                let [is_turned, zeros @ ..] = draws.words::<{ OUTCOME_DIGITS + 1 }>(ORIENTATION);
                let is_turned = is_turned & turns;
                units.set::<DIGITS>(&zeros);
                if DIGITS == LOW_DIGITS {
                    active = active & zeros[LOW_DIGITS] & zeros[LOW_DIGITS + 1];
                }
                let mut before = [[V::splat(0); N]; 2];
                for n in 0..N {
                    let (a, b) = (V::load(&runs[0][n][word..]), V::load(&runs[1][n][word..]));
                    (before[0][n], before[1][n]) = (is_turned.select(b, a), is_turned.select(a, b));
                }
                decode(&before[0], active, &mut states[0]);
                decode(&before[1], V::splat(!0), &mut states[1]);
                let ([first, second], shared) =
                    self.look_up::<V, N, STATES, DIGITS>(before, &states, &units);
                for n in 0..N {
                    is_turned.select(second[n], first[n]).store(&mut runs[0][n][word..]);
                    is_turned.select(first[n], second[n]).store(&mut runs[1][n][word..]);
                }
                shared.store(&mut undecided[word % BLOCK..]);
                waiting |= shared.nonzero_lanes() << (word % BLOCK);
            }
            for word in ones(waiting) {
                let draws = PlaceDraws::new(addresses[start + word], salt);
                self.decide(&mut runs, start + word, undecided[word], draws);
            }
        }
    }

    /// Returns the pairs after their common outcomes, and the mask of the pairs that could change
    /// but have drawn a shared unit.
    #[inline(always)]
    fn look_up<V: Vector, const N: usize, const STATES: usize, const DIGITS: usize>(
        &self,
        before: [[V; N]; 2],
        states: &[[V; STATES]; 2],
        units: &Units<V>,
    ) -> ([[V; N]; 2], V) {
        let (shared, mut able, mut after) =
            (units.below::<DIGITS>(&self.shared, V::splat(0)), V::splat(0), before);
        for PairGroup { members, outcomes } in &self.groups {
            let in_group = any_of(members, states);
            able = able | in_group;
            let mut earlier = shared;
            for (end, change) in outcomes {
                let lower = units.below::<DIGITS>(end, V::splat(0));
                let chosen = in_group & lower & !earlier;
                earlier = lower;
                change.apply(chosen, &before, &mut after);
            }
        }
        (after, able & shared)
    }

    /// Decides the pairs at these `bits` of a `word`, which have drawn a shared unit.
    #[inline(always)]
    fn decide<const N: usize>(
        &self,
        runs: &mut [[&mut [u64]; N]; 2],
        word: usize,
        bits: u64,
        draws: PlaceDraws<u64>,
    ) {
        let is_turned = if self.outcomes.turns { draws.word(ORIENTATION) } else { 0 };
        for bit in ones(bits) {
            let state = |planes: &[&mut [u64]; N]| {
                planes
                    .iter()
                    .rev()
                    .fold(0, |state, plane| state << 1 | (plane[word] >> bit & 1) as u8)
            };
            let pair = [state(&runs[0]), state(&runs[1])];
            let is_turned = is_turned >> bit & 1 == 1;
            let outcome = self.outcomes.rare(turned(pair, is_turned), draws.word(REMAINDER + bit));
            let outcome = turned(outcome, is_turned);
            for (side, planes) in runs.iter_mut().enumerate() {
                for (n, plane) in planes.iter_mut().enumerate() {
                    plane[word] ^= u64::from((pair[side] ^ outcome[side]) >> n & 1) << bit;
                }
            }
        }
    }
}

#[inline(always)]
fn turned(pair: Pair, is_turned: bool) -> Pair {
    u16::from_le_bytes(pair).rotate_left(8 * u32::from(is_turned)).to_le_bytes()
}

/// The numbers of a word's bits that are 1.
fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lowest
    })
}
