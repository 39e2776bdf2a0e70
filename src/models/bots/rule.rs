//! The rule of the bots: who converts whom.

use crate::geometry::{Boundary, Extent};
use crate::particles::domain::Geometry;
use crate::particles::metric::Metric;

/// Which of the rivals in a bot's range count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Encounter {
    /// Any predator in range converts a bot.
    Any,
    /// Only the closest rival in range counts; of equally close ones, the lower id.
    Closest,
}

#[derive(Debug, Clone, Copy)]
pub struct Rule {
    pub extent: Extent,
    pub boundary: Boundary,
    pub speed: f64,
    pub range: f64,
    /// The widest turn in a step, to either side, in degrees.
    pub turn: f64,
    pub encounter: Encounter,
}

impl Rule {
    pub fn geometry(&self) -> Geometry {
        let Self { extent, boundary, speed, range, .. } = *self;
        Geometry { extent, boundary, speed, range }
    }

    pub fn metric(&self) -> Metric {
        Metric::new(self.extent, self.boundary, self.range)
    }
}
