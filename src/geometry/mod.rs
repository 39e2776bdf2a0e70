//! Sites and their neighbours, and the sizes and parts of a world.

mod lattice;
mod neighbours;
mod shapes;

pub use self::lattice::{Geometry, Lattice};
pub use self::neighbours::Neighbours;
pub use self::shapes::{Boundary, Extent, Rectangle, Region, Size};
