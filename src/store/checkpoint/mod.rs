//! The checkpoint: a plain file that holds all that is needed to rebuild a run but its snapshots.
//!
//! The file consists of segments. A segment is a sequence of records, each followed by its checksum:
//! the manifest, then each series in blocks of rows, then the state in the chunks of a snapshot. The
//! lengths of the records follow from the manifest, so each rank can find and check the chunks that
//! it needs. A further segment adds rows and a later state, so that a long series is not written
//! again and again. `docs/formats.md` defines the format.

mod layout;
mod read;
mod state;
mod write;

use serde::{Deserialize, Serialize};

pub use self::layout::StateCodec;
pub use self::read::{Checkpoint, is_checkpoint};
pub use self::state::StateRecords;
pub use self::write::{NewCheckpoint, WrittenCheckpoint};
use super::files::RunPaths;
use super::parts::PartSet;
use crate::schema::BySeries;
use crate::settings::Header;

const SIGNATURE: &[u8; 16] = b"rps-hpc restart\n";

/// The first record of a segment, as JSON. Its rows and snapshots are those that the segment adds to
/// what the run file held at the step of the segment before.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    #[serde(flatten)]
    pub header: Header,
    pub step: u64,
    pub first_extinction: Option<u64>,
    /// The number of rows of counts.
    pub rows: usize,
    /// The number of rows of measures.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub measured: usize,
    /// The number of rows of samples.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub sampled: usize,
    pub snapshot_steps: Vec<u64>,
    /// The files that hold the state, if the run has several writers. The segment then has no state.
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

    /// Whether this is a checkpoint of the run whose file has this `header`.
    pub fn belongs_to(&self, header: &Header) -> bool {
        self.header.is_same_run_until(self.step, header) && Some(self.step) <= header.step_limit()
    }
}

/// The step of the checkpoint beside a run file, if it belongs to that run and all its parts exist.
pub fn step_of(paths: &RunPaths, header: &Header) -> Option<u64> {
    let manifest = Checkpoint::open(&paths.checkpoint()).ok()?.manifest;
    let has_all_parts =
        |set: &PartSet| (0..set.files.len()).all(|part| set.path(part, &paths.file).is_file());
    (manifest.belongs_to(header) && manifest.parts.as_ref().is_none_or(has_all_parts))
        .then_some(manifest.step)
}
