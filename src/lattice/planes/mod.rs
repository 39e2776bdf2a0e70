//! The storage for multi-spin coding: a rectangle of cells as bit planes. Nothing here uses MPI.
//!
//! A [`window::Window`] is the rectangle that a rank holds: its own cells and the ghost cells
//! around them. A [`tile::Tile`] stores that rectangle, with bit `n` of each cell's state in its
//! [`plane::Plane`] number `n`. One operation on a word then acts on 64 cells. [`plane`] describes
//! where each cell's bit lies.

mod count;
mod pairs;
pub mod plane;
pub mod tile;
pub mod window;
