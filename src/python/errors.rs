//! Errors and notes as Python reports them: with keywords for the names of settings.

use std::ffi::CString;

use pyo3::exceptions::{PyMemoryError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

use crate::error::{Error, Message};

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::NoMemory { message, .. } => PyMemoryError::new_err(message.spelled(keyword)),
        Error::Input(message) | Error::Failed(message) => {
            PyValueError::new_err(message.spelled(keyword))
        }
    }
}

pub fn warn(py: Python, notes: &[String]) -> PyResult<()> {
    notes.iter().try_for_each(|note| {
        let note = note.trim_start_matches("note: ").trim_start_matches("warning: ");
        let note = Message::from(note).spelled(keyword);
        PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(note)?, 2)
    })
}

/// The keyword for a setting's `key`.
pub fn keyword(key: &str) -> String {
    key.replace('-', "_")
}
