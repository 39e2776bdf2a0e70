//! Turns random bits into the two sites of an attempt: the site that acts, and the neighbour that
//! it picks. Sites are numbered row by row.

use crate::geometry::{Boundary, DIRECTIONS, Geometry, Lattice};
use crate::simd::Vector;

/// The vector code holds a site in half a word, so it needs a lattice of fewer cells than this.
pub const MOST_CELLS: usize = 1 << 31;

/// Cells that take at most this many bytes fit the L2 cache of any processor.
const CACHED_BYTES: usize = 200_000;

/// [`DIRECTIONS`] packed into a word for each axis. Each direction has two bits, which hold its
/// step plus 1.
const STEPS: [u64; 2] = {
    let (mut steps, mut n) = ([0; 2], 0);
    while n < DIRECTIONS.len() {
        steps[0] |= ((DIRECTIONS[n].0 + 1) as u64) << (2 * n);
        steps[1] |= ((DIRECTIONS[n].1 + 1) as u64) << (2 * n);
        n += 1;
    }
    steps
};

#[derive(Clone, Copy)]
pub struct SiteSampler {
    pub lattice: Lattice,
    /// The number of neighbours, or None in a well-mixed world.
    pub neighbours: Option<usize>,
}

/// Maps the low half of each word, a uniform 32-bit number, to a number below `bound`.
#[inline(always)]
pub fn scaled<V: Vector>(halves: V, bound: usize) -> V {
    halves.multiply_by(bound as u32).shift_right(32)
}

/// Minus `term` in two's complement, in the low half of each word.
#[inline(always)]
fn minus<V: Vector>(term: usize) -> V {
    V::splat((term as u32).wrapping_neg().into())
}

impl SiteSampler {
    pub fn new(Geometry { lattice, neighbours }: Geometry) -> Self {
        Self { lattice, neighbours: neighbours.count() }
    }

    /// The numbers of the site at (`x`, `y`) and of the neighbour that it picks. The low bits of
    /// `word` choose the direction. In a well-mixed world, `among_others` chooses among all other
    /// sites instead. A neighbour behind a wall gets the number after that of the last site.
    #[inline(always)]
    pub fn pick(
        self,
        [x, y]: [usize; 2],
        word: u64,
        among_others: impl FnOnce() -> usize,
    ) -> [usize; 2] {
        let size = self.lattice.size;
        let site = y * size.width + x;
        let Some(count) = self.neighbours else {
            let number = among_others();
            return [site, number + usize::from(number >= site)];
        };
        let beside = self.lattice.neighbour(x, y, DIRECTIONS[word as usize & (count - 1)]);
        [site, beside.map_or(size.cells(), |(x, y)| y * size.width + x)]
    }

    /// Whether the world is the usual case: a torus that is not well mixed.
    pub fn is_plain(self) -> bool {
        self.lattice.boundary == Boundary::Periodic && self.neighbours.is_some()
    }

    /// [`SiteSampler::pick`] for a vector of attempts. The two halves of the `places` are
    /// [`scaled`] to x and y, and the low halves of `rest` to the number among the other sites.
    /// With `IS_PLAIN`, the code for walls and for a well-mixed world is compiled away.
    #[inline(always)]
    pub fn pick_all<V: Vector, const IS_PLAIN: bool>(self, places: V, words: V, rest: V) -> [V; 2] {
        let Lattice { size, boundary } = self.lattice;
        let (x, y) = (scaled(places, size.width), scaled(places.swap_halves(), size.height));
        let (width, one) = (size.width as u32, V::splat(1));
        let site = y.multiply_by(width).add_halves(x);
        let count = self.neighbours.unwrap_or(1);
        if !IS_PLAIN && self.neighbours.is_none() {
            let number = scaled(rest, size.cells() - 1);
            return [site, number.add_halves(!site.exceeds(number) & one)];
        }
        let bits = (words & V::splat(count as u64 - 1) & V::splat(7)).shift_left(1);
        let (mut to, mut has_crossed) = ([x, y], V::splat(0));
        for (axis, side) in [size.width, size.height].into_iter().enumerate() {
            // The neighbour's coordinate plus 1: 0 is before the first cell, and side + 1 is beyond
            // the last.
            let next =
                to[axis].add_halves(V::splat(STEPS[axis]).shift_each_right(bits) & V::splat(3));
            let (is_before, is_beyond) = (one.exceeds(next), next.exceeds(V::splat(side as u64)));
            let around = (is_before & V::splat(side as u64)) | (is_beyond & minus(side));
            to[axis] = next.add_halves(minus(1)).add_halves(around);
            has_crossed = has_crossed | is_before | is_beyond;
        }
        let other = to[1].multiply_by(width).add_halves(to[0]);
        match boundary {
            Boundary::Walls if !IS_PLAIN => {
                [site, has_crossed.select(V::splat(size.cells() as u64), other)]
            }
            _ => [site, other],
        }
    }
}

pub fn is_cached(cells: &[u8]) -> bool {
    cells.len() <= CACHED_BYTES
}

/// Prefetches the `cells` at one vector of `sites`, unless the cache holds all cells. `each` is the
/// number of bytes of a site.
#[inline(always)]
pub fn prefetch<V: Vector>(cells: &[u8], each: usize, sites: [&[u64]; 2]) {
    if !is_cached(cells) {
        for sites in sites {
            for &site in &sites[..V::LANES] {
                if let Some(cell) = cells.get(site as usize * each) {
                    V::prefetch(cell);
                }
            }
        }
    }
}
