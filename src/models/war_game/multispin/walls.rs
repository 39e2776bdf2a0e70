//! Masks that hide the neighbours beyond the window's edges.
//!
//! Rows follow each other without a gap, so these masks are also all that keeps the end of one
//! row from touching the start of the next.

use super::turn::OpenSides;
use crate::geometry::Size;
use crate::lattice::{BAND, PERIOD, PlaneLayout, Sublattice};

/// A word for each word of a band.
pub type Mask = [u64; BAND];

/// A band of zero words, a band of all-ones words, and a band of zero words again. A slice of it
/// masks the first or the last row of blocks, wherever that row begins in a band.
static STEPS: [u64; 3 * BAND] = {
    let mut steps = [0; 3 * BAND];
    let mut word = BAND;
    while word < 2 * BAND {
        steps[word] = !0;
        word += 1;
    }
    steps
};

#[derive(Clone)]
pub struct Walls {
    layout: PlaneLayout,
    /// The sublattice of the bottom right cell.
    last: Sublattice,
    /// The masks of the blocks that are not at the left wall, for one row. The row is repeated, so
    /// that a band can start at any of its words.
    left: Vec<u64>,
    /// The masks for the right wall, laid out like `left`.
    right: Vec<u64>,
}

impl Walls {
    pub fn new(size: Size) -> Self {
        let layout = PlaneLayout::new(size);
        let all_but = |x: usize| {
            let mut row = vec![!0; layout.pitch];
            row[x / PERIOD / 64] = !(1 << (x / PERIOD % 64));
            row.into_iter().cycle().take(layout.pitch + BAND).collect()
        };
        let last = Sublattice::of(size.width - 1, size.height - 1);
        Self { layout, last, left: all_but(0), right: all_but(size.width - 1) }
    }

    /// The masks for the band that begins at word `start`, for the quadrant at this `corner`.
    #[inline(always)]
    pub fn open_sides(&self, corner: Sublattice, start: usize) -> OpenSides<&Mask> {
        let PlaneLayout { pitch, rows, .. } = self.layout;
        let words_before = |row: usize| (row * pitch).saturating_sub(start).min(BAND);
        let side = |at_wall: bool, masks, from: usize| -> &Mask {
            let masks: &[u64] = masks;
            let masks = if at_wall { &masks[from..] } else { &STEPS[BAND..] };
            masks.first_chunk().expect("a band of masks follows")
        };
        let (xs, ys) = ([corner.x, corner.x + 1], [corner.y, corner.y + 1]);
        OpenSides {
            left: xs.map(|x| side(x == 0, &self.left, start % pitch)),
            right: xs.map(|x| side(x == self.last.x, &self.right, start % pitch)),
            above: ys.map(|y| side(y == 0, &STEPS, BAND - words_before(1))),
            below: ys.map(|y| side(y == self.last.y, &STEPS, 2 * BAND - words_before(rows - 1))),
        }
    }
}
