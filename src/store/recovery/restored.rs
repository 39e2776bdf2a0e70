//! The state that a resumed run starts from.

use crate::world::Model;

/// Where a restored state came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RestoredFrom {
    Checkpoint,
    Snapshot,
    /// Nothing was stored, so the run starts again from step 0.
    Seed,
}

pub struct Restored {
    pub model: Box<dyn Model>,
    pub source: RestoredFrom,
    pub step: u64,
    pub first_extinction: Option<u64>,
}
