//! Counting the three species of a two-plane tile.

use super::plane::WORD_SPAN;
use super::{Class, PERIOD, Tile};
use crate::simd::{Isa, Vector, Vectorized};

impl Tile {
    /// How many owned cells hold 1, 2 and 3.
    pub fn census(&self, isa: Isa) -> [u64; 3] {
        let mut bits = BitCounts::default();
        isa.run(Census { tile: self, bits: &mut bits });
        [bits.low - bits.both, bits.high - bits.both, bits.both]
    }
}

#[derive(Default)]
struct BitCounts {
    low: u64,
    high: u64,
    both: u64,
}

impl BitCounts {
    #[inline(always)]
    fn add(&mut self, low: u64, high: u64) {
        self.low += u64::from(low.count_ones());
        self.high += u64::from(high.count_ones());
        self.both += u64::from((low & high).count_ones());
    }
}

struct Census<'a> {
    tile: &'a Tile,
    bits: &'a mut BitCounts,
}

impl Vectorized for Census<'_> {
    /// Counts whole rows in one long loop, which the compiler vectorises, less their ghosts.
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Tile { window, layout, planes } = self.tile;
        let interior = window.interior();
        let (mut all, mut ghosts) = (BitCounts::default(), BitCounts::default());
        for class in Class::all() {
            let words = layout.words(class, class.rows_within(interior.y..interior.bottom()));
            let (low, high) = (&planes[0][words.clone()], &planes[1][words]);
            for (&low, &high) in low.iter().zip(high) {
                all.add(low, high);
            }
            let mut count_ghosts = |column: usize, mask: u64| {
                for word in (column..low.len()).step_by(layout.pitch) {
                    ghosts.add(low[word] & mask, high[word] & mask);
                }
            };
            if window.left > 0 {
                count_ghosts(0, !0);
            }
            if interior.right() < window.size.width {
                let first = interior.right() / WORD_SPAN;
                count_ghosts(first, !0 << (interior.right() / PERIOD % 64));
                (first + 1..layout.pitch).for_each(|column| count_ghosts(column, !0));
            }
        }
        *self.bits = BitCounts {
            low: all.low - ghosts.low,
            high: all.high - ghosts.high,
            both: all.both - ghosts.both,
        };
    }
}
