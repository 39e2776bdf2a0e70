//! A bit plane: one bit for each cell of a window, laid out for multi-spin coding.
//!
//! The cells with the same (x mod P, y mod P) form a sublattice, and each sublattice is stored
//! apart, row after row with no gap. The period P is 4 for the war game, and 2 for the ecology.
//!
//! Bit `b` of word `w` in a row of a sublattice is that row's cell number `64 w + b`. The
//! neighbours of a run of words are then a run of words in another sublattice, shifted by at most
//! one bit. A vector may span rows, so it is full whatever the width of the window.

use std::ops::{Deref, DerefMut, Range};

use crate::geometry::Size;
use crate::simd::MAX_LANES;

/// The distance between cells of one sublattice, unless a type says otherwise.
pub const PERIOD: usize = 4;

/// The columns that one word of a sublattice spans.
pub const WORD_SPAN: usize = 64 * PERIOD;

/// The words of a sublattice that a kernel takes at a time, so that its scratch space fits L1.
pub const BAND: usize = 128;

const CACHE_LINE_WORDS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sublattice {
    pub x: usize,
    pub y: usize,
}

impl Sublattice {
    pub const COUNT: usize = PERIOD * PERIOD;

    pub fn of(x: usize, y: usize) -> Self {
        Self { x: x % PERIOD, y: y % PERIOD }
    }

    pub fn all() -> [Sublattice; Self::COUNT] {
        std::array::from_fn(|index| Self::of(index, index / PERIOD))
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Layout<const P: usize = PERIOD> {
    /// Words in a row of a sublattice.
    pub pitch: usize,
    /// Rows in a sublattice.
    pub rows: usize,
    /// Zero words around each sublattice, so that a band and its neighbours can always be read.
    margin: usize,
    stride: usize,
}

impl<const P: usize> Layout<P> {
    pub fn new(size: Size) -> Self {
        let Size { width: pitch, height: rows } = size.in_units_of(Size::new(64 * P, P));
        let margin = (pitch + BAND + 2 * MAX_LANES).next_multiple_of(CACHE_LINE_WORDS);
        // An odd number of cache lines keeps the sublattices from competing for cache sets.
        let stride = ((pitch * rows + margin).div_ceil(CACHE_LINE_WORDS) | 1) * CACHE_LINE_WORDS;
        Self { pitch, rows, margin, stride }
    }

    pub fn sublattices(&self) -> impl Iterator<Item = Sublattice> + Clone + use<P> {
        (0..P * P).map(|index| Sublattice { x: index % P, y: index / P })
    }

    /// Which of a sublattice's rows lie among the window's `rows`.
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
    skipped: usize,
}

impl Plane {
    pub fn new<const P: usize>(layout: &Layout<P>) -> Self {
        Self::zeros(layout.plane_words())
    }

    pub fn zeros(words: usize) -> Self {
        let mut storage = vec![0; words + CACHE_LINE_WORDS];
        let skipped = (storage.as_ptr().addr() / 8).wrapping_neg() % CACHE_LINE_WORDS;
        // So that all planes of a layout are as long, wherever they lie.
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
