//! Errors and notes as Python reports them: with keywords for the names of settings.

use std::ffi::CString;

use pyo3::exceptions::{PyMemoryError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

use crate::error::Error;

pub fn exception(error: Error) -> PyErr {
    match with_keywords(&error.to_string()) {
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

/// Spells each setting that a message names in backticks as its keyword.
pub fn with_keywords(message: &str) -> String {
    let is_key =
        |own: &str| !own.is_empty() && own.bytes().all(|c| c.is_ascii_lowercase() || c == b'-');
    let (mut spelt, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once('`') {
        let (word, next) = match after.split_once('`') {
            Some((key, next)) if is_key(key) => (key.replace('-', "_"), next),
            _ => ("`".to_owned(), after),
        };
        spelt.extend([before, &word]);
        rest = next;
    }
    spelt + rest
}
