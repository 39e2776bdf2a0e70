//! Errors and notes as Python reports them: with keywords for the names of settings.

use std::ffi::CString;

use pyo3::exceptions::{PyMemoryError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

use crate::error::{Error, Message};

pub fn exception(error: Error) -> PyErr {
    match spelled_as_keywords(error.message()) {
        // The rest of the advice is for a cluster.
        message if message.contains("B of memory") => {
            let advice = [", raise ranks_per_run", ", or use more nodes", ", or use more ranks"];
            PyMemoryError::new_err(advice.iter().fold(message, |own, part| own.replace(part, "")))
        }
        message => PyValueError::new_err(message),
    }
}

pub fn warn(py: Python, notes: &[String]) -> PyResult<()> {
    notes.iter().try_for_each(|note| {
        let note = with_keywords(note.trim_start_matches("note: ").trim_start_matches("warning: "));
        PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(note)?, 2)
    })
}

/// Spells each setting that a note names in backticks as its keyword.
pub fn with_keywords(note: &str) -> String {
    spelled_as_keywords(&note.into())
}

fn spelled_as_keywords(message: &Message) -> String {
    message.spelled(|key| key.replace('-', "_"))
}
