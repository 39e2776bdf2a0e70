//! The checkpoint: a plain file that holds all that is needed to rebuild a run but its snapshots.
//!
//! A segment is a row of records, each followed by its checksum: the manifest, each series in blocks,
//! then the state in the chunks of a snapshot. Their lengths follow from the manifest, so each rank
//! can find and check its own. Further segments add rows and a later state, so that a long series is
//! not written again and again. `docs/run-file.md` defines the format.

mod layout;
mod read;
mod write;

use serde::{Deserialize, Serialize};

pub use self::layout::Encoder;
pub use self::read::{Checkpoint, is_checkpoint};
pub use self::write::{NewCheckpoint, WrittenCheckpoint};
use super::files::RunPaths;
use super::header::Header;
use super::parts::PartSet;
use super::rows::BySeries;

const SIGNATURE: &[u8; 16] = b"rps-hpc restart\n";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    #[serde(flatten)]
    pub header: Header,
    pub step: u64,
    pub first_extinction: Option<u64>,
    /// What the run file held at that step. A segment has only what it adds.
    pub rows: usize,
    /// The rows of measures, and of samples.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub measured: usize,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub sampled: usize,
    pub snapshot_steps: Vec<u64>,
    /// If the state lies in those, and not in the segment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parts: Option<PartSet>,
}

fn is_zero(rows: &usize) -> bool {
    *rows == 0
}

impl Manifest {
    pub fn row_counts(&self) -> BySeries<usize> {
        [self.rows, self.measured, self.sampled]
    }

    /// Whether it is of the run whose file has this `header`.
    pub fn belongs_to(&self, header: &Header) -> bool {
        self.header.is_same_run_until(self.step, header) && Some(self.step) <= header.step_limit()
    }
}

/// The step of the checkpoint beside a run file, if it is that run's.
pub fn step_of(paths: &RunPaths, header: &Header) -> Option<u64> {
    let manifest = Checkpoint::open(&paths.checkpoint()).ok()?.manifest;
    let has_all =
        |set: &PartSet| (0..set.files.len()).all(|part| set.path(part, &paths.file).is_file());
    (manifest.belongs_to(header) && manifest.parts.as_ref().is_none_or(has_all))
        .then_some(manifest.step)
}
