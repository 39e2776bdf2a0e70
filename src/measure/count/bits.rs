//! Counting pairs of cells on bit planes, 64 to a word.

use crate::simd::{MAX_LANES, Vector, Vectorized};
use crate::world::{BitPairs, PAIR_WORDS};

type Words = [u64; PAIR_WORDS];

pub trait BitCounter {
    fn add<V: Vector>(&mut self, words: &Words);
}

/// All the bits that are 1.
impl BitCounter for u64 {
    #[inline(always)]
    fn add<V: Vector>(&mut self, words: &Words) {
        for word in words {
            *self += u64::from(word.count_ones());
        }
    }
}

/// Those at each of the 64 places of a word, by Harley and Seal's tree of carry-save adders. Each lane
/// has a word for each binary digit of its 64 sums.
#[derive(Clone)]
pub struct PositionalCounter(Vec<[u64; MAX_LANES]>);

/// The digits that the tree itself holds.
const LEVELS: usize = 4;

impl PositionalCounter {
    /// For sums up to the `most`.
    pub fn new(most: usize) -> Self {
        Self(vec![[0; MAX_LANES]; (most.max(1).ilog2() as usize + 1).max(LEVELS)])
    }

    /// Writes the sums, and begins again from 0.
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

/// Room for the cells of a [`BitPairs`] that are in each state, on either side.
pub type Scratch = [[Words; 16]; 2];

/// Adds `pairs` to `counters`: two for the occupied and the unlike ones, or one for each two `states`.
pub struct AddPairs<'a, C> {
    pub pairs: &'a BitPairs,
    pub states: usize,
    pub counters: &'a mut [C],
    pub scratch: &'a mut Scratch,
}

/// Splits the cells of a `mask` by one plane after another.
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
                for (at, word) in words.iter_mut().enumerate() {
                    *word = left[a][at] & right[b][at] | left[b][at] & right[a][at];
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
