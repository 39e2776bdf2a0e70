//! Calling back into Python during long work, for its signals and its progress bar.

use std::cell::{Cell, OnceCell};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// The time between two calls into Python. Each call may wait some milliseconds for the GIL.
const INTERVAL: Duration = Duration::from_millis(200);

pub struct Progress<'a> {
    /// The package's progress bar, which is called with the work that is done and the total.
    show: &'a Py<PyAny>,
    total: u64,
    /// When Python was last called.
    asked: Cell<Instant>,
    /// The exception that Python has raised, if any.
    raised: OnceCell<PyErr>,
}

impl<'a> Progress<'a> {
    pub fn new(show: &'a Py<PyAny>, total: u64) -> Self {
        Self { show, total, asked: Cell::new(Instant::now()), raised: OnceCell::new() }
    }

    /// Shows the work that is `done` if it is time to. Returns whether Python has raised an
    /// exception, as it does on Ctrl-C.
    pub fn must_stop(&self, done: u64) -> bool {
        if self.raised.get().is_none() && self.asked.get().elapsed() >= INTERVAL {
            let ask = |py: Python| {
                py.check_signals().and_then(|()| self.show.call1(py, (done, self.total)).map(drop))
            };
            if let Some(Err(error)) = Python::try_attach(ask) {
                self.raised.get_or_init(|| error);
            }
            self.asked.set(Instant::now());
        }
        self.raised.get().is_some()
    }

    /// Passes on the exception that Python has raised, if any.
    pub fn finish(self) -> PyResult<()> {
        self.raised.into_inner().map_or(Ok(()), Err)
    }
}
