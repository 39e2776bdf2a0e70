//! The lattice kernels' generator: many random words for a place, at five operations each.
//!
//! Its input is the XOR of two words that are random already: one for the place, and a salt for the
//! pass. Any two inputs then differ in about half their bits, which is why four rounds do where
//! Philox, on a plain counter, has ten. The first two serve all of the place's draws, and the third
//! has a multiplier for each draw. `make test-generator` puts the result through TestU01.

use super::Vector;
use crate::random::{PHILOX_MULTIPLIER, philox};

/// Multipliers are even, so that a round can be undone, from the lowest bit up.
const MULTIPLIER: u64 = PHILOX_MULTIPLIER as u64 - 1;

/// Not a `static`: unless the compiler sees that they have 32 bits, it multiplies by 64.
const DRAW_MULTIPLIERS: [u64; 256] = {
    let (mut multipliers, mut draw) = ([0; 256], 0);
    while draw < multipliers.len() {
        multipliers[draw] = (philox([draw as u32, 0], 1)[0] & !1 | 1 << 31) as u64;
        draw += 1;
    }
    multipliers
};

#[inline(always)]
fn round<V: Vector>(words: V, multiplier: u64) -> V {
    words ^ words.multiply_low(V::splat(multiplier))
}

/// The random word of a place, from its plain number.
pub fn place(number: u64) -> u64 {
    let [low, high] = philox([number as u32, (number >> 32) as u32], 0);
    u64::from(low) | u64::from(high) << 32
}

/// The random words of one vector of places in one pass.
#[derive(Clone, Copy)]
pub struct PlaceDraws<V>(pub V);

// SHIM: rename `mix::Draws` to `mix::PlaceDraws` in its users, and delete this line.
pub use self::PlaceDraws as Draws;

impl<V: Vector> PlaceDraws<V> {
    #[inline(always)]
    pub fn new(places: V, salt: u64) -> Self {
        let words = round(places ^ V::splat(salt), MULTIPLIER).swap_halves();
        Self(round(words, MULTIPLIER).swap_halves())
    }

    /// Those with the numbers from `first` on, worked out side by side to hide their latency.
    #[inline(always)]
    pub fn words<const N: usize>(self, first: usize) -> [V; N] {
        let (mut words, multipliers) = ([self.0; N], &DRAW_MULTIPLIERS[first..][..N]);
        for draw in 0..N {
            words[draw] = round(self.0, multipliers[draw]).swap_halves();
        }
        for word in &mut words {
            *word = round(*word, MULTIPLIER);
        }
        words
    }

    #[inline(always)]
    pub fn word(self, number: usize) -> V {
        self.words::<1>(number)[0]
    }
}
