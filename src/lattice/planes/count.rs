//! Counting the species of a tile.

use super::tile::Tile;
use crate::simd::{Isa, Vector, Vectorized};

impl<const P: usize> Tile<P> {
    /// Writes how many owned cells hold 1, 2 and so on.
    pub fn count(&self, isa: Isa, counts: &mut [u64]) {
        let mut sets = [0; 16];
        match self.planes.len() {
            1 => isa.run(Count::<P, 1> { tile: self, sets: &mut sets }),
            2 => isa.run(Count::<P, 2> { tile: self, sets: &mut sets }),
            3 => isa.run(Count::<P, 3> { tile: self, sets: &mut sets }),
            _ => isa.run(Count::<P, 4> { tile: self, sets: &mut sets }),
        }
        // From the cells that have at least these bits to those that have just these.
        for bit in [1, 2, 4, 8] {
            for set in (1..16).filter(|set| set & bit == 0) {
                sets[set] -= sets[set | bit];
            }
        }
        counts.copy_from_slice(&sets[1..=counts.len()]);
    }
}

/// For each set of the `N` planes, counts the cells whose bits are 1 in all of them.
struct Count<'a, const P: usize, const N: usize> {
    tile: &'a Tile<P>,
    sets: &'a mut [u64; 16],
}

#[inline(always)]
fn add<const N: usize>(sets: &mut [u64; 16], planes: &[&[u64]; N], word: usize, mask: u64) {
    let mut common = [mask; 16];
    for (n, plane) in planes.iter().enumerate() {
        for set in 0..1 << n {
            common[set | 1 << n] = common[set] & plane[word];
            sets[set | 1 << n] += u64::from(common[set | 1 << n].count_ones());
        }
    }
}

impl<const P: usize, const N: usize> Vectorized for Count<'_, P, N> {
    /// Counts whole rows in one long loop, which the compiler vectorises, less their ghosts.
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Tile { window, layout, planes } = self.tile;
        let (interior, span) = (window.interior(), 64 * P);
        let (mut all, mut ghosts) = ([0; 16], [0; 16]);
        for sublattice in layout.sublattices() {
            let words = layout
                .words(sublattice, layout.rows_within(sublattice, interior.y..interior.bottom()));
            let length = words.len();
            let planes: [&[u64]; N] = std::array::from_fn(|n| &planes[n][words.start..][..length]);
            for word in 0..length {
                add(&mut all, &planes, word, !0);
            }
            let mut count_ghosts = |column: usize, mask: u64| {
                for word in (column..length).step_by(layout.pitch) {
                    add(&mut ghosts, &planes, word, mask);
                }
            };
            if interior.right() < window.size.width {
                let first = interior.right() / span;
                count_ghosts(first, !0 << (interior.right() / P % 64));
                (first + 1..layout.pitch).for_each(|column| count_ghosts(column, !0));
            }
        }
        *self.sets = std::array::from_fn(|set| all[set] - ghosts[set]);
    }
}
