//! Where a model happens: the sites of a lattice and their neighbours, and the sizes and the parts
//! of a world.
//!
//! Sites are numbered row by row, and row 0 is at the top. Code outside the two-dimensional kernels
//! should ask these types for shapes and ranges of sites, rather than read a width and a height.

mod lattice;
mod neighbours;
mod shapes;

pub use self::lattice::{Geometry, Lattice};
pub use self::neighbours::{DIRECTIONS, Neighbours};
pub use self::shapes::{Boundary, Extent, Rectangle, Region, Size};
