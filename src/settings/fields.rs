//! Wraps the parsers of `values` and `times` in the form that `#[serde(deserialize_with)]` takes.

use std::fmt::Display;
use std::time::Duration;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serializer};
use toml::Value;

use super::{Cadence, Density, Writers, named_values, times, values, writers};
use crate::geometry::{Extent, Neighbours, Size};
use crate::measure::{Every, Measures};
use crate::models::rules::Values;

/// A field that holds a `V`, or an `Option` of one.
pub trait Field<V>: From<V> {
    /// The field's value for a null, or `None` if the field needs a value.
    const ABSENT: Option<Self>;
}

impl<V> Field<V> for V {
    const ABSENT: Option<Self> = None;
}

impl<V> Field<V> for Option<V> {
    const ABSENT: Option<Self> = Some(None);
}

macro_rules! fields {
    ($($module:ident::$name:ident -> $type:ty;)*) => {$(
        pub fn $name<'de, D: Deserializer<'de>, T: Field<$type>>(input: D) -> Result<T, D::Error> {
            read(input, $module::$name)
        }
    )*};
}

fields! {
    values::whole -> u64;
    values::positive -> u64;
    values::step -> Option<u64>;
    values::size -> Size;
    values::extent -> Extent;
    values::length -> f64;
    values::length_or_zero -> f64;
    values::degrees -> f64;
    values::rate -> f64;
    values::rates -> Vec<f64>;
    values::matrix -> Vec<Vec<f64>>;
    values::whole_numbers -> Vec<u64>;
    values::counts -> Vec<u64>;
    values::three_counts -> Vec<u64>;
    values::neighbours -> Neighbours;
    values::rules -> Vec<String>;
    named_values::parameters -> Values;
    values::stream_version -> u64;
    values::names -> Vec<String>;
    values::text -> String;
    values::file -> String;
    values::kernel -> String;
    values::switch -> bool;
    values::density -> Density;
    values::measures -> Measures;
    values::every -> Every;
    times::seconds -> Duration;
    times::duration -> Duration;
    times::cadence -> Cadence;
    writers::writers -> Writers;
}

/// Reads a whole number from `LEAST` to `MOST`.
pub fn between<'de, D: Deserializer<'de>, T: Field<u64>, const LEAST: u64, const MOST: u64>(
    input: D,
) -> Result<T, D::Error> {
    read(input, values::between::<LEAST, MOST>)
}

/// Reads a variant of an enum, in any letter case.
pub fn choice<'de, D: Deserializer<'de>, T: DeserializeOwned>(input: D) -> Result<T, D::Error> {
    read(input, values::choice::<T>)
}

/// Like [`choice`], for an optional field.
pub fn some_choice<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    input: D,
) -> Result<Option<T>, D::Error> {
    read(input, values::choice::<T>)
}

fn read<'de, D: Deserializer<'de>, V, T: Field<V>>(
    input: D,
    reader: fn(Value) -> Result<V, String>,
) -> Result<T, D::Error> {
    match Option::deserialize(input)? {
        Some(value) => reader(value).map(T::from).map_err(D::Error::custom),
        None => T::ABSENT.ok_or_else(|| D::Error::custom("it needs a value")),
    }
}

/// Writes a field as its `Display` text, for `#[serde(serialize_with)]`.
pub fn display<S: Serializer>(value: &impl Display, output: S) -> Result<S::Ok, S::Error> {
    output.collect_str(value)
}
