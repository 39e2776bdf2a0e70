//! What all lattice models share: the storage of cells as bytes or as bit planes, the domain
//! decomposition with its halo exchange, and the random start.

mod dense;
mod domain;
mod gaps;
mod planes;
mod start;

pub use self::dense::{DenseLattice, count_bytes};
pub use self::domain::decomposition::{
    Decomposition, GhostCost, NODES_IN_CHUNK, chunk_size, world_of,
};
pub use self::domain::halo::{Halo, Stage};
pub use self::gaps::Gaps;
pub use self::planes::plane::{BAND, PERIOD, Plane, PlaneLayout, Sublattice, WORD_SPAN};
pub use self::planes::tile::Tile;
pub use self::planes::window::{HALO, PAIR_SPAN, Window};
pub use self::start::RandomStart;
