//! Exchange, by bit-wise Bernoulli comparison and a masked swap.
//!
//! In plain form, each pair draws a uniform number, and swaps its cells if the number is below the
//! chance. Here a random word gives one binary digit to each of 64 pairs, and the first digit that
//! differs from the chance's decides (`probability.rs`).

use super::draws::SWAP;
use super::pass::Pairs;
use super::probability::{Comparison, Probability};
use crate::simd::Vector;
use crate::simd::mix::PlaceDraws;

/// After this many digits, a vector seldom has a pair that is undecided.
pub const USUAL_DIGITS: usize = 10;

/// Swaps each of the `pairs` with this `chance`. The cells have `N` planes.
#[inline(always)]
pub fn apply<V: Vector, const N: usize>(pairs: &mut Pairs, salt: u64, chance: Probability) {
    match chance.digits() {
        0 => {}
        1 => swap::<V, N, 1>(pairs, salt, chance),
        2 => swap::<V, N, 2>(pairs, salt, chance),
        3..=6 => swap::<V, N, 6>(pairs, salt, chance),
        _ => swap::<V, N, USUAL_DIGITS>(pairs, salt, chance),
    }
}

/// Every pair draws the first `DIGITS` digits. More are drawn only while a pair of different states
/// is undecided.
#[inline(always)]
fn swap<V: Vector, const N: usize, const DIGITS: usize>(
    pairs: &mut Pairs,
    salt: u64,
    chance: Probability,
) {
    let words = pairs.paired.len();
    let (paired, addresses) = (pairs.paired, &pairs.addresses[..words]);
    let [first, second] = pairs.runs::<N>();
    for word in (0..words / V::LANES).map(|vector| vector * V::LANES) {
        let draws = PlaceDraws::new(V::load(&addresses[word..]), salt);
        let random = draws.words::<DIGITS>(SWAP);
        let (mut a, mut b, mut differing) = ([V::splat(0); N], [V::splat(0); N], V::splat(0));
        for n in 0..N {
            (a[n], b[n]) = (V::load(&first[n][word..]), V::load(&second[n][word..]));
            differing = differing | (a[n] ^ b[n]);
        }
        let mut swaps = Comparison::among(V::load(&paired[word..]));
        for (place, random) in (0..DIGITS).zip(&random) {
            swaps.next_digit(*random, V::splat(if DIGITS == 1 { !0 } else { chance.digit(place) }));
        }
        let mut place = DIGITS;
        while DIGITS == USUAL_DIGITS
            && place < chance.digits()
            && (swaps.undecided & differing).any()
        {
            for random in draws.words::<3>(SWAP + place) {
                swaps.next_digit(random, V::splat(chance.digit(place)));
                place += 1;
            }
        }
        for n in 0..N {
            swaps.below.select(b[n], a[n]).store(&mut first[n][word..]);
            swaps.below.select(a[n], b[n]).store(&mut second[n][word..]);
        }
    }
}
