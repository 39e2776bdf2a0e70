//! Counts the species of a tile from its bit planes.
//!
//! For each set of planes, a population count of their AND gives the number of cells that have at
//! least those bits. Inclusion and exclusion then gives the number of cells in each state.

use super::tile::Tile;
use crate::simd::{Isa, Vector, Vectorized};

impl<const P: usize> Tile<P> {
    /// Writes how many owned cells are in state 1, state 2 and so on.
    pub fn count(&self, isa: Isa, counts: &mut [u64]) {
        let mut sets: [u64; 16] = match self.planes.len() {
            1 => isa.run(CountSets::<P, 1>(self)),
            2 => isa.run(CountSets::<P, 2>(self)),
            3 => isa.run(CountSets::<P, 3>(self)),
            _ => isa.run(CountSets::<P, 4>(self)),
        };
        // Subtract the cells that have further bits, to leave those with exactly the set's bits.
        for bit in [1, 2, 4, 8] {
            for set in (1..16).filter(|set| set & bit == 0) {
                sets[set] -= sets[set | bit];
            }
        }
        counts.copy_from_slice(&sets[1..=counts.len()]);
    }
}

/// For each set of the `N` planes, counts the cells whose bits are 1 in all of them.
struct CountSets<'a, const P: usize, const N: usize>(&'a Tile<P>);

/// Adds the cells of one `word` that lie under the `mask` to the count of each set of planes.
#[inline(always)]
fn add_word<const N: usize>(sets: &mut [u64; 16], planes: &[&[u64]; N], word: usize, mask: u64) {
    let mut common = [mask; 16];
    for (n, plane) in planes.iter().enumerate() {
        for set in 0..1 << n {
            common[set | 1 << n] = common[set] & plane[word];
            sets[set | 1 << n] += u64::from(common[set | 1 << n].count_ones());
        }
    }
}

impl<const P: usize, const N: usize> Vectorized<[u64; 16]> for CountSets<'_, P, N> {
    /// Counts whole rows in one long loop, which the compiler vectorises, and then subtracts their
    /// ghost cells.
    #[inline(always)]
    fn run<V: Vector>(self) -> [u64; 16] {
        let Tile { window, layout, planes } = self.0;
        let (interior, span) = (window.interior(), 64 * P);
        let (mut all, mut ghosts) = ([0; 16], [0; 16]);
        for sublattice in layout.sublattices() {
            let words = layout
                .words(sublattice, layout.rows_within(sublattice, interior.y..interior.bottom()));
            let length = words.len();
            let planes: [&[u64]; N] = std::array::from_fn(|n| &planes[n][words.start..][..length]);
            for word in 0..length {
                add_word(&mut all, &planes, word, !0);
            }
            let mut count_ghosts = |column: usize, mask: u64| {
                for word in (column..length).step_by(layout.pitch) {
                    add_word(&mut ghosts, &planes, word, mask);
                }
            };
            if interior.right() < window.size.width {
                let first = interior.right() / span;
                count_ghosts(first, !0 << (interior.right() / P % 64));
                (first + 1..layout.pitch).for_each(|column| count_ghosts(column, !0));
            }
        }
        std::array::from_fn(|set| all[set] - ghosts[set])
    }
}
