//! Drawing attempts: a site, the neighbour that it picks, and a word that chooses the event.
//!
//! They do not depend on the cells, so a batch is drawn ahead. Playing it is then a short loop, in
//! which the processor can wait for many cells at once.

use crate::random::{Draws, Stream};
use crate::simd::chacha::Sequence;
use crate::simd::{Isa, Vector, Vectorized};
use crate::world::Lattice;

/// Whole vectors, whose draws fit a [`Sequence`].
const BATCH: usize = 248;

/// So many fit the second cache of any processor.
const CACHED_CELLS: usize = 200_000;

/// The first two are in the row, and the first four are the nearest.
const DIRECTIONS: [(isize, isize); 8] =
    [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)];

/// For each axis, one more than each direction's step, in two bits.
const STEPS: [u64; 2] = {
    let (mut steps, mut n) = ([0; 2], 0);
    while n < DIRECTIONS.len() {
        steps[0] |= ((DIRECTIONS[n].0 + 1) as u64) << (2 * n);
        steps[1] |= ((DIRECTIONS[n].1 + 1) as u64) << (2 * n);
        n += 1;
    }
    steps
};

/// Sites are numbered row by row.
#[derive(Clone)]
pub struct Attempts {
    lattice: Lattice,
    /// None in a well-mixed world.
    neighbours: Option<usize>,
    isa: Isa,
    sequence: Sequence,
    pub sites: [u64; BATCH],
    /// One that is behind a wall is beyond all sites.
    pub others: [u64; BATCH],
    pub words: [u64; BATCH],
}

fn beside(lattice: Lattice, [x, y]: [usize; 2], direction: usize) -> u64 {
    let place = lattice.neighbour(x, y, DIRECTIONS[direction]);
    place.map_or(u64::MAX, |(x, y)| (y * lattice.size.width + x) as u64)
}

impl Attempts {
    pub fn new(lattice: Lattice, neighbours: Option<usize>, isa: Isa) -> Self {
        let (sites, others, words) = ([0; BATCH], [0; BATCH], [0; BATCH]);
        Self { lattice, neighbours, isa, sequence: Sequence::new(), sites, others, words }
    }

    /// The definition of an attempt.
    fn one(&self, draws: &mut Draws) -> (u64, u64, u64) {
        let size = self.lattice.size;
        let (x, y, word) = (draws.below(size.width), draws.below(size.height), draws.word());
        let site = (y * size.width + x) as u64;
        let other = match self.neighbours {
            Some(count) => beside(self.lattice, [x, y], word as usize % count),
            None => {
                let number = draws.below(size.cells() - 1) as u64;
                number + u64::from(number >= site)
            }
        };
        (site, other, word)
    }

    /// Draws up to so many as are `wanted`, from a `position` in the `stream`, which it moves on.
    /// Returns how many it has drawn, and has their `cells` fetched.
    pub fn draw(&mut self, stream: Stream, position: &mut u64, wanted: u64, cells: &[u8]) -> usize {
        let each = if self.neighbours.is_some() { 4 } else { 5 };
        let (count, mut is_done) = (wanted.min(4 * BATCH as u64 / each / 8 * 8) as usize, false);
        if self.lattice.size.cells() < SIGN as usize {
            self.isa.run(AtOnce {
                attempts: self,
                stream,
                position: *position,
                count,
                cells,
                is_done: &mut is_done,
            });
        }
        if is_done {
            *position += each * count as u64;
            return count;
        }
        let mut draws = stream.draws_from(*position);
        for n in 0..count {
            (self.sites[n], self.others[n], self.words[n]) = self.one(&mut draws);
        }
        *position = draws.position();
        count
    }
}

/// The same as one by one, for fewer than 2^31 cells. It gives up if a half word may have to be
/// drawn again, which is rare.
struct AtOnce<'a> {
    attempts: &'a mut Attempts,
    stream: Stream,
    position: u64,
    count: usize,
    cells: &'a [u8],
    is_done: &'a mut bool,
}

/// Of a word's low half. Sums and differences are worked out in that half alone.
const SIGN: u64 = 1 << 31;

#[inline(always)]
fn plus<V: Vector>(numbers: V, term: i64) -> V {
    numbers.add_halves(V::splat(u64::from(term as u32)))
}

/// As [`Draws::below`] for the low `halves`. It sets the [`SIGN`] of `doubt` where that may reject one.
#[inline(always)]
fn scaled<V: Vector>(halves: V, (bound, least): (u32, u32), doubt: &mut V) -> V {
    let product = halves.multiply_low(V::splat(bound.into()));
    *doubt =
        *doubt | plus(product.shift_right(1) & V::splat(SIGN - 1), -i64::from(least.div_ceil(2)));
    product.shift_right(32)
}

/// Of each attempt's `N` half words, two are for its place and two for its word.
#[inline(always)]
fn split<const N: usize>(
    halves: &[u32],
    places: &mut [u64],
    words: &mut [u64],
    mut rest: impl FnMut(usize, &[u32; N]),
) {
    for (n, ((place, word), own)) in
        places.iter_mut().zip(words).zip(halves.as_chunks().0).enumerate()
    {
        rest(n, own);
        [*place, *word] = [0, 2].map(|low| u64::from(own[low]) | u64::from(own[low + 1]) << 32);
    }
}

/// Asks for the cells at a vector's `sites`, if the lattice `is_large`.
#[inline(always)]
fn prefetch<V: Vector>(cells: &[u8], is_large: bool, sites: [&[u64]; 2]) {
    for sites in &sites[..2 * usize::from(is_large)] {
        for &site in &sites[..V::LANES] {
            if let Some(cell) = cells.get(site as usize) {
                V::prefetch(cell);
            }
        }
    }
}

impl Vectorized for AtOnce<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { attempts, stream, position, count, cells, is_done } = self;
        let Attempts { lattice, neighbours, sequence, sites, others, words, .. } = attempts;
        let (size, each) = (lattice.size, if neighbours.is_some() { 4 } else { 5 });
        let whole = count.next_multiple_of(V::LANES);
        let halves = sequence.read::<V>(stream, position, each * whole);
        match neighbours {
            Some(_) => split::<4>(halves, sites, words, |_, _| {}),
            None => split::<5>(halves, sites, words, |n, own| others[n] = own[4].into()),
        }
        let is_large = cells.len() > CACHED_CELLS;
        let bounds = [size.width, size.height, size.cells().max(2) - 1].map(|own| own as u32);
        let [across, down, rest] = bounds.map(|bound| (bound, bound.wrapping_neg() % bound));
        let (width, mut doubt) = (V::splat(size.width as u64), V::splat(0));
        for at in (0..whole / V::LANES).map(|vector| vector * V::LANES) {
            let place = V::load(&sites[at..]);
            let (x, y) =
                (scaled(place, across, &mut doubt), scaled(place.swap_halves(), down, &mut doubt));
            let site = y.multiply_low(width).add_halves(x);
            site.store(&mut sites[at..]);
            let Some(neighbours) = *neighbours else {
                let number = scaled(V::load(&others[at..]), rest, &mut doubt);
                let is_before =
                    number.add_halves(plus(site ^ V::splat(u32::MAX.into()), 1)).shift_right(31);
                number.add_halves(is_before ^ V::splat(1)).store(&mut others[at..]);
                prefetch::<V>(cells, is_large, [&sites[at..], &others[at..]]);
                continue;
            };
            let bits = (V::load(&words[at..]) & V::splat(neighbours as u64 - 1)).shift_left(1);
            let to_x =
                plus(x, -1).add_halves(V::splat(STEPS[0]).shift_each_right(bits) & V::splat(3));
            let to_y =
                plus(y, -1).add_halves(V::splat(STEPS[1]).shift_each_right(bits) & V::splat(3));
            to_y.multiply_low(width).add_halves(to_x).store(&mut others[at..]);
            prefetch::<V>(cells, is_large, [&sites[at..], &others[at..]]);
            let within = plus(to_x, -(size.width as i64)) & plus(to_y, -(size.height as i64));
            let mut crossing = ((to_x | to_y | !within) & V::splat(SIGN)).nonzero_lanes();
            while crossing != 0 {
                let n = at + crossing.trailing_zeros() as usize;
                let (x, y) =
                    (sites[n] as u32 % size.width as u32, sites[n] as u32 / size.width as u32);
                others[n] = beside(
                    *lattice,
                    [x as usize, y as usize],
                    words[n] as usize & (neighbours - 1),
                );
                crossing &= crossing - 1;
            }
        }
        *is_done = !(doubt & V::splat(SIGN)).any();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Purpose;
    use crate::world::{Boundary, Size};

    /// On the longer sides, some batches have a half word that is drawn again.
    #[test]
    fn a_batch_is_the_same_as_one_by_one() {
        let stream = Stream::new(1, Purpose::EcologyExact, 1);
        for (width, height) in [(3, 5), (30_000_001, 7), (999_999_999, 999_999_999)] {
            for boundary in [Boundary::Walls, Boundary::Periodic] {
                for (neighbours, isa) in
                    Isa::available().flat_map(|isa| [Some(2), Some(8), None].map(|own| (own, isa)))
                {
                    let mut batch = Attempts::new(
                        Lattice { size: Size::new(width, height), boundary },
                        neighbours,
                        isa,
                    );
                    let (mut position, mut draws) = (0, stream.draws());
                    for wanted in (1..300).step_by(7) {
                        for n in 0..batch.draw(stream, &mut position, wanted, &[]) {
                            assert_eq!(
                                (batch.sites[n], batch.others[n], batch.words[n]),
                                batch.one(&mut draws)
                            );
                        }
                    }
                }
            }
        }
    }
}
