//! The extension module of the Python package. `python/rps_hpc` wraps it, and `_engine.pyi` there has its types.

mod errors;
mod functions;
mod keywords;
mod picture;
mod progress;
mod recording;
mod state;
mod sweep;
mod world;

use pyo3::prelude::*;

use crate::settings::header::{FORMAT_VERSION, SAVED};

/// Adds the module's contents.
pub fn fill_module(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<world::World>()?;
    module.add_function(wrap_pyfunction!(sweep::sweep, module)?)?;
    module.add_function(wrap_pyfunction!(sweep::read_sweep, module)?)?;
    module.add_function(wrap_pyfunction!(keywords::species_of, module)?)?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("FORMAT_VERSION", FORMAT_VERSION)?;
    module.add("NO_DATA", crate::world::NO_DATA)?;
    module.add("MEASURES", crate::measure::names())?;
    module.add("SAVED", SAVED)
}
