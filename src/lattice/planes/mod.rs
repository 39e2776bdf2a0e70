//! Multi-spin coding: a rectangle of cells stored as bit planes. Nothing here knows of ranks.

mod count;
pub mod plane;
pub mod tile;
pub mod window;
