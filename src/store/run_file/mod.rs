//! The HDF5 run file: `appender` writes it, `stored_run` reads it for users, and `chunk_reader`
//! reads it for a resume.

mod appender;
pub mod attributes;
mod chunk_index;
mod chunk_reader;
pub mod dimension_scales;
mod disk;
mod filters;
mod habitat;
mod huffman;
mod index_keys;
pub mod measures;
mod metadata;
mod part_file;
mod parts_reader;
mod raw;
mod repacking;
pub mod schema;
pub mod series;
pub mod shapes;
mod stored_run;
mod virtual_frames;

pub use self::appender::RunFile;
pub use self::chunk_reader::ChunkReader;
pub use self::filters::{ChunkEncoder, Filters};
pub use self::metadata::Metadata;
pub use self::part_file::PartFile;
pub use self::schema::Datasets;
pub use self::stored_run::{StoredRun, read_habitat};
pub use crate::world::HabitatRows;
