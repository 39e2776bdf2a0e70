//! Joins the two ends of each row, for a tile that spans a narrow torus.
//!
//! Ghost columns would take one more word in each row. Instead, a shift by one block fetches the
//! bit that it carries in from the other end of the row. For that, a band consists of whole rows.

use super::random_bits::WORD_UNIT;
use super::walls::Mask;
use crate::lattice::{BAND, PERIOD, WORD_SPAN, Window};
use crate::simd::{MAX_LANES, Vector};

/// The widest torus whose rows are joined, in cells. The other end of a row must lie within the
/// padding of a band. On a wider torus, ghost columns add less than an eighth to the work.
pub const WIDEST: usize = MAX_LANES * WORD_SPAN;

#[derive(Clone)]
pub struct Seam {
    /// The fewest words that are both whole rows and a multiple of [`WORD_UNIT`].
    pub unit: usize,
    /// The distance from a row's first word to its last.
    last_word: usize,
    /// For each word of a band, two shifts that bring the bit before its first block into place:
    /// one for the adjacent word, and one for the word at the row's other end. The shift that does
    /// not apply is 64, which leaves no bit.
    from_before: [Mask; 2],
    /// The two shifts for the bit after a word's last block.
    from_after: [Mask; 2],
    /// For each word of a band, the bits that stand for blocks. A row's last word may have spare
    /// bits.
    pub blocks: Mask,
}

impl Seam {
    /// Returns `None` unless the window joins the ends of its rows.
    pub fn of(window: &Window) -> Option<Self> {
        let (pitch, last_bit) = (window.layout().pitch, (window.size.width - 1) / PERIOD % 64);
        let table = |at: usize, special: u64, others: u64| {
            std::array::from_fn(|word| if word % pitch == at { special } else { others })
        };
        let carries = |end: usize| [table(end, 64, 63), table(end, last_bit as u64, 64)];
        window.joins_row_ends().then(|| Self {
            unit: (WORD_UNIT..=BAND)
                .step_by(WORD_UNIT)
                .find(|words| words % pitch == 0)
                .expect("rows are short"),
            last_word: pitch - 1,
            from_before: carries(0),
            from_after: carries(pitch - 1),
            blocks: table(pitch - 1, !0 >> (63 - last_bit), !0),
        })
    }

    /// Loads the vector at word `at` of a band that begins at `words[pad]`, with each block's bit
    /// replaced by that of the block `shift` (-1 or 1) places after it. Spare bits must be 0 in
    /// `words`, and are undefined in the result.
    #[inline(always)]
    pub fn shifted<V: Vector>(&self, words: &[u64], [pad, at]: [usize; 2], shift: isize) -> V {
        // The remainder changes nothing, but lets the compiler drop the bounds checks.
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
