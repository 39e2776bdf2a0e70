//! Counting the pairs and the clusters of a lattice, however it is laid out in memory.
//!
//! | The lattice is | Its counter |
//! |---|---|
//! | one run, in tiles on any number of ranks | [`TileCounter`] |
//! | up to 64 runs, one in each bit of a word | [`EnsembleCounter`] |
//! | in a file, and too large to hold | [`NeighbourCounter`] |
//!
//! A new kind of count needs a member in [`Needs`] and in [`Counts`], and code in the tile's and the
//! ensemble's counter.
//! Axis 0 runs along the rows, axis 1 along the columns, and axis 2 through the layers.

mod bits;
mod bonds;
mod bytes;
mod counts;
mod distant;
mod ensemble;
mod forest;
mod halo_tile;
mod hoshen_kopelman;
mod length;
mod packed;
mod pieces;
mod tile;
mod tiling;

pub use self::bytes::UnlikePairs;
pub use self::counts::{CorrelationLength, Counts, Needs};
pub use self::ensemble::{EnsembleCounter, RunCells};
pub use self::forest::{Clusters, SIZE_BINS};
pub use self::halo_tile::HaloTile;
pub use self::length::{TOO_FINE, unlike_by_chance};
pub use self::pieces::NeighbourCounter;
pub use self::tile::TileCounter;
pub use self::tiling::Tiling;
