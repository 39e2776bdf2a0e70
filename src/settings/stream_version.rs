//! Whether a seed that was recorded for an earlier stream version still gives the same run.
//!
//! The stream version says which random bits go where. A release simulates only its own, so all that
//! it knows of the earlier ones is which runs each version changed. `Parameters::provenance` says that.

use crate::random::STREAM_VERSION;

/// How the bits of a run compare with those that its seed was recorded for.
#[derive(Debug, Clone, Copy)]
pub struct Provenance {
    /// The setting `stream-version`.
    pub recorded_version: u32,
    /// The oldest stream version that gives the run the bits that it has in this release.
    pub unchanged_since: u32,
}

impl Provenance {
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
