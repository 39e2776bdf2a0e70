//! Snapshots and checkpoints in parts: which writer has which chunks, and in which file.
//!
//! A writer stores the chunks that the ranks of its group encode, which are called its band. So the
//! bands depend on the ranks, and a job with other bands begins another set of parts.
//! `docs/formats.md` defines the format.

mod catalogue;
mod folder;
mod groups;

pub use self::catalogue::{Catalogue, ChunkBlock, PartSet, Span};
pub use self::folder::PartsFolder;
pub use self::groups::WriterGroups;
