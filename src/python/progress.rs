//! Calling back into Python during long work, for its signals and its progress bar.

use std::cell::{Cell, OnceCell};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use super::errors::exception;
use crate::error::Result;

/// The time between two calls into Python. Each call may wait some milliseconds for the GIL.
const INTERVAL: Duration = Duration::from_millis(200);

/// Does some `work` without the GIL. The work is given a function `must_stop`, to call with how much
/// of the `total` is done. From time to time that calls `show`, the package's progress bar, and it
/// returns true once Python has raised an exception, as it does on Ctrl-C. The exception is passed on.
pub fn with_progress<T: Send>(
    py: Python,
    show: &Py<PyAny>,
    total: u64,
    work: impl FnOnce(&dyn Fn(u64) -> bool) -> Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| {
        let (last_asked, raised) = (Cell::new(Instant::now()), OnceCell::<PyErr>::new());
        let must_stop = |done: u64| {
            if raised.get().is_none() && last_asked.get().elapsed() >= INTERVAL {
                let ask = |py: Python| {
                    py.check_signals().and_then(|()| show.call1(py, (done, total)).map(drop))
                };
                if let Some(Err(error)) = Python::try_attach(ask) {
                    raised.get_or_init(|| error);
                }
                last_asked.set(Instant::now());
            }
            raised.get().is_some()
        };
        let result = work(&must_stop);
        raised.into_inner().map_or(result.map_err(exception), Err)
    })
}
