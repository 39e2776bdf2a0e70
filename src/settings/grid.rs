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
    /// 1024x1024 by default.
    #[serde(deserialize_with = "fields::size", serialize_with = "fields::display")]
    pub size: Size,
    /// The numbers of rock, paper and scissors at the start, or one number for each. One of the
    /// three may be [`REST`](crate::REST).
    #[serde(deserialize_with = "fields::three_counts", serialize_with = "counts::serialize")]
    pub counts: Option<Vec<u64>>,
    /// Without `counts`, the occupied share of the cells at the start. 2/3 by default.
    #[serde(deserialize_with = "fields::density", serialize_with = "fields::display")]
    pub density: Density,
    /// Walls by default.
    #[serde(deserialize_with = "fields::choice")]
    pub boundary: Boundary,
    /// Parallel by default.
    #[serde(deserialize_with = "fields::choice")]
    pub schedule: Schedule,
    /// Cuts the parallel schedule's round into so many parts, from 1, the default, to 256.
    #[serde(deserialize_with = "fields::between::<_, _, 1, 256>")]
    pub accuracy: u64,
    /// Random by default.
    #[serde(deserialize_with = "fields::choice")]
    pub start: Pattern,
    /// Which random bits go where. 2 by default; 1 replays the first release, whose parallel
    /// schedules have wrong fluctuations.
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
    /// Also fills in the counts.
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
