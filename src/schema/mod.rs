//! The schema of a run file: the names, types and dimensions of its datasets, and its attributes.
//!
//! The HDF5 writer and readers in `store/` and the Python package's recording in memory all follow
//! it, so it uses no HDF5 itself. `docs/run-file.md` describes the format for users. The terms are
//! netCDF's: a [`Variable`] is a dataset of values, and each of its [`Dimension`]s is labelled by a
//! dataset of the dimension's name.
//!
//! | To add | Add an entry to |
//! |---|---|
//! | a dataset of a measure | the measure's fields, in `measure/` |
//! | a dataset of each snapshot | [`snapshots`], and give it its values in `store/chunks/` and `python/recording.rs` |
//! | an attribute | [`attributes::of_new_run`] |

pub mod attributes;
mod datasets;
pub mod means;
mod variable;

pub use self::datasets::{
    BOTS_PER_CHUNK, BySeries, CHARACTER, EDGES, HABITAT, MEASURE_STEP, NODE_LABEL, SNAPSHOT_STEP,
    SPECIES, Series, edges, example_worlds, field_dimensions, habitat, series, site_dimensions,
    snapshots, spectrum,
};
pub use self::variable::{Dimension, Element, Labels, Timeline, Variable};
