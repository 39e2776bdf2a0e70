//! From Python's keywords to settings.

use std::collections::BTreeMap;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use toml::Value;

use super::errors::{exception, keyword};
use crate::error::Error;
use crate::input::{Files, InMemory};
use crate::models::Kind;
use crate::parallel::Comm;
use crate::settings::{Schema, Settings, plain_key};

/// A keyword's value, which the package has reduced to the types of a config file. The package
/// also limits its depth.
#[derive(FromPyObject, IntoPyObject)]
pub(super) enum Plain {
    Switch(bool),
    Whole(i64),
    Real(f64),
    Text(String),
    List(Vec<Plain>),
    Table(BTreeMap<String, Plain>),
}

pub(super) type Keywords = Vec<(String, Plain)>;

/// The contents of input files that were given as arrays, by the keys of their settings.
pub type Arrays = BTreeMap<String, PyBackedBytes>;

impl From<Plain> for Value {
    fn from(plain: Plain) -> Self {
        match plain {
            Plain::Switch(switch) => switch.into(),
            Plain::Whole(number) => number.into(),
            Plain::Real(number) => number.into(),
            Plain::Text(text) => text.into(),
            Plain::List(list) => list.into(),
            Plain::Table(table) => table.into(),
        }
    }
}

impl From<Value> for Plain {
    fn from(value: Value) -> Self {
        match value {
            Value::Boolean(switch) => Self::Switch(switch),
            Value::Integer(number) => Self::Whole(number),
            Value::Float(number) => Self::Real(number),
            Value::String(text) => Self::Text(text),
            Value::Datetime(time) => Self::Text(time.to_string()),
            Value::Array(list) => Self::List(list.into_iter().map(Self::from).collect()),
            Value::Table(table) => {
                Self::Table(table.into_iter().map(|(key, value)| (key, value.into())).collect())
            }
        }
    }
}

pub fn kind(model: &str) -> PyResult<Kind> {
    Kind::named(model).ok_or_else(|| {
        let names = Kind::ALL.map(Kind::name).join(", ");
        exception(Error::input(format!("there is no `model` {model:?}; write one of {names}")))
    })
}

/// The names of the species that these keywords give, or an empty list if they do not tell.
#[pyfunction]
pub(super) fn species_of(model: &str, keywords: Keywords) -> PyResult<Vec<String>> {
    let keys = keywords.into_iter().map(|(name, value)| (plain_key(&name), value.into()));
    Ok(Files::species_of(kind(model)?, &Settings(keys.collect()), &Comm::single()))
}

pub fn in_memory(arrays: Arrays) -> InMemory {
    arrays.into_iter().map(|(key, bytes)| (key, (*bytes).into())).collect()
}

/// Checks the `keywords` of a `call` against its `schema`. The keyword `model` is allowed too if it
/// names this `kind`, since a config file has that key.
pub(super) fn settings(
    kind: Kind,
    schema: &Schema,
    call: &str,
    keywords: Keywords,
) -> PyResult<Settings> {
    let mut settings = Settings::default();
    let refusal = |message: String| exception(Error::input(message));
    for (name, value) in keywords {
        let value = Value::from(value);
        if name == "model" && value.as_str().and_then(Kind::named) == Some(kind) {
            continue;
        }
        let Some(key) = schema.key_named(&name) else {
            let is_known = name == "model" || Schema::of(kind).is_flag(&name);
            return Err(PyTypeError::new_err(match is_known {
                true if name == "config" => format!(
                    "{call} reads no config file; give its keys as keywords, with **tomllib.load(file)"
                ),
                true => format!("{call} does not take this {name}; leave it out"),
                false => schema.unknown(&name, kind, "goes in the dict param", keyword),
            }));
        };
        schema.check_as(&format!("`{key}`"), key, &value).map_err(refusal)?;
        if settings.insert(key.to_owned(), value).is_some() {
            return Err(refusal(format!("{name} sets `{key}` a second time; keep one")));
        }
    }
    match settings.conflict() {
        Some([key, other]) => {
            Err(refusal(format!("`{key}` cannot be used with `{other}`; keep one")))
        }
        None => Ok(settings),
    }
}
