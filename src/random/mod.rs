//! Counter-based random numbers: a draw depends only on the seed, its purpose and its place.
//!
//! Only ChaCha8's raw words are used. The conversions are written out here because `rand` may
//! change what its distributions and shuffles return between versions.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The stream version of this release. It goes up whenever a release changes which random bits go
/// where.
pub const STREAM_VERSION: u32 = 3;

/// Everything that randomness is drawn for. Each purpose has a ChaCha key of its own, which holds
/// its number. So a number must never change, and one that has fallen out of use is not given
/// again.
#[derive(Debug, Clone, Copy)]
pub enum Purpose {
    /// How a part of the lattice shares its starting counts between its halves.
    StartSplit = 1,
    /// The arrangement of the starting cells within a block.
    StartBlock = 2,
    /// The order of the cells and their dithers, in a round of a parallel war game of one block.
    GridBlockOrder = 3,
    /// Each cell's pick in a round of a parallel war game of one block.
    GridBlockPick = 4,
    /// The order and the picks in a round of the grid's exact schedule.
    GridExact = 5,
    /// One player's moves in a duel.
    DuelMove = 6,
    /// The places and headings of a batch of bots at the start.
    BotStart = 7,
    /// The key from which the bots' turns in a step are hashed.
    BotTurn = 8,
    // 9 and 10 are out of use.
    /// The first seed of a point of a sweep.
    SweepPoint = 11,
    /// The headings that a starting file leaves out.
    BotHeading = 12,
    /// The salts of the passes in a generation of the ecology's parallel schedule.
    EcologySalts = 13,
    /// The salts and the dithers of the phases in a round of the grid's parallel schedule.
    GridSalts = 14,
    /// The salts of the attempts in a generation of the ensemble schedule. A group's number is the seed.
    EnsembleSalts = 15,
    /// The key from which the steps that time averages sample are hashed.
    SampleSteps = 16,
    /// The key of each slice of time in a generation of the exact schedule.
    SliceKeys = 17,
    /// The ticks of one block in one slice. The slice's key is the seed.
    BlockTicks = 18,
    /// The key from which the draws of all sites in a synchronous step are hashed.
    SynchronousKeys = 19,
    /// The edges of a generated graph.
    Graph = 20,
    /// The times, the sites and the events of a generation of the Gillespie schedule.
    GillespieEvents = 21,
}

/// Draws a seed or a unique name, short enough to retype and exact as a JSON number. It comes
/// straight from the operating system, since a fork would copy the state of a generator in this
/// process.
pub fn fresh_seed() -> u64 {
    let word = rand::TryRng::try_next_u64(&mut rand::rngs::SysRng);
    word.expect("the operating system has random numbers") % 1_000_000_000_000
}

/// The address of one sequence of random words. `number` is a step, a place or a player, depending
/// on the purpose.
#[derive(Debug, Clone, Copy)]
pub struct Stream {
    pub seed: u64,
    pub purpose: Purpose,
    pub number: u64,
}

impl Stream {
    pub fn new(seed: u64, purpose: Purpose, number: u64) -> Self {
        Self { seed, purpose, number }
    }

    /// The stream's ChaCha key.
    pub fn key(self) -> [u64; 4] {
        [self.seed, self.purpose as u64, 0, 0]
    }

    /// Reads the stream from its beginning.
    pub fn draws(self) -> Draws {
        let mut key = [0; 32];
        key.copy_from_slice(self.key().map(u64::to_le_bytes).as_flattened());
        let mut generator = ChaCha8Rng::from_seed(key);
        generator.set_stream(self.number);
        Draws(generator)
    }

    /// The 512 bits of the ChaCha block at `address`.
    pub fn block(self, address: u64) -> [u64; 8] {
        let Draws(mut generator) = self.draws();
        generator.set_word_pos(u128::from(address) * 16);
        std::array::from_fn(|_| generator.next_u64())
    }
}

const PHILOX_ROUNDS: usize = 10;
pub const PHILOX_MULTIPLIER: u32 = 0xd256_d193;
const PHILOX_KEY_STEP: u32 = 0x9e37_79b9;

/// Philox 2x32-10 (Salmon and others, 2011): random words from a counter, in arithmetic that
/// vectorises. It serves draws that are too scattered to be worth a ChaCha block each.
#[inline(always)]
pub const fn philox([mut left, mut right]: [u32; 2], mut key: u32) -> [u32; 2] {
    let mut round = 0;
    while round < PHILOX_ROUNDS {
        let product = left as u64 * PHILOX_MULTIPLIER as u64;
        (left, right) = ((product >> 32) as u32 ^ key ^ right, product as u32);
        key = key.wrapping_add(PHILOX_KEY_STEP);
        round += 1;
    }
    [left, right]
}

/// Reads on in a stream with the numbers of [`Draws::below`], from words that it keeps at hand.
pub struct SmallDraws {
    source: Draws,
    words: [u32; Self::WORDS],
    /// The place of the next word, which is at the end if they are used up.
    next: usize,
}

impl SmallDraws {
    const WORDS: usize = 64;

    pub fn new(source: Draws) -> Self {
        Self { source, words: [0; Self::WORDS], next: Self::WORDS }
    }

    /// A `bound` of 0 gives 0 and takes no word, without a branch that could be mispredicted.
    #[inline(always)]
    pub fn below(&mut self, bound: u32) -> usize {
        loop {
            if self.next == Self::WORDS {
                self.refill();
            }
            let product = u64::from(self.words[self.next % Self::WORDS]) * u64::from(bound);
            self.next += usize::from(bound > 0);
            if is_fair(product as u32, bound) {
                return (product >> 32) as usize;
            }
        }
    }

    /// Shuffles as [`Draws::shuffle`] does. It must come before any other draw.
    #[inline]
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        let Ok(count) = u32::try_from(items.len()) else { return self.source.shuffle(items) };
        (1..count).rev().for_each(|last| items.swap(last as usize, self.below(last + 1)));
    }

    #[inline(never)]
    fn refill(&mut self) {
        self.source.0.fill_bytes(bytemuck::cast_slice_mut(&mut self.words));
        (self.words, self.next) = (self.words.map(u32::from_le), 0);
    }
}

/// Whether Lemire's method keeps a product with this `fraction`, its low half.
#[inline(always)]
fn is_fair(fraction: u32, bound: u32) -> bool {
    fraction >= bound || fraction >= bound.wrapping_neg() % bound
}

/// A reader of one [`Stream`].
pub struct Draws(ChaCha8Rng);

impl Draws {
    #[inline]
    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Exactly uniform in `0..bound`, by multiplication with rejection (Lemire's method).
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        let Ok(bound) = u32::try_from(bound) else {
            return self.below_wide(bound as u64) as usize;
        };
        loop {
            let product = u64::from(self.0.next_u32()) * u64::from(bound);
            if is_fair(product as u32, bound) {
                return (product >> 32) as usize;
            }
        }
    }

    #[cold]
    fn below_wide(&mut self, bound: u64) -> u64 {
        loop {
            let product = u128::from(self.0.next_u64()) * u128::from(bound);
            if product as u64 >= bound.wrapping_neg() % bound {
                return (product >> 64) as u64;
            }
        }
    }

    /// Shuffles `items` by the Fisher-Yates method.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// Uniform in [0, 1).
    pub fn fraction(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Draws from the Poisson distribution with this `mean`. A small mean multiplies uniform numbers,
    /// and a large one uses transformed rejection (Hörmann's PTRS, 1993), whose constants these are.
    pub fn poisson(&mut self, mean: f64) -> u64 {
        if mean < 10.0 {
            let (threshold, mut product) = (libm::exp(-mean), 1.0);
            let is_above = |_: &u64| {
                product *= self.fraction();
                product >= threshold
            };
            return (0..).take_while(is_above).count() as u64;
        }
        let width = 0.931 + 2.53 * mean.sqrt();
        let tail = -0.059 + 0.02483 * width;
        let (hat_area, squeeze) =
            (1.1239 + 1.1328 / (width - 3.4), 0.9277 - 3.6224 / (width - 2.0));
        loop {
            let (place, height) = (self.fraction() - 0.5, self.fraction());
            let from_end = 0.5 - place.abs();
            let count = ((2.0 * tail / from_end + width) * place + mean + 0.43).floor();
            let is_under_law = || {
                let hat = hat_area / (tail / (from_end * from_end) + width);
                libm::log(height * hat)
                    <= count * libm::log(mean) - mean - libm::lgamma(count + 1.0)
            };
            if (from_end >= 0.07 && height <= squeeze) || (count >= 0.0 && is_under_law()) {
                return count as u64;
            }
        }
    }

    /// Draws how many of the `marked` items are among `taken` items, chosen from `total` without
    /// replacement.
    ///
    /// It inverts the distribution, walking outwards from its mode. That needs only the four
    /// arithmetic operations, which give the same bits on every processor.
    pub fn hypergeometric(&mut self, total: u64, marked: u64, taken: u64) -> u64 {
        const NEGLIGIBLE: f64 = 1e-20;
        let plain = total - marked;
        let (least, most) = (taken.saturating_sub(plain), marked.min(taken));
        let mode = u128::from(marked + 1) * u128::from(taken + 1) / u128::from(total + 2);
        let mode = (mode as u64).clamp(least, most);
        // P(n + 1) / P(n)
        let ratio = |n: u64| {
            (marked - n) as f64 * (taken - n) as f64
                / ((n + 1) as f64 * (plain + n + 1 - taken) as f64)
        };
        let weights = || {
            let above = std::iter::successors(Some((mode, 1.0)), |&(n, weight)| {
                (n < most && weight > NEGLIGIBLE).then(|| (n + 1, weight * ratio(n)))
            });
            let below = std::iter::successors(Some((mode, 1.0)), |&(n, weight)| {
                (n > least && weight > NEGLIGIBLE).then(|| (n - 1, weight / ratio(n - 1)))
            });
            above.chain(below.skip(1))
        };
        let mut left = self.fraction() * weights().map(|(_, weight)| weight).sum::<f64>();
        let reached = weights().find(|(_, weight)| {
            left -= weight;
            left < 0.0
        });
        reached.map_or(mode, |(n, _)| n)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Sample, assert_frequencies};

    fn draws() -> Draws {
        Stream::new(1, Purpose::StartSplit, 0).draws()
    }

    #[test]
    fn philox_gives_its_authors_known_answers() {
        assert_eq!(philox([0, 0], 0), [0xff1d_ae59, 0x6cd1_0df2]);
        assert_eq!(philox([!0, !0], !0), [0x2c3f_628b, 0xab4f_d7ad]);
    }

    #[test]
    fn bounded_draws_are_uniform_where_plain_multiplication_is_not() {
        // Without rejection, multiples of 3 would come twice as often as other numbers.
        for bound in [3 << 30, 3 << 62] {
            let (mut draws, mut seen) = (draws(), [0; 3]);
            (0..30_000).for_each(|_| seen[draws.below(bound) % 3] += 1);
            assert_frequencies(&seen, &[1.0; 3]);
        }
    }

    #[test]
    fn every_order_of_a_shuffle_is_as_likely() {
        let (mut draws, mut seen) = (draws(), [0; 6]);
        for _ in 0..30_000 {
            let mut items = [0, 1, 2];
            draws.shuffle(&mut items);
            seen[items[0] * 2 + usize::from(items[1] > items[2])] += 1;
        }
        assert_frequencies(&seen, &[1.0; 6]);
    }

    #[test]
    fn poisson_draws_have_the_exact_law() {
        for mean in [0.02, 1.0, 9.99, 10.0, 37.5, 4e3] {
            let law = |n: f64| f64::exp(n * f64::ln(mean) - mean - libm::lgamma(n + 1.0));
            let common = Vec::from_iter((0..5000).filter(|&n| law(n.into()) > 1e-4));
            let mut weights = Vec::from_iter(common.iter().map(|&n| law(n.into())));
            weights.push(1.0 - weights.iter().sum::<f64>());
            let (mut draws, mut seen) = (draws(), vec![0; weights.len()]);
            for _ in 0..400_000 {
                seen[common
                    .binary_search(&(draws.poisson(mean) as u32))
                    .unwrap_or(common.len())] += 1;
            }
            assert_frequencies(&seen, &weights);
        }
        assert_eq!(draws().poisson(0.0), 0);
    }

    #[test]
    fn huge_poisson_draws_have_the_right_mean_and_spread() {
        let mut draws = draws();
        let scores = Vec::from_iter((0..40_000).map(|_| (draws.poisson(1e12) as f64 - 1e12) / 1e6));
        Sample::of(scores.iter().copied()).assert_near("mean", 0.0, 0.02);
        Sample::of(scores.iter().map(|z| z * z)).assert_near("variance", 1.0, 0.03);
    }

    #[test]
    fn small_hypergeometric_draws_have_the_exact_law() {
        let (mut draws, mut seen) = (draws(), [0; 5]);
        (0..50_000).for_each(|_| seen[draws.hypergeometric(10, 4, 7) as usize] += 1);
        // C(4, n) C(6, 7 - n)
        assert_frequencies(&seen, &[0.0, 4.0, 36.0, 60.0, 20.0]);
    }

    #[test]
    fn huge_hypergeometric_draws_have_the_right_mean_and_spread() {
        let (total, marked, taken) = (8e9, 2e9, 4e9);
        let spread = f64::sqrt(taken * 0.25 * 0.75 * 0.5);
        let mut draws = draws();
        let mut draw = || draws.hypergeometric(total as u64, marked as u64, taken as u64) as f64;
        let scores: Vec<f64> = (0..1000).map(|_| (draw() - 1e9) / spread).collect();
        Sample::of(scores.iter().copied()).assert_near("mean", 0.0, 0.11);
        Sample::of(scores.iter().map(|z| z * z)).assert_near("variance", 1.0, 0.16);
    }
}
