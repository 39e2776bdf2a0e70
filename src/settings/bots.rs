//! The parameters of the bots.

use serde::{Deserialize, Serialize};

use super::{REST, fields};
use crate::error::{Result, refuse};
use crate::geometry::{Boundary, Extent};
use crate::models::bots::{BotRule, Bots, Encounter};
use crate::random::STREAM_VERSION;
use crate::simd::Kernel;
use crate::world::Pattern;

/// Bots that wander in continuous space, and convert the prey that they meet.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct BotsParameters {
    /// The sides of the world. 1000x1000 by default.
    #[serde(deserialize_with = "fields::extent", serialize_with = "fields::display")]
    pub size: Extent,
    /// The numbers of rock, paper and scissors at the start, or a single number for all three.
    /// 10000 of each by default.
    #[serde(deserialize_with = "fields::three_counts")]
    pub counts: Vec<u64>,
    /// What lies beyond the world's edges. Walls by default.
    #[serde(deserialize_with = "fields::choice")]
    pub boundary: Boundary,
    /// How far a bot moves in a step. 1 by default.
    #[serde(deserialize_with = "fields::length_or_zero")]
    pub speed: f64,
    /// How close a predator must be to convert a bot, this distance included. 2 by default.
    #[serde(deserialize_with = "fields::length")]
    pub range: f64,
    /// The widest turn in a step, to either side, in degrees. 30 by default.
    #[serde(deserialize_with = "fields::degrees")]
    pub turn: f64,
    /// Which of the rivals in range count. Any by default.
    #[serde(deserialize_with = "fields::choice")]
    pub encounter: Encounter,
    /// Where the species stand at the start. Random by default.
    #[serde(deserialize_with = "fields::choice")]
    pub start: Pattern,
    /// The stream version for which the seed was recorded. The current one by default. The bots
    /// have the same bits in versions 1 and 2.
    #[serde(deserialize_with = "fields::stream_version")]
    pub stream_version: u64,
}

impl Default for BotsParameters {
    fn default() -> Self {
        Self {
            size: Extent { width: 1000.0, height: 1000.0 },
            counts: vec![10_000],
            boundary: Boundary::Walls,
            speed: 1.0,
            range: 2.0,
            turn: 30.0,
            encounter: Encounter::Any,
            start: Pattern::Random,
            stream_version: STREAM_VERSION.into(),
        }
    }
}

impl BotsParameters {
    /// Checks the parameters, and fills in a count for each species.
    pub(super) fn resolve(&mut self, kernel: Kernel) -> Result<Bots> {
        let Self { size: extent, boundary, speed, range, turn, encounter, start, .. } = *self;
        if self.counts.contains(&REST) {
            refuse!("bots have no cells for the rest to fill; give `counts` only numbers");
        }
        let counts = [0, 1, 2].map(|species| self.counts[species % self.counts.len()]);
        start.check(&counts)?;
        self.counts = counts.into();
        let rule = BotRule { extent, boundary, speed, range, turn, encounter };
        Bots::new(rule, counts, start, kernel)
    }
}
