//! Python's functions as measures.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ndarray::ArrayD;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::error::Error;
use crate::geometry::Geometry;
use crate::measure::Functions;
use crate::text;

/// The functions by the names of their measures. The package sees to it that each returns a float.
pub(super) type Callables = BTreeMap<String, Py<PyAny>>;

/// The first exception that any of the functions has raised.
#[derive(Clone, Default)]
pub(super) struct Raised(Arc<Mutex<Option<PyErr>>>);

impl Raised {
    /// Gives the caller the function's own exception, if that is why the `result` is a failure.
    pub fn or<T>(&self, result: PyResult<T>) -> PyResult<T> {
        result.map_err(|other| self.0.lock().expect("no holder panics").take().unwrap_or(other))
    }
}

/// The shape in which a world of this `geometry` gives its cells.
fn shape_of(geometry: Geometry) -> Vec<usize> {
    let size = geometry.lattice.size;
    let axes = if geometry.graph.is_some() { 1 } else { 2 + usize::from(size.is_cubic()) };
    size.sides()[..axes].iter().rev().copied().collect()
}

/// The `callables` as functions that any thread can call. Each call takes the GIL.
pub(super) fn of(callables: Callables) -> (Functions, Raised) {
    let (mut functions, raised) = (Functions::new(), Raised::default());
    for (name, callable) in callables {
        let raised = raised.clone();
        let function = move |cells: Vec<u8>, geometry| {
            let cells =
                ArrayD::from_shape_vec(shape_of(geometry), cells).expect("each site has a state");
            let value =
                Python::attach(|py| callable.call1(py, (cells.into_pyarray(py),))?.extract(py));
            value.map(|value: f64| if value.is_finite() { value } else { f64::NAN }).map_err(
                |error| {
                    raised.0.lock().expect("no holder panics").get_or_insert(error);
                    Error::failed("a measure's function has raised an exception")
                },
            )
        };
        functions.insert(text::normalised(&name), Arc::new(function));
    }
    (functions, raised)
}
