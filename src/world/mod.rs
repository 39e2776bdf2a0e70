//! The vocabulary that all models share: species, bots, snapshots, starting patterns, and the
//! `Model` trait.

mod bit_pairs;
mod bots;
mod downsample;
mod habitat;
mod model;
mod pattern;
mod shape;
mod snapshot;
pub mod species;

pub use self::bit_pairs::{BitPairs, BitPlanes, PAIR_WORDS, PlaneWords};
pub use self::bots::{Bot, BotRecord, BotState, HEADING_UNIT, Particles};
pub use self::downsample::{Canvas, NO_DATA_COLOUR};
pub use self::habitat::{HabitatRows, NO_DATA};
pub(crate) use self::model::Model;
pub use self::pattern::{Pattern, Start};
pub use self::shape::World;
pub use self::snapshot::{Cells, INDEX_BYTES_PER_BOT, Piece, Snapshot, block_of};
pub use self::species::{EMPTY, Species, predator_of, prey_of};
