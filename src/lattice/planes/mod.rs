//! Multi-spin coding: a rectangle of cells stored as bit planes. Nothing here knows of ranks.

mod count;
mod pairs;
pub mod plane;
pub mod tile;
pub mod window;
