//! The lattice kernels' generator: a counter-based hash of four multiply-XOR rounds. It gives many
//! random words for one place, at five operations each.
//!
//! # The algorithm
//!
//! With `low` for a word's low 32 bits and `swap` for the exchange of its halves:
//!
//! ```text
//! round(w, m) = w ^ (low(w) * m)
//! shared      = swap(round(swap(round(place ^ salt, M)), M))
//! draw(n)     = round(swap(round(shared, M[n])), M)
//! ```
//!
//! Both `place` and `salt` are random words already: the first is a Philox hash of the place's
//! number, and the second is drawn for the pass. Any two inputs then differ in about half their
//! bits, which is why four rounds are enough where Philox, on a plain counter, has ten.
//! `make test-generator` puts the result through TestU01.
//!
//! # The layout of the data
//!
//! Each lane of a vector is one place. A kernel uses each bit of a draw for another cell of the
//! word at that place.

use super::Vector;
use crate::random::{PHILOX_MULTIPLIER, philox};

/// The multiplier `M`. All multipliers are even, so that a round is invertible, from the lowest bit
/// up.
const MULTIPLIER: u64 = PHILOX_MULTIPLIER as u64 - 1;

/// The multiplier `M[n]` of each draw. It is not a `static`, because the compiler must see that
/// each has 32 bits, or it emits a 64-bit multiplication.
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

/// Hashes the `number` of a place into its random word.
pub fn place(number: u64) -> u64 {
    let [low, high] = philox([number as u32, (number >> 32) as u32], 0);
    u64::from(low) | u64::from(high) << 32
}

/// The result of the first two rounds for a vector of places in one pass, from which all their
/// draws follow.
#[derive(Clone, Copy)]
pub struct PlaceDraws<V>(pub V);

impl<V: Vector> PlaceDraws<V> {
    #[inline(always)]
    pub fn new(places: V, salt: u64) -> Self {
        let words = round(places ^ V::splat(salt), MULTIPLIER).swap_halves();
        Self(round(words, MULTIPLIER).swap_halves())
    }

    /// The `N` draws with the numbers from `first` on, computed side by side to hide their latency.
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
