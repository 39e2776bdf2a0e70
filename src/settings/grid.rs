//! The parameters of the war game.

use std::collections::BTreeMap;

use super::fields::{self, settings};
use super::{Density, counts, named_values, values};
use crate::error::Result;
use crate::geometry::{Boundary, Lattice, Size};
use crate::kinetics::Schedule;
use crate::models::war_game::WarGame;
use crate::models::{Scenario, rules};
use crate::random::STREAM_VERSION;
use crate::simd::Kernel;
use crate::world::{Pattern, species};

settings! {
    /// The war game: gestures move into empty cells and challenge their neighbours. A step is a
    /// round.
    #[derive(Debug, Clone, PartialEq)]
    #[non_exhaustive]
    pub struct GridParameters {
        /// The columns and the rows of the table. 1024x1024 by default.
        #[serde(serialize_with = "fields::display")]
        pub size: Size = Size::new(1024, 1024), read by values::size;
        /// The numbers of rock, paper and scissors at the start, or a single number for all three.
        /// One of the three may be [`REST`](crate::REST).
        #[serde(serialize_with = "counts::serialize")]
        pub counts: Option<Vec<u64>> = None, read by values::three_counts;
        /// Without `counts`, the occupied share of the cells at the start. 2/3 by default.
        #[serde(serialize_with = "fields::display")]
        pub density: Density = Density::new(2, 3), read by values::density;
        /// What lies beyond the table's edges. Walls by default.
        pub boundary: Boundary = Boundary::Walls, read by values::choice::<Boundary>;
        /// The order of the turns in a round. By default it is chosen from the other settings.
        pub schedule: Schedule = Schedule::Auto, read by values::choice::<Schedule>;
        /// The number of parts into which the parallel schedule cuts a round, from 1, the default,
        /// to 256. More parts bring it closer to the exact schedule.
        pub accuracy: u64 = 1, read by values::between::<1, 256>;
        /// Names for expressions, which the command and Python can measure. Its key is `let`.
        pub r#let: BTreeMap<String, String> = BTreeMap::new(), read by named_values::definitions;
/// Where the species stand at the start. Random by default.
        pub start: Pattern = Pattern::Random, read by values::choice::<Pattern>;
        /// The stream version for which the seed was recorded. The current one by default. A
        /// release always draws the random bits of its own version.
        pub stream_version: u64 = STREAM_VERSION.into(), read by values::stream_version;
    }
}

impl GridParameters {
    /// Checks the parameters, and fills in the schedule and a count for each species.
    pub(super) fn resolve(&mut self, kernel: Kernel) -> Result<WarGame> {
        self.schedule = WarGame::settled(self.schedule, self.size);
        let Self { size, density, boundary, schedule, accuracy, start, .. } = *self;
        let mut given =
            self.counts.take().unwrap_or_else(|| density.counts(size.cells(), 3, start));
        counts::fill_rest(&mut given, size.cells())?;
        let counts = [0, 1, 2].map(|species| given[species % given.len()]);
        start.check(&counts)?;
        self.counts = Some(counts.into());
        let mut game =
            WarGame::new(Lattice { size, boundary }, counts, start, schedule, accuracy, kernel)?;
        let geometry = game.geometry().expect("its table is a lattice");
        let expressions =
            rules::without_parameters(&self.r#let, &species::default_names(3), geometry)?;
        game.expressions = Some(expressions.into());
        Ok(game)
    }
}
