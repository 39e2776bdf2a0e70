//! The random words of a batch of attempts, for rates that read the cells.

use super::super::clock::{ADDRESSES, BATCH, CHOICE, EVENT, PLACE, RUN_BYTES, RUN_NUMBERS};
use super::super::site_sampler::SiteSampler;
use crate::simd::Vector;
use crate::simd::mix::PlaceDraws;

/// The draws that are made for every attempt: those of its sites, of its takers, and of its bytes.
const DRAWS: [usize; 12] = {
    let (mut draws, mut byte) = ([PLACE, EVENT, CHOICE, CHOICE + 1, 0, 0, 0, 0, 0, 0, 0, 0], 0);
    while byte < 8 {
        draws[4 + byte] = RUN_BYTES + byte;
        byte += 1;
    }
    draws
};

#[derive(Clone)]
pub struct Attempts {
    /// The state of the generator, from which the further draws of each attempt are made.
    states: [u64; BATCH],
    /// For each of the [`DRAWS`], the word of each attempt.
    words: [[u64; BATCH]; DRAWS.len()],
}

/// The two sites of an attempt, and what else the runs share of it.
pub struct Attempt<'a> {
    batch: &'a Attempts,
    number: usize,

    /// The numbers of the site and of its neighbour, as [`SiteSampler::pick`] gives them.
    pub sites: [usize; 2],
    pub direction: usize,
    /// The runs of the whole group that take it.
    pub takers: u64,
}

impl Attempts {
    pub const ZEROS: Self = Self { states: [0; BATCH], words: [[0; BATCH]; DRAWS.len()] };

    /// Draws the first `count` attempts of the batch that has this `salt`.
    #[inline(always)]
    pub fn draw<V: Vector>(&mut self, (salt, count): (u64, usize)) {
        let addresses = &*ADDRESSES;
        for at in (0..count.min(BATCH).div_ceil(V::LANES)).map(|vector| vector * V::LANES) {
            let draws = PlaceDraws::new(V::load(&addresses[at..]), salt);
            draws.0.store(&mut self.states[at..]);
            for (&draw, words) in DRAWS.iter().zip(&mut self.words) {
                draws.word(draw).store(&mut words[at..]);
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, number: usize, sampler: &SiteSampler, thinning: usize) -> Attempt<'_> {
        let ([places, picks, coins, more_coins, ..], number) = (&self.words, number % BATCH);
        let (sites, direction) =
            sampler.pick(PlaceDraws(self.states[number]), [places[number], picks[number]]);
        Attempt {
            batch: self,
            number,
            sites,
            direction,
            takers: match thinning {
                1 => !0,
                2 => coins[number],
                _ => coins[number] & more_coins[number],
            },
        }
    }
}

impl Attempt<'_> {
    /// The highest byte of the word of the run that has this `bit` of the group's draws.
    #[inline(always)]
    pub fn bucket(&self, bit: usize) -> u8 {
        bytemuck::bytes_of(&self.batch.words[4 + bit % 8][self.number])[bit / 8 % 8]
    }

    /// The word that picks the event of that run.
    pub fn word(&self, bit: usize) -> u64 {
        let rest = PlaceDraws(self.batch.states[self.number]).word(RUN_NUMBERS + bit);
        u64::from(self.bucket(bit)) << 56 | rest >> 8
    }
}
