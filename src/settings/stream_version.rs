//! Whether a seed that was recorded for an earlier stream version still gives the same run.
//!
//! The stream version says which random bits go where. A release simulates only its own, so all that
//! it knows of the earlier ones is which runs each version changed.

use super::{EcologyParameters, GridParameters, Parameters, RulesParameters};
use crate::geometry::Size;
use crate::random::STREAM_VERSION;
use crate::world::Pattern;

/// The longest side of a war game that the parallel schedule has always played by one whole shuffle.
const LONGEST_UNCHANGED_SIDE: usize = 4;

/// How the bits of a run compare with those that its seed was recorded for.
#[derive(Debug, Clone, Copy)]
pub struct Provenance {
    /// The setting `stream-version`.
    pub recorded_version: u32,
    /// The oldest stream version that gives the run the bits that it has in this release.
    pub unchanged_since: u32,
}

impl Provenance {
    /// Takes the parameters both as they were `given` and `resolved`.
    pub(super) fn of(given: &Parameters, resolved: &Parameters, species: usize) -> Self {
        let (recorded_version, has_new_schedule) = match resolved {
            Parameters::Bots(bots) => (bots.stream_version, false),
            Parameters::Grid(GridParameters { stream_version, schedule, size, .. }) => {
                let is_small = size.shape().iter().all(|&side| side <= LONGEST_UNCHANGED_SIDE);
                (*stream_version, schedule.has_time_step() && !is_small)
            }
            Parameters::Ecology(EcologyParameters { stream_version, schedule, .. })
            | Parameters::Rules(RulesParameters { stream_version, schedule, .. }) => {
                (*stream_version, schedule.has_time_step())
            }
        };
        // Version 2 changed the parallel schedules, and fills the cells that `density` 1 left over.
        let has_new_start =
            size_if_filled(given).is_some_and(|size| !size.cells().is_multiple_of(species));
        Self {
            recorded_version: recorded_version as u32,
            unchanged_since: if has_new_schedule || has_new_start { 2 } else { 1 },
        }
    }

    /// What to tell the user if the seed gives another run than it was recorded for.
    pub fn warning(self) -> Option<String> {
        let recorded = self.recorded_version;
        (recorded < self.unchanged_since).then(|| {
            format!(
                "the seed was recorded for `stream-version` {recorded}, and gives another run in this \
                 release, which has version {STREAM_VERSION}; to replay the old run, install the \
                 release that made it"
            )
        })
    }
}

/// The size of a lattice that `density` 1 fills at random.
fn size_if_filled(parameters: &Parameters) -> Option<Size> {
    match parameters {
        Parameters::Grid(GridParameters { size, density, start, counts: None, .. })
        | Parameters::Ecology(EcologyParameters { size, density, start, counts: None, .. })
        | Parameters::Rules(RulesParameters { size, density, start, counts: None, .. }) => {
            (density.numerator == density.denominator && *start == Pattern::Random).then_some(*size)
        }
        _ => None,
    }
}
