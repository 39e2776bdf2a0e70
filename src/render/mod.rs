//! Figures and movies of stored runs.

mod axes;
pub mod chart;
mod curves;
pub mod encode;
mod font;
pub mod layouts;
mod raster;
mod scene;
pub mod svg;
mod triangle;
pub mod world;

pub use curves::Series;
pub use raster::Raster;
pub use scene::Scene;

use self::scene::{Colour, PAPER};
use crate::geometry::Rectangle;
use crate::snapshot::World;
use crate::store::Archive;

/// To the left of a panel's frame, for the texts of its axis.
const MARGIN: f64 = 78.0;

/// What a figure shows.
pub struct Subject<'a> {
    pub archive: &'a Archive,
    pub view: Rectangle,
    pub title: String,
    pub step_noun: &'a str,
}

impl Subject<'_> {
    pub fn is_lattice(&self) -> bool {
        matches!(self.archive.world, World::Lattice { .. })
    }

    /// The colour of an empty cell, then those of the species.
    pub fn palette(&self) -> Vec<Colour> {
        [PAPER].into_iter().chain(self.archive.species.iter().map(|own| own.colour)).collect()
    }

    fn density(&self, count: u64) -> f64 {
        count as f64 / self.archive.world.places() as f64
    }

    fn density_noun(&self) -> &'static str {
        if self.is_lattice() { "share of the cells" } else { "share of the bots" }
    }
}
