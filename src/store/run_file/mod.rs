//! The HDF5 run file. `lay_out` creates its datasets and `appender` adds to them. `stored_run` reads
//! them for analysis and figures, and `chunk_reader` for a resume.

pub mod access;
mod appender;
pub mod attributes;
mod chunk_reader;
mod datasets;
pub mod dimension_scales;
mod disk;
mod filters;
pub mod growing;
mod habitat;
mod huffman;
mod index_keys;
mod lay_out;
mod metadata;
mod part_file;
mod parts_reader;
mod raw;
mod repacking;
pub mod shapes;
mod snapshot_reader;
mod stored_run;
mod virtual_datasets;

pub use self::appender::RunFile;
pub use self::chunk_reader::ChunkReader;
pub use self::datasets::{Datasets, SeriesDatasets};
pub use self::filters::{ChunkEncoder, Filters};
pub use self::metadata::Metadata;
pub use self::part_file::PartFile;
pub use self::snapshot_reader::SnapshotReader;
pub use self::stored_run::{StoredRun, read_habitat};
