//! The HDF5 run file. `create` makes its datasets and `appender` adds to them. `stored_run` reads
//! them for analysis and figures, and `file_reader` for a resume.

pub mod access;
mod appender;
pub mod attributes;
mod create;
mod datasets;
pub mod dimension_scales;
mod disk;
mod file_reader;
mod filters;
mod graph;
pub mod growing;
mod habitat;
mod huffman;
mod index_keys;
mod metadata;
mod part_file;
mod parts_reader;
mod raw;
mod repacking;
pub mod shapes;
mod snapshot_reader;
mod spectrum;
mod stored_run;
mod virtual_datasets;

pub use self::appender::RunFile;
pub use self::create::create;
pub use self::datasets::{Datasets, SeriesDatasets};
pub use self::file_reader::FileReader;
pub use self::filters::{ChunkEncoder, Filters};
pub use self::metadata::Metadata;
pub use self::part_file::PartFile;
pub use self::snapshot_reader::SnapshotReader;
pub use self::stored_run::{StoredRun, read_graph, read_habitat};
