//! The shape of a model's whole state.

use std::fmt;

use super::snapshot::INDEX_BYTES_PER_BOT;
use crate::geometry::{Extent, Size};

/// It is known before the run starts.
#[derive(Debug, Clone, Copy)]
pub enum World {
    /// A lattice, or a graph whose nodes count as one row.
    Lattice {
        size: Size,
        /// The cells are stored in chunks of this size. No chunk is ever split between ranks.
        chunk: Size,
        /// The number of cells that have data.
        sites: usize,
        is_graph: bool,
    },
    Bots {
        extent: Extent,
        count: usize,
    },
}

impl World {
    /// The memory that writing a snapshot takes on all ranks together. Only bots need any, for
    /// their index.
    pub fn snapshot_bytes(self) -> u64 {
        if let Self::Bots { count, .. } = self { count as u64 * INDEX_BYTES_PER_BOT } else { 0 }
    }

    /// The number that a count is divided by to give a density: the number of sites, or of bots.
    pub fn places(self) -> usize {
        match self {
            Self::Lattice { sites, .. } => sites,
            Self::Bots { count, .. } => count,
        }
    }

    /// The number of cells or of bots in a snapshot.
    pub fn entries(self) -> usize {
        self.size().map_or(self.places(), Size::cells)
    }

    /// Whether any cell has no data.
    pub fn has_gaps(self) -> bool {
        self.places() < self.entries()
    }

    pub fn is_graph(self) -> bool {
        matches!(self, Self::Lattice { is_graph: true, .. })
    }

    /// The size in cells. Bots have none.
    pub fn size(self) -> Option<Size> {
        if let Self::Lattice { size, .. } = self { Some(size) } else { None }
    }

    /// The layer that a picture shows by default.
    pub fn middle_layer(self) -> usize {
        self.size().map_or(0, |size| size.depth / 2)
    }

    /// The names of the axes of an array of its cells, the slowest first.
    pub fn axis_names(self) -> &'static [&'static str] {
        match self.size() {
            _ if self.is_graph() => &["node"],
            Some(size) if size.is_cubic() => &["z", "y", "x"],
            _ => &["y", "x"],
        }
    }

    /// Arranges `values` for x, y and z like [`World::axis_names`].
    pub fn along_axes<T>(self, values: [T; 3]) -> Vec<T> {
        values.into_iter().take(self.axis_names().len()).rev().collect()
    }

    /// The size of an array that has this `shape` along [`World::axis_names`].
    pub fn size_of_shape(shape: &[usize]) -> Size {
        Size::of_sides(std::array::from_fn(|axis| {
            shape.iter().rev().nth(axis).copied().unwrap_or(1)
        }))
    }

    /// The sides of the world, or of one of its layers. On a lattice they are counted in cells.
    pub fn extent(self) -> Extent {
        match self {
            Self::Lattice { size, .. } => size.extent(),
            Self::Bots { extent, .. } => extent,
        }
    }
}

/// Its size as a title has it: `64x64`, or `on 100 nodes`.
impl fmt::Display for World {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Lattice { sites, is_graph: true, .. } => {
                write!(formatter, "on {}", crate::text::counted(sites as u64, "node"))
            }
            Self::Lattice { size, .. } => size.fmt(formatter),
            Self::Bots { extent, .. } => extent.fmt(formatter),
        }
    }
}
