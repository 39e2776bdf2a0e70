//! Figures and movies of stored runs.

mod axes;
pub mod chart;
mod curves;
pub mod encode;
mod font;
pub mod heat_map;
mod history;
pub mod layouts;
pub mod lines;
pub mod quantity;
mod raster;
mod scene;
pub mod svg;
mod triangle;
pub mod world;

pub use self::axes::Log;
pub use self::curves::Series;
pub use self::raster::Raster;
pub use self::scene::{Scene, curve_colour};

use self::scene::{Colour, WHITE};
use crate::geometry::Rectangle;
use crate::store::StoredRun;
use crate::world::World;

/// The margin to the left of a panel's frame, for the labels of its y axis.
const MARGIN: f64 = 78.0;

/// What a figure shows.
pub struct Subject<'a> {
    pub stored: &'a StoredRun,
    pub view: Rectangle,
    pub title: String,
    pub step_noun: &'a str,
    /// Whether it is a single row, whose snapshots are drawn as one picture.
    pub is_against_time: bool,
}

impl Subject<'_> {
    pub fn is_lattice(&self) -> bool {
        matches!(self.stored.world, World::Lattice { .. })
    }

    /// The colour of an empty cell, then those of the species.
    pub fn palette(&self) -> Vec<Colour> {
        [WHITE].into_iter().chain(self.stored.species.iter().map(|own| own.colour)).collect()
    }

    pub fn density(&self, count: u64) -> f64 {
        count as f64 / self.stored.world.places() as f64
    }

    pub fn density_noun(&self) -> &'static str {
        if self.is_lattice() { "share of the cells" } else { "share of the bots" }
    }
}
