//! Snapshots and checkpoints in parts: which writer has which chunks, and in which file.
//!
//! A writer stores the chunks that the ranks of its group encode. So the cut follows the ranks, and a
//! job with another cut begins another set of parts. `docs/run-file.md` defines the format.

mod catalogue;
mod cut;
mod folder;

pub use self::catalogue::{Block, Catalogue, PartSet, Span};
pub use self::cut::Cut;
pub use self::folder::PartsFolder;
