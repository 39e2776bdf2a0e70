//! Turns random bits into the two sites of an attempt: the site that acts, and the neighbour that
//! it picks. A square lattice and a well-mixed world have code for vectors.

use super::clock::{AMONG_OTHERS, EVENT, PLACE};
use crate::geometry::{Adjacency, Boundary, DIRECTIONS, Lattice, below};
use crate::simd::Vector;
use crate::simd::mix::PlaceDraws;
use crate::world::NO_DATA;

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

#[derive(Clone)]
pub struct SiteSampler {
    pub adjacency: Adjacency,
    pub lattice: Lattice,
    /// The number of neighbours on a square lattice, and else None.
    pub neighbours: Option<usize>,
    /// Whether [`SiteSampler::pick_all`] serves it.
    pub has_vectors: bool,
    /// The class of each cell from 0, or [`NO_DATA`]. It is empty if all cells are alike.
    pub habitat: Vec<u8>,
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
    /// For a process that tells this many `classes` apart.
    pub fn new(adjacency: Adjacency, classes: usize) -> Self {
        let geometry = adjacency.geometry;
        Self {
            adjacency,
            lattice: geometry.lattice,
            neighbours: geometry.is_square().then(|| geometry.directions()),
            has_vectors: geometry.is_square()
                || (geometry.is_well_mixed() && !geometry.lattice.size.is_cubic()),
            habitat: vec![0; if classes > 1 || geometry.gaps > 0 { geometry.cells() } else { 0 }],
        }
    }

    /// The two sites of the attempt that has these `draws`, and the direction from one to the other.
    /// A neighbour behind a wall or with no data gets the number of [`Adjacency::wall`].
    #[inline(always)]
    pub fn pick(&self, draws: PlaceDraws<u64>, [place, word]: [u64; 2]) -> ([usize; 2], usize) {
        let (size, wall) = (self.lattice.size, self.adjacency.wall());
        let [x, y] =
            [scaled(place, size.width) as usize, scaled(place >> 32, size.height) as usize];
        let site = y * size.width + x;
        let ([site, other], direction) = match self.neighbours {
            Some(count) => {
                let direction = word as usize & (count - 1);
                let beside = self.lattice.neighbour(x, y, DIRECTIONS[direction % 8]);
                ([site, beside.map_or(wall, |(x, y)| y * size.width + x)], direction)
            }
            None if self.has_vectors => {
                let number = scaled(draws.word(AMONG_OTHERS), wall - 1) as usize;
                ([site, number + usize::from(number >= site)], 0)
            }
            None => {
                let word = draws.word(AMONG_OTHERS);
                (self.adjacency.pick([place, word]), below(word, self.adjacency.most_directions()))
            }
        };
        ([site, self.or_wall(other)], direction)
    }

    /// Like [`SiteSampler::pick`], from the `draws` alone.
    pub fn sites(&self, draws: PlaceDraws<u64>) -> [usize; 2] {
        self.pick(draws, [draws.word(PLACE), draws.word(EVENT)]).0
    }

    /// The number of a `cell`, or that of the wall if the cell has no data.
    #[inline(always)]
    pub fn or_wall(&self, cell: usize) -> usize {
        if self.habitat.get(cell) == Some(&NO_DATA) { self.adjacency.wall() } else { cell }
    }

    /// The class of a `cell` from 0, unless it is behind a wall or has no data.
    #[inline(always)]
    pub fn class(&self, cell: usize) -> Option<u8> {
        let class = self.habitat.get(cell).copied().unwrap_or(0);
        (class != NO_DATA && cell != self.adjacency.wall()).then_some(class)
    }

    /// Whether the world is the usual case: a square lattice on a torus.
    pub fn is_plain(&self) -> bool {
        self.lattice.boundary == Boundary::Periodic && self.neighbours.is_some()
    }

    /// [`SiteSampler::pick`] for a vector of attempts, without regard to the habitat. The two halves of the `places` are
    /// [`scaled`] to x and y, and the low halves of `rest` to the number among the other sites.
    /// With `IS_PLAIN`, the code for walls and for a well-mixed world is compiled away.
    #[inline(always)]
    pub fn pick_all<V: Vector, const IS_PLAIN: bool>(
        &self,
        places: V,
        words: V,
        rest: V,
    ) -> [V; 2] {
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
