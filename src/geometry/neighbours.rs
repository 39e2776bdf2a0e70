//! The sites that a site of a lattice picks from.

use serde::{Serialize, Serializer};

/// The sites that a site picks from, each with the same chance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Neighbours {
    /// Left and right, so each row is a world of its own.
    Two,
    /// The nearest.
    Four,
    /// The diagonal ones too.
    Eight,
    /// All other sites: a well-mixed world, for which the parallel schedule is the exact one.
    All,
}

impl Neighbours {
    /// A well-mixed world has no fixed number.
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
