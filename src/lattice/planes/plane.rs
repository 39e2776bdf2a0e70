//! A bit plane: one bit for each cell of a window, laid out for multi-spin coding.
//!
//! The cells with the same (x mod P, y mod P) form a sublattice, and each sublattice is stored
//! apart, row after row with no gap. The period P is 4 for the war game, and 2 for the ecology and
//! rules. The cell (x, y) of a window is at
//!
//! ```text
//! word = margin + (y % P * P + x % P) * stride + y / P * pitch + x / (64 P)
//! bit  = x / P % 64
//! ```
//!
//! The neighbours of a run of words are then a run of words in another sublattice, shifted by at
//! most one bit. A vector may span rows, so it is full whatever the width of the window.

use std::ops::{Deref, DerefMut, Range};

use crate::geometry::Size;
use crate::simd::MAX_LANES;

/// The distance between two cells of one sublattice, in the war game. It is the default of every
/// parameter `P`.
pub const PERIOD: usize = 4;

/// The number of columns that one word of a sublattice spans, at that period.
pub const WORD_SPAN: usize = 64 * PERIOD;

/// The number of words of a sublattice that a kernel takes at a time, so that its scratch space
/// fits the L1 cache.
pub const BAND: usize = 128;

const CACHE_LINE_WORDS: usize = 8;

/// A sublattice, named by its first cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sublattice {
    pub x: usize,
    pub y: usize,
}

impl Sublattice {
    /// The sublattice that holds the cell (`x`, `y`), at the default period.
    pub fn of(x: usize, y: usize) -> Self {
        Self { x: x % PERIOD, y: y % PERIOD }
    }

    /// All sublattices at the default period, row by row.
    pub fn all() -> [Sublattice; PERIOD * PERIOD] {
        std::array::from_fn(|index| Self::of(index, index / PERIOD))
    }
}

/// Where the sublattices of a window lie in a plane.
#[derive(Debug, Clone, Copy)]
pub struct PlaneLayout<const P: usize = PERIOD> {
    /// The number of words in a row of a sublattice.
    pub pitch: usize,
    /// The number of rows in a sublattice.
    pub rows: usize,
    /// The least number of zero words around each sublattice, so that a band and its neighbours can
    /// always be read.
    margin: usize,
    /// The number of words from the start of one sublattice to the start of the next.
    stride: usize,
}

impl<const P: usize> PlaneLayout<P> {
    pub fn new(size: Size) -> Self {
        let Size { width: pitch, height: rows, .. } = size.in_units_of(Size::new(64 * P, P));
        let margin = (pitch + BAND + 2 * MAX_LANES).next_multiple_of(CACHE_LINE_WORDS);
        // An odd number of cache lines keeps the sublattices from competing for cache sets.
        let stride = ((pitch * rows + margin).div_ceil(CACHE_LINE_WORDS) | 1) * CACHE_LINE_WORDS;
        Self { pitch, rows, margin, stride }
    }

    pub fn sublattices(&self) -> impl Iterator<Item = Sublattice> + Clone + use<P> {
        (0..P * P).map(|index| Sublattice { x: index % P, y: index / P })
    }

    /// The rows of a `sublattice` that lie among the given `rows` of the window.
    #[inline(always)]
    pub fn rows_within(&self, sublattice: Sublattice, rows: Range<usize>) -> Range<usize> {
        let before = |y: usize| (y + P - 1 - sublattice.y) / P;
        before(rows.start)..before(rows.end)
    }

    /// The index of the first word of `sublattice`.
    #[inline(always)]
    pub fn start(&self, sublattice: Sublattice) -> usize {
        self.margin + (sublattice.y * P + sublattice.x) * self.stride
    }

    /// The words that hold the given rows of `sublattice`.
    #[inline(always)]
    pub fn words(&self, sublattice: Sublattice, rows: Range<usize>) -> Range<usize> {
        self.start(sublattice) + rows.start * self.pitch
            ..self.start(sublattice) + rows.end * self.pitch
    }

    /// The word and the bit of a cell.
    #[inline(always)]
    pub fn locate(&self, x: usize, y: usize) -> (usize, usize) {
        let start = self.start(Sublattice { x: x % P, y: y % P });
        (start + y / P * self.pitch + x / (64 * P), x / P % 64)
    }

    fn plane_words(&self) -> usize {
        self.margin + P * P * self.stride
    }

    pub fn plane_bytes(&self) -> u64 {
        self.plane_words() as u64 * 8
    }
}

/// The words of one plane, beginning on a cache line.
pub struct Plane {
    storage: Vec<u64>,
    /// The words at the start of `storage` that lie before the first cache line.
    skipped: usize,
}

impl Plane {
    pub fn new<const P: usize>(layout: &PlaneLayout<P>) -> Self {
        Self::zeros(layout.plane_words())
    }

    pub fn zeros(words: usize) -> Self {
        let mut storage = vec![0; words + CACHE_LINE_WORDS];
        let skipped = (storage.as_ptr().addr() / 8).wrapping_neg() % CACHE_LINE_WORDS;
        // All planes of a layout then have the same length, wherever they were allocated.
        storage.truncate(skipped + words);
        Self { storage, skipped }
    }
}

impl FromIterator<u64> for Plane {
    fn from_iter<I: IntoIterator<Item = u64>>(words: I) -> Self {
        let words = words.into_iter();
        let mut plane = Self::zeros(words.size_hint().0);
        words.enumerate().for_each(|(index, word)| plane[index] = word);
        plane
    }
}

/// A derived clone would lose the alignment.
impl Clone for Plane {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl Deref for Plane {
    type Target = [u64];

    #[inline(always)]
    fn deref(&self) -> &[u64] {
        &self.storage[self.skipped..]
    }
}

impl DerefMut for Plane {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.storage[self.skipped..]
    }
}
