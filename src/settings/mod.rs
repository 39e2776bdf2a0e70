//! Typed settings: a struct of parameters for each model, and those that all runs share.
//!
//! A command line, a config file, a stored run and a point of a sweep each give a [`Settings`]
//! table, which fills these structs. Each field checks its own value. A model's `resolve` checks
//! them together, and builds the model's scenario.

mod any_model;
mod bots;
pub mod counts;
mod density;
mod ecology;
pub mod entries;
pub mod fields;
mod from_files;
mod grid;
pub mod header;
mod keys;
pub mod measures;
pub mod named_values;
mod rules;
mod run;
mod schema;
pub mod sites;
mod stream_version;
mod table;
pub mod times;
pub mod values;
mod variation;
pub mod writers;

pub use self::any_model::{Parameters, Resolved};
pub use self::bots::BotsParameters;
pub use self::counts::REST;
pub use self::density::Density;
pub use self::ecology::EcologyParameters;
pub use self::fields::invalid;
pub use self::from_files::FromFiles;
pub use self::grid::GridParameters;
pub use self::header::Header;
pub use self::keys::{
    GRAPH_KEYS, HABITAT_KEYS, INIT_KEYS, JOB_KEYS, LATTICE_KEYS, RATE_KEYS, is_of_file,
};
pub use self::measures::{MEASURE_KEYS, MeasureSettings};
pub use self::rules::RulesParameters;
pub use self::run::{
    InitSettings, MapSettings, PlaySettings, RecordSettings, RunSettings, StopRule, ThreadSettings,
};
pub use self::schema::{Schema, nearest, plain_key};
pub use self::stream_version::Provenance;
pub use self::table::{CONFLICTS, Settings, overrides};
pub use self::times::Cadence;
pub use self::values::to_text;
pub(crate) use self::variation::Variation;
pub use self::writers::Writers;
