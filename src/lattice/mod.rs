//! Bit planes, tiles and halos, for every model that lives on a lattice.

mod census;
mod checks;
mod decomposition;
mod halo;
pub mod noise;
mod plain;
mod plane;
pub mod start;
mod tile;
mod window;

pub use checks::Schedule;
pub use decomposition::{Decomposition, chunk_size};
pub use halo::Halo;
pub use plain::Plain;
pub use plane::{BAND, Class, Layout, PERIOD, Plane};
pub use tile::Tile;
pub use window::{HALO, PAIR_SPAN, Window};

use crate::geometry::{Boundary, Size};

/// The shape of a whole lattice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lattice {
    pub size: Size,
    pub boundary: Boundary,
}

impl Lattice {
    /// The cell one step of (`dx`, `dy`) from (`x`, `y`), unless that is behind a wall.
    #[inline]
    pub fn neighbour(self, x: usize, y: usize, (dx, dy): (isize, isize)) -> Option<(usize, usize)> {
        let step = |at: usize, by: isize, side: usize| match at.wrapping_add_signed(by) {
            inside if inside < side => Some(inside),
            _ if self.boundary == Boundary::Walls => None,
            _ => Some(if by < 0 { side - 1 } else { 0 }),
        };
        Some((step(x, dx, self.size.width)?, step(y, dy, self.size.height)?))
    }
}
