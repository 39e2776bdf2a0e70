//! The parameters of the war game.

use serde::{Deserialize, Serialize};

use super::{Density, counts, fields};
use crate::error::Result;
use crate::geometry::{Boundary, Lattice, Size};
use crate::kinetics::Schedule;
use crate::models::war_game::WarGame;
use crate::random::STREAM_VERSION;
use crate::simd::Kernel;
use crate::world::Pattern;

/// The war game: gestures move into empty cells and challenge their neighbours. A step is a round.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct GridParameters {
    /// The columns and the rows of the table. 1024x1024 by default.
    #[serde(deserialize_with = "fields::size", serialize_with = "fields::display")]
    pub size: Size,
    /// The numbers of rock, paper and scissors at the start, or a single number for all three. One
    /// of the three may be [`REST`](crate::REST).
    #[serde(deserialize_with = "fields::three_counts", serialize_with = "counts::serialize")]
    pub counts: Option<Vec<u64>>,
    /// Without `counts`, the occupied share of the cells at the start. 2/3 by default.
    #[serde(deserialize_with = "fields::density", serialize_with = "fields::display")]
    pub density: Density,
    /// What lies beyond the table's edges. Walls by default.
    #[serde(deserialize_with = "fields::choice")]
    pub boundary: Boundary,
    /// The order of the turns in a round. Parallel by default.
    #[serde(deserialize_with = "fields::choice")]
    pub schedule: Schedule,
    /// The number of parts into which the parallel schedule cuts a round, from 1, the default, to
    /// 256. More parts bring it closer to the exact schedule.
    #[serde(deserialize_with = "fields::between::<_, _, 1, 256>")]
    pub accuracy: u64,
    /// Where the species stand at the start. Random by default.
    #[serde(deserialize_with = "fields::choice")]
    pub start: Pattern,
    /// The stream version for which the seed was recorded. The current one by default. A release
    /// always draws the random bits of its own version.
    #[serde(deserialize_with = "fields::stream_version")]
    pub stream_version: u64,
}

impl Default for GridParameters {
    fn default() -> Self {
        Self {
            size: Size::new(1024, 1024),
            counts: None,
            density: Density::new(2, 3),
            boundary: Boundary::Walls,
            schedule: Schedule::Parallel,
            accuracy: 1,
            start: Pattern::Random,
            stream_version: STREAM_VERSION.into(),
        }
    }
}

impl GridParameters {
    /// Checks the parameters, and fills in a count for each species.
    pub(super) fn resolve(&mut self, kernel: Kernel) -> Result<WarGame> {
        let Self { size, density, boundary, schedule, accuracy, start, .. } = *self;
        let mut given = self.counts.take().unwrap_or_else(|| density.counts(size, 3, start));
        counts::fill_rest(&mut given, size)?;
        let counts = [0, 1, 2].map(|species| given[species % given.len()]);
        start.check(&counts)?;
        self.counts = Some(counts.into());
        WarGame::new(Lattice { size, boundary }, counts, start, schedule, accuracy, kernel)
    }
}
