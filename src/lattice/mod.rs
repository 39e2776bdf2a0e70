//! What all lattice models share: bit planes, domain decomposition, and the random start.

mod dense;
mod domain;
mod planes;
pub mod start;

pub use self::dense::DenseLattice;
pub use self::domain::decomposition::{Decomposition, GhostCost, chunk_size};
pub use self::domain::halo::Halo;
pub use self::planes::plane::{BAND, Layout, PERIOD, Plane, Sublattice, WORD_SPAN};
pub use self::planes::tile::Tile;
pub use self::planes::window::{HALO, PAIR_SPAN, Window};
