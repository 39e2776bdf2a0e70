//! Draws attempts: a site, the neighbour that it picks, and a word that chooses the event.
//!
//! Attempts do not depend on the cells, so a batch of them is drawn ahead. Applying the batch is
//! then a short loop, in which the processor can wait for many cells at once.

use crate::kinetics::site_sampler::{MOST_CELLS, SiteSampler, prefetch};
use crate::random::{Draws, Stream};
use crate::simd::chacha::Sequence;
use crate::simd::{Isa, Vector, Vectorized};

/// The most attempts in a batch: a whole number of vectors, whose draws fit a [`Sequence`].
const BATCH: usize = 248;

#[derive(Clone)]
pub struct Attempts {
    sampler: SiteSampler,
    isa: Isa,
    sequence: Sequence,
    /// The sites that act.
    pub sites: [u64; BATCH],
    /// The neighbours that they pick.
    pub others: [u64; BATCH],
    /// The random words that choose the events.
    pub words: [u64; BATCH],
}

impl Attempts {
    pub fn new(sampler: SiteSampler, isa: Isa) -> Self {
        let (sites, others, words) = ([0; BATCH], [0; BATCH], [0; BATCH]);
        Self { sampler, isa, sequence: Sequence::new(), sites, others, words }
    }

    /// Draws one attempt. This is the definition that the vector code must match.
    fn draw_one(&self, draws: &mut Draws) -> (u64, u64, u64) {
        let size = self.sampler.lattice.size;
        let (x, y, word) = (draws.below(size.width), draws.below(size.height), draws.word());
        let [site, other] = self.sampler.pick([x, y], word, || draws.below(size.cells() - 1));
        (site as u64, other as u64, word)
    }

    /// Draws at most `wanted` attempts from this `position` in the `stream`, and advances the
    /// position. Prefetches their `cells`, and returns the number of attempts drawn.
    pub fn draw(&mut self, stream: Stream, position: &mut u64, wanted: u64, cells: &[u8]) -> usize {
        // The half words that an attempt takes. A well-mixed world needs one more for the neighbour.
        let each = if self.sampler.neighbours.is_some() { 4 } else { 5 };
        let count = wanted.min(4 * BATCH as u64 / each / 8 * 8) as usize;
        if self.sampler.lattice.size.cells() < MOST_CELLS
            && self.isa.run(VectorDraw { attempts: self, stream, start: *position, count, cells })
        {
            *position += each * count as u64;
            return count;
        }
        let mut draws = stream.draws_from(*position);
        for n in 0..count {
            (self.sites[n], self.others[n], self.words[n]) = self.draw_one(&mut draws);
        }
        *position = draws.position();
        count
    }
}

/// Draws a batch in vectors, with the bits of [`Attempts::draw_one`]. It returns false if rejection
/// sampling must draw a half word again, which is rare.
struct VectorDraw<'a> {
    attempts: &'a mut Attempts,
    stream: Stream,
    /// The position in the `stream` at which the batch begins.
    start: u64,
    count: usize,
    cells: &'a [u8],
}

/// The words in which [`Draws::below`] would reject the low half.
#[inline(always)]
fn rejected<V: Vector>(halves: V, (bound, least): (u32, u32)) -> V {
    let fraction = halves.multiply_by(bound) & V::splat(u32::MAX.into());
    V::splat(least.into()).exceeds(fraction)
}

/// Deals out the `N` half words of each attempt: two for its place and two for its word. `rest` is
/// shown all of them.
#[inline(always)]
fn split<const N: usize>(
    halves: &[u32],
    places: &mut [u64],
    words: &mut [u64],
    mut rest: impl FnMut(usize, &[u32; N]),
) {
    for (n, ((place, word), drawn)) in
        places.iter_mut().zip(words).zip(halves.as_chunks().0).enumerate()
    {
        rest(n, drawn);
        [*place, *word] = [0, 2].map(|low| u64::from(drawn[low]) | u64::from(drawn[low + 1]) << 32);
    }
}

impl Vectorized<bool> for VectorDraw<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) -> bool {
        if self.attempts.sampler.is_plain() {
            self.draw::<V, true>()
        } else {
            self.draw::<V, false>()
        }
    }
}

impl VectorDraw<'_> {
    #[inline(always)]
    fn draw<V: Vector, const IS_PLAIN: bool>(self) -> bool {
        let Self { attempts, stream, start, count, cells } = self;
        let Attempts { sampler, sequence, sites, others, words, .. } = attempts;
        let (size, each) = (sampler.lattice.size, if sampler.neighbours.is_some() { 4 } else { 5 });
        let (sampler, whole) = (*sampler, count.next_multiple_of(V::LANES));
        let halves = sequence.read::<V>(stream, start, each * whole);
        match sampler.neighbours {
            Some(_) => split::<4>(halves, sites, words, |_, _| {}),
            None => split::<5>(halves, sites, words, |n, drawn| others[n] = drawn[4].into()),
        }
        let bounds = [size.width, size.height, size.cells().max(2) - 1].map(|side| side as u32);
        let [across, down, rest] = bounds.map(|bound| (bound, bound.wrapping_neg() % bound));
        let mut doubt = V::splat(0);
        for at in (0..whole / V::LANES).map(|vector| vector * V::LANES) {
            let (places, more) = (V::load(&sites[at..]), V::load(&others[at..]));
            doubt = doubt | rejected(places, across) | rejected(places.swap_halves(), down);
            if !IS_PLAIN && sampler.neighbours.is_none() {
                doubt = doubt | rejected(more, rest);
            }
            let [site, other] =
                sampler.pick_all::<V, IS_PLAIN>(places, V::load(&words[at..]), more);
            site.store(&mut sites[at..]);
            other.store(&mut others[at..]);
            prefetch::<V>(cells, 1, [&sites[at..], &others[at..]]);
        }
        !doubt.any()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinetics::tests::{BOUNDARIES, NEIGHBOURS, geometry};
    use crate::random::Purpose;

    /// On the longer sides, some batches have a half word that is drawn again. This also checks the
    /// vector ChaCha against `rand_chacha`, where the address of a block carries into its high half.
    fn assert_batches_match(sampler: SiteSampler, isa: Isa) {
        let stream = Stream::new(0x0123_4567_89ab_cdef, Purpose::EcologyExact, 5 << 32 | 77);
        let (mut batch, mut position) = (Attempts::new(sampler, isa), (16 << 32) - 5000);
        let mut draws = stream.draws_from(position);
        for wanted in (1..300).step_by(7) {
            for n in 0..batch.draw(stream, &mut position, wanted, &[]) {
                let attempt = (batch.sites[n], batch.others[n], batch.words[n]);
                assert_eq!(attempt, batch.draw_one(&mut draws));
            }
        }
    }

    #[test]
    fn a_batch_is_the_same_as_one_by_one() {
        for (width, height) in [(3, 5), (30_000_001, 7), (999_999_999, 999_999_999)] {
            for boundary in BOUNDARIES {
                for neighbours in NEIGHBOURS {
                    let sampler = SiteSampler::new(geometry(width, height, boundary, neighbours));
                    Isa::available().for_each(|isa| assert_batches_match(sampler, isa));
                }
            }
        }
    }
}
