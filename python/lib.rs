//! The extension module `rps_hpc._engine`. Its contents are in the library's `src/python`, where they
//! can reach the engine's private parts.

use pyo3::prelude::*;

#[pymodule]
fn _engine(module: &Bound<PyModule>) -> PyResult<()> {
    rps_hpc::fill_python_module(module)
}
