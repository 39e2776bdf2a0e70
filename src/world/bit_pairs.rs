//! Pairs of cells as bit planes, the form in which they are counted fastest.

pub const PAIR_WORDS: usize = 128;

/// Word `n` of each of a cell's planes, from the lowest bit of its state.
pub type PlaneWords = [[u64; PAIR_WORDS]; 4];

/// Each bit of the `mask` stands for a pair: the cells at that place of `first` and of `second`.
#[repr(align(64))]
pub struct BitPairs {
    pub first: PlaneWords,
    pub second: PlaneWords,
    pub mask: [u64; PAIR_WORDS],
    /// How many are in use.
    pub planes: usize,
}

impl BitPairs {
    pub fn new(planes: usize) -> Self {
        let none = [0; PAIR_WORDS];
        Self { first: [none; 4], second: [none; 4], mask: none, planes }
    }
}

/// A rectangle of cells that is stored as bit planes.
pub trait BitPlanes {
    /// Visits all its pairs whose second cell lies so far to the right of the first, and so far below it.
    /// That is less than its size.
    fn pairs(&self, offset: [usize; 2], visit: &mut dyn FnMut(&BitPairs));
}
