//! The neighbourhoods that a lattice can have.

use serde::{Serialize, Serializer};

/// The steps to the neighbours. A neighbourhood of n sites uses the first n.
pub const DIRECTIONS: [(isize, isize); 8] =
    [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)];

/// The neighbours of a site, among which it picks with equal chances.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Neighbours {
    /// The sites to the left and to the right, so each row is a world of its own.
    Two,
    /// The four nearest sites: the von Neumann neighbourhood.
    Four,
    /// The nearest and the diagonal sites: the Moore neighbourhood.
    Eight,
    /// All other sites: a well-mixed world.
    All,
}

impl Neighbours {
    /// The number of neighbours, or `None` in a well-mixed world, where it depends on the size.
    pub(crate) fn count(self) -> Option<usize> {
        match self {
            Self::Two => Some(2),
            Self::Four => Some(4),
            Self::Eight => Some(8),
            Self::All => None,
        }
    }
}

impl Serialize for Neighbours {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match self.count() {
            Some(count) => output.serialize_u64(count as u64),
            None => output.serialize_str("all"),
        }
    }
}
