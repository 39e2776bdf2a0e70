//! The vocabulary that all models share: species, bots, snapshots, starting patterns, and the
//! `Model` trait.

mod bit_pairs;
mod bots;
mod downsample;
mod habitat;
mod model;
mod pattern;
mod snapshot;
pub mod species;

pub use self::bit_pairs::{BitPairs, BitPlanes, PAIR_WORDS, PlaneWords};
pub use self::bots::{Bot, BotRecord, BotState, HEADING_UNIT, Particles};
pub use self::downsample::Canvas;
pub use self::habitat::HabitatRows;
pub(crate) use self::model::Model;
pub use self::pattern::{Pattern, Start};
pub use self::snapshot::{BLOCK, Cells, INDEX_BYTES_PER_BOT, Piece, Snapshot, World};
pub use self::species::{EMPTY, Species, predator_of, prey_of};
