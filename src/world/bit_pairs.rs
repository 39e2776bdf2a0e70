//! Pairs of cells as bit planes, the form in which they are counted fastest.

/// The number of words in one batch of pairs.
pub const PAIR_WORDS: usize = 128;

/// A batch of cells as up to four bit planes. Plane `n` holds bit `n` of each cell's state.
pub type PlaneWords = [[u64; PAIR_WORDS]; 4];

/// A batch of pairs. Each set bit of `mask` stands for the pair of the cells at that bit of `first`
/// and of `second`.
#[repr(align(64))]
pub struct BitPairs {
    pub first: PlaneWords,
    pub second: PlaneWords,
    pub mask: [u64; PAIR_WORDS],
    /// The number of planes in use.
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
    /// Visits all pairs in the rectangle whose second cell lies `offset[0]` columns to the right of
    /// the first, and `offset[1]` rows below it. The offset must be less than the rectangle's size.
    fn pairs(&self, offset: [usize; 2], visit: &mut dyn FnMut(&BitPairs));
}
