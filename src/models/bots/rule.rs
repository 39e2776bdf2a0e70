//! The parameters of the bots' rule: how they move, and who converts whom.

use crate::geometry::{Boundary, Extent};
use crate::particles::domain::Space;
use crate::particles::metric::Metric;

/// Which of the rivals in a bot's range count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Encounter {
    /// Any predator in range converts a bot.
    Any,
    /// Only the closest rival in range counts. Of two equally close rivals, the lower id counts.
    Closest,
}

#[derive(Debug, Clone, Copy)]
pub struct BotRule {
    pub extent: Extent,
    pub boundary: Boundary,
    /// How far a bot moves in a step.
    pub speed: f64,
    /// How close a rival must be to count, this distance included.
    pub range: f64,
    /// The widest turn in a step, to either side, in degrees.
    pub turn: f64,
    pub encounter: Encounter,
}

impl BotRule {
    pub fn space(&self) -> Space {
        let Self { extent, boundary, speed, range, .. } = *self;
        Space { extent, boundary, speed, range }
    }

    pub fn metric(&self) -> Metric {
        Metric::new(self.extent, self.boundary, self.range)
    }
}
