//! Joining the ends of each row, on a torus that a narrow tile spans.
//!
//! Ghost columns would take two more words in each row. Instead, a shift fetches the bit that it carries
//! from the row's other end. For that, a band is whole rows.

use super::walls::Mask;
use crate::lattice::{BAND, PERIOD, WORD_SPAN, Window};
use crate::simd::chacha::BATCH;
use crate::simd::{MAX_LANES, Vector};

/// The other end of a row must lie within the padding of a band. Beyond this, ghosts cost under a fifth.
pub const WIDEST: usize = MAX_LANES * WORD_SPAN;

#[derive(Clone)]
pub struct Seam {
    /// The fewest words that are whole rows and whole batches.
    pub unit: usize,
    /// From a row's first word to its last, and the last block's bit in that.
    last_word: usize,
    last_bit: i32,
    /// The first and the last block of each row of a band, and all its blocks.
    firsts: Mask,
    lasts: Mask,
    pub blocks: Mask,
}

impl Seam {
    pub fn of(window: &Window) -> Option<Self> {
        let (pitch, last_bit) = (window.layout().pitch, (window.size.width - 1) / PERIOD % 64);
        let mask = |at: usize, bits: u64, others: u64| {
            std::array::from_fn(|word| if word % pitch == at { bits } else { others })
        };
        window.joins_row_ends().then(|| Self {
            unit: (BATCH..=BAND)
                .step_by(BATCH)
                .find(|own| own % pitch == 0)
                .expect("rows are short"),
            last_word: pitch - 1,
            last_bit: last_bit as i32,
            firsts: mask(0, 1, 0),
            lasts: mask(pitch - 1, 1 << last_bit, 0),
            blocks: mask(pitch - 1, !0 >> (63 - last_bit), !0),
        })
    }

    /// Mends a vector that was `shifted` by -1 or 1. It is the band's word `at`, and that of `words` after `pad`.
    #[inline(always)]
    pub fn join<V: Vector>(
        &self,
        shifted: V,
        words: &[u64],
        [pad, at]: [usize; 2],
        shift: isize,
    ) -> V {
        // The remainder spares the bounds checks.
        let across = self.last_word % MAX_LANES;
        if shift < 0 {
            let last = V::load(&words[pad + at + across..]).shift_right(self.last_bit);
            V::load(&self.firsts[at..]).select(last, shifted)
        } else {
            let first = V::load(&words[pad + at - across..]).shift_left(self.last_bit);
            V::load(&self.lasts[at..]).select(first, shifted)
        }
    }
}
