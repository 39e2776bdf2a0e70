//! The passes of stream version 1 on vectors.

use super::Action;
use crate::models::ecology::multispin::decode;
use crate::models::ecology::pass::{Pair, Pairs};
use crate::models::ecology::probability::{Comparison, Probability};
use crate::simd::Vector;
use crate::simd::philox::{CHAINS, Keys};

#[inline(always)]
pub fn exchange<V: Vector>(mut pairs: Pairs, action: &Action, chance: Probability) {
    let (keys, words) = (Keys::new(action.key), pairs.paired.len());
    for start in (0..words).step_by(CHAINS * V::LANES) {
        let mut addresses = [V::splat(0); CHAINS];
        let mut swaps = [Comparison::among(V::splat(0)); CHAINS];
        let vectors = || (0..CHAINS).zip((start..words).step_by(V::LANES));
        for (chain, word) in vectors() {
            addresses[chain] = V::load(&pairs.addresses[word..]);
            swaps[chain].undecided = V::load(&pairs.paired[word..]);
        }
        for place in 0..chance.digits() {
            let (mut counters, mut undecided) = (addresses, V::splat(0));
            for counter in &mut counters {
                *counter = *counter ^ V::splat(action.salt(pairs.half, place));
            }
            for (swaps, random) in swaps.iter_mut().zip(keys.hash(counters)) {
                swaps.next_digit(random, V::splat(chance.digit(place)));
                undecided = undecided | swaps.undecided;
            }
            if !undecided.any() {
                break;
            }
        }
        for (first, second) in pairs.first.iter_mut().zip(&mut pairs.second).take(pairs.planes) {
            for (chain, word) in vectors() {
                let (a, b) = (V::load(&first[word..]), V::load(&second[word..]));
                swaps[chain].below.select(b, a).store(&mut first[word..]);
                swaps[chain].below.select(a, b).store(&mut second[word..]);
            }
        }
    }
}

/// The ordered pairs of states that can react, grouped by their probabilities to act and to clear.
#[derive(Clone)]
pub struct Kinds(Vec<([Probability; 2], Vec<Pair>)>);

impl Kinds {
    pub fn new(chances: &[[[Probability; 2]; 16]; 16]) -> Self {
        let mut kinds: Vec<([Probability; 2], Vec<Pair>)> = Vec::new();
        for (actor, row) in (0..).zip(chances) {
            for (target, &own) in (0..).zip(row).filter(|(_, own)| own[0] != Probability::ZERO) {
                match kinds.iter_mut().find(|(known, _)| *known == own) {
                    Some((_, members)) => members.push([actor, target]),
                    None => kinds.push((own, vec![[actor, target]])),
                }
            }
        }
        Self(kinds)
    }

    #[inline(always)]
    pub fn react<V: Vector>(&self, pairs: Pairs, action: &Action) {
        let Pairs { planes, first, second, paired, addresses, half, .. } = pairs;
        let places =
            self.0.iter().flat_map(|own| own.0).map(Probability::digits).max().unwrap_or(0);
        let (keys, mut states) = (Keys::new(action.key), [[V::splat(0); 16]; 2]);
        let mut masks = vec![V::splat(0); self.0.len()];
        for word in (0..paired.len()).step_by(V::LANES) {
            let address = V::load(&addresses[word..]);
            let mut draws = draw(&keys, address, action, half, 0);
            let is_backwards = draws[0];
            let (mut actor, mut target) = ([V::splat(0); 4], [V::splat(0); 4]);
            for n in 0..planes {
                let (a, b) = (V::load(&first[n][word..]), V::load(&second[n][word..]));
                (actor[n], target[n]) = (is_backwards.select(b, a), is_backwards.select(a, b));
            }
            decode(&actor[..planes], V::load(&paired[word..]), &mut states[0]);
            decode(&target[..planes], V::splat(!0), &mut states[1]);
            let mut able = V::splat(0);
            for ((_, members), mask) in self.0.iter().zip(&mut masks) {
                *mask = V::splat(0);
                for &[a, b] in members {
                    *mask =
                        *mask | (states[0][usize::from(a % 16)] & states[1][usize::from(b % 16)]);
                }
                able = able | *mask;
            }
            let [mut acts, mut clears] = [Comparison::among(able); 2];
            for place in 0..places {
                if (place + 1) % CHAINS == 0 {
                    if !(acts.undecided | clears.undecided).any() {
                        break;
                    }
                    draws = draw(&keys, address, action, half, place + 1);
                }
                let mut digits = [V::splat(0); 2];
                for ((chances, _), &mask) in self.0.iter().zip(&masks) {
                    for which in 0..2 {
                        digits[which] =
                            digits[which] | (mask & V::splat(chances[which].digit(place)));
                    }
                }
                acts.next_digit(draws[(place + 1) % CHAINS], digits[0]);
                clears.next_digit(draws[(place + 1) % CHAINS], digits[1]);
            }
            for n in 0..planes {
                let target = acts.below.select(actor[n] & !clears.below, target[n]);
                is_backwards.select(target, actor[n]).store(&mut first[n][word..]);
                is_backwards.select(actor[n], target).store(&mut second[n][word..]);
            }
        }
    }
}

/// The draws from `first` on, as many as are hashed at once.
#[inline(always)]
fn draw<V: Vector>(
    keys: &Keys,
    address: V,
    action: &Action,
    half: usize,
    first: usize,
) -> [V; CHAINS] {
    let mut counters = [address; CHAINS];
    for (draw, counter) in (first..).zip(&mut counters) {
        *counter = *counter ^ V::splat(action.salt(half, draw));
    }
    keys.hash(counters)
}
