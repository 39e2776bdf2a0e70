//! Counting pairs of cells on bit planes, by population counts of 64 pairs to a word.
//!
//! Plane n holds bit n of each cell's state, and state 0 is empty. A [`BitPairs`] has the planes of
//! the first cells and of the second cells of [`PAIR_WORDS`] words of pairs, and a mask of the bits
//! that are in use. For each word,
//!
//! ```text
//! occupied = mask & OR(first[n]) & OR(second[n])
//! unlike   = occupied & OR(first[n] ^ second[n])
//! in the states a and b = first is a & second is b | first is b & second is a
//! ```
//!
//! In a tile, all bits belong to one run, and a `u64` counts them together. In an ensemble, bit i
//! of every word belongs to run i, and a [`PositionalCounter`] counts each bit position apart.

use crate::simd::{MAX_LANES, Vector, Vectorized};
use crate::world::{BitPairs, PAIR_WORDS};

type Words = [u64; PAIR_WORDS];

/// A counter of the bits that are 1.
pub trait BitCounter {
    fn add<V: Vector>(&mut self, words: &Words);
}

/// Counts all bit positions together.
impl BitCounter for u64 {
    #[inline(always)]
    fn add<V: Vector>(&mut self, words: &Words) {
        for word in words {
            *self += u64::from(word.count_ones());
        }
    }
}

/// A positional population count, by Harley and Seal's tree of carry-save adders.
///
/// Each vector lane keeps 64 sums in bit-sliced form: bit i of `self.0[digit][lane]` is that binary
/// digit of the sum for bit position i.
#[derive(Clone)]
pub struct PositionalCounter(Vec<[u64; MAX_LANES]>);

/// The levels of the tree, each of which updates one low digit. Higher digits take a ripple carry.
const LEVELS: usize = 4;

impl PositionalCounter {
    /// A counter whose sums can reach `most`.
    pub fn new(most: usize) -> Self {
        Self(vec![[0; MAX_LANES]; (most.max(1).ilog2() as usize + 1).max(LEVELS)])
    }

    /// Adds up the lanes, writes the sum for each bit position, and resets the counter.
    #[inline(always)]
    pub fn take<V: Vector>(&mut self, sums: &mut [u64; 64]) {
        let mut lanes = V::LANES / 2;
        while lanes > 0 {
            for lane in 0..lanes {
                let mut carry = 0;
                for digit in &mut self.0 {
                    let (a, b) = (digit[lane], digit[lane + lanes]);
                    (digit[lane], carry) = (a ^ b ^ carry, a & b | carry & (a ^ b));
                }
            }
            lanes /= 2;
        }
        *sums = [0; 64];
        for (place, digit) in self.0.iter_mut().enumerate() {
            let word = std::mem::take(digit)[0];
            for (bit, sum) in sums.iter_mut().enumerate() {
                *sum |= (word >> bit & 1) << place;
            }
        }
    }
}

impl BitCounter for PositionalCounter {
    #[inline(always)]
    fn add<V: Vector>(&mut self, words: &Words) {
        let (low, high) = self.0.split_at_mut(LEVELS);
        for words in words.chunks_exact(V::LANES << LEVELS) {
            let mut carries = [V::splat(0); 1 << LEVELS];
            for (index, carry) in carries.iter_mut().enumerate() {
                *carry = V::load(&words[index * V::LANES..]);
            }
            for (level, low) in low[..LEVELS].iter_mut().enumerate() {
                let mut digit = V::load(low);
                for index in 0..1 << (LEVELS - 1 - level) {
                    let (a, b) = (carries[2 * index], carries[2 * index + 1]);
                    (digit, carries[index]) = (a ^ b ^ digit, a & b | digit & (a ^ b));
                }
                digit.store(low);
            }
            let mut carry = carries[0];
            for words in &mut *high {
                let digit = V::load(words);
                (digit ^ carry).store(words);
                carry = digit & carry;
            }
        }
    }
}

/// Room for a mask of the cells in each state, for the first and the second cells of a [`BitPairs`].
pub type Scratch = [[Words; 16]; 2];

/// Adds the `pairs` to the `counters`. Two counters take the occupied and the unlike pairs, and more
/// take the pairs in each combination of `states`.
pub struct AddPairs<'a, C> {
    pub pairs: &'a BitPairs,
    pub states: usize,
    pub counters: &'a mut [C],
    pub scratch: &'a mut Scratch,
}

/// Fills `states` with a mask for each state, by splitting the `mask` on one plane after another.
#[inline(always)]
fn split_by_state(planes: &[Words], mask: &Words, states: &mut [Words; 16]) {
    states[0] = *mask;
    for (n, plane) in planes.iter().enumerate() {
        let (without, with) = states.split_at_mut(1 << n);
        for (without, with) in without.iter_mut().zip(with) {
            for word in 0..PAIR_WORDS {
                with[word] = without[word] & plane[word];
                without[word] &= !plane[word];
            }
        }
    }
}

impl<C: BitCounter> Vectorized for AddPairs<'_, C> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { pairs, states, counters, scratch: [left, right] } = self;
        let (first, second) = (&pairs.first[..pairs.planes], &pairs.second[..pairs.planes]);
        let mut words = [0; PAIR_WORDS];
        if let [occupied, unlike] = counters {
            let [mut has_first, mut has_second, mut differ] = [words; 3];
            for (first, second) in first.iter().zip(second) {
                for word in 0..PAIR_WORDS {
                    has_first[word] |= first[word];
                    has_second[word] |= second[word];
                    differ[word] |= first[word] ^ second[word];
                }
            }
            for word in 0..PAIR_WORDS {
                words[word] = has_first[word] & has_second[word] & pairs.mask[word];
                differ[word] &= words[word];
            }
            occupied.add::<V>(&words);
            return unlike.add::<V>(&differ);
        }
        split_by_state(first, &pairs.mask, left);
        split_by_state(second, &pairs.mask, right);
        for a in 0..states {
            for b in a..states {
                for (index, word) in words.iter_mut().enumerate() {
                    *word = left[a][index] & right[b][index] | left[b][index] & right[a][index];
                }
                counters[a * states + b].add::<V>(&words);
            }
        }
    }
}

/// Adds the first cells of `pairs` to a counter for each species.
pub struct AddCells<'a, C>(pub AddPairs<'a, C>);

impl<C: BitCounter> Vectorized for AddCells<'_, C> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let AddPairs { pairs, counters, scratch: [states, _], .. } = self.0;
        split_by_state(&pairs.first[..pairs.planes], &pairs.mask, states);
        for (counter, words) in counters.iter_mut().zip(&states[1..]) {
            counter.add::<V>(words);
        }
    }
}
