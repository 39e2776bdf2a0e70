//! Joining the ends of each row, on a torus that a narrow tile spans.
//!
//! Ghost columns would take one more word in each row. Instead, a shift fetches the bit that it carries
//! from the row's other end. For that, a band is whole rows.

use super::random_bits::WORD_UNIT;
use super::walls::Mask;
use crate::lattice::{BAND, PERIOD, WORD_SPAN, Window};
use crate::simd::{MAX_LANES, Vector};

/// The other end of a row must lie within the padding of a band. Beyond this, ghosts cost under an eighth.
pub const WIDEST: usize = MAX_LANES * WORD_SPAN;

#[derive(Clone)]
pub struct Seam {
    /// The fewest words that are whole rows and whole batches.
    pub unit: usize,
    /// From a row's first word to its last.
    last_word: usize,
    /// For each word of a band, how far the bit that it takes in must move: from the adjacent word,
    /// and from the row's other end. One of the two is 64, which drops it.
    from_before: [Mask; 2],
    from_after: [Mask; 2],
    /// The bits that are blocks.
    pub blocks: Mask,
}

impl Seam {
    pub fn of(window: &Window) -> Option<Self> {
        let (pitch, last_bit) = (window.layout().pitch, (window.size.width - 1) / PERIOD % 64);
        let table = |at: usize, own: u64, others: u64| {
            std::array::from_fn(|word| if word % pitch == at { own } else { others })
        };
        let carries = |end: usize| [table(end, 64, 63), table(end, last_bit as u64, 64)];
        window.joins_row_ends().then(|| Self {
            unit: (WORD_UNIT..=BAND)
                .step_by(WORD_UNIT)
                .find(|own| own % pitch == 0)
                .expect("rows are short"),
            last_word: pitch - 1,
            from_before: carries(0),
            from_after: carries(pitch - 1),
            blocks: table(pitch - 1, !0 >> (63 - last_bit), !0),
        })
    }

    /// The band's vector `at`, which `words` has after `pad`, with each block's bit replaced by the one
    /// `shift` (-1 or 1) places after it. Bits that are no blocks must be 0, and come out as any.
    #[inline(always)]
    pub fn shifted<V: Vector>(&self, words: &[u64], [pad, at]: [usize; 2], shift: isize) -> V {
        // The remainder spares the bounds checks.
        let (here, across) = (pad + at, self.last_word % MAX_LANES);
        if shift < 0 {
            let [near, far] = &self.from_before;
            V::load(&words[here..]).shift_left(1)
                | V::load(&words[here - 1..]).shift_each_right(V::load(&near[at..]))
                | V::load(&words[here + across..]).shift_each_right(V::load(&far[at..]))
        } else {
            let [near, far] = &self.from_after;
            V::load(&words[here..]).shift_right(1)
                | V::load(&words[here + 1..]).shift_each_left(V::load(&near[at..]))
                | V::load(&words[here - across..]).shift_each_left(V::load(&far[at..]))
        }
    }
}
