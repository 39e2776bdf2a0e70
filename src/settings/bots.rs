//! The parameters of the bots.

use super::fields::{self, settings};
use super::{REST, values};
use crate::error::{Result, refuse};
use crate::geometry::{Boundary, Extent};
use crate::models::bots::{BotRule, Bots, Encounter};
use crate::random::STREAM_VERSION;
use crate::simd::Kernel;
use crate::world::Pattern;

settings! {
    /// Bots that wander in continuous space, and convert the prey that they meet.
    #[derive(Debug, Clone, PartialEq)]
    #[non_exhaustive]
    pub struct BotsParameters {
        /// The sides of the world. 1000x1000 by default.
        #[serde(serialize_with = "fields::display")]
        pub size: Extent = Extent { width: 1000.0, height: 1000.0 }, read by values::extent;
        /// The numbers of rock, paper and scissors at the start, or a single number for all three.
        /// 10000 of each by default.
        pub counts: Vec<u64> = vec![10_000], read by values::three_counts;
        /// What lies beyond the world's edges. Walls by default.
        pub boundary: Boundary = Boundary::Walls, read by values::choice::<Boundary>;
        /// How far a bot moves in a step. 1 by default.
        pub speed: f64 = 1.0, read by values::length_or_zero;
        /// How close a predator must be to convert a bot, this distance included. 2 by default.
        pub range: f64 = 2.0, read by values::length;
        /// The widest turn in a step, to either side, in degrees. 30 by default.
        pub turn: f64 = 30.0, read by values::degrees;
        /// Which of the rivals in range count. Any by default.
        pub encounter: Encounter = Encounter::Any, read by values::choice::<Encounter>;
        /// Where the species stand at the start. Random by default.
        pub start: Pattern = Pattern::Random, read by values::choice::<Pattern>;
        /// The stream version for which the seed was recorded. The current one by default. The bots
        /// have the same bits in versions 1 and 2.
        pub stream_version: u64 = STREAM_VERSION.into(), read by values::stream_version;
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
