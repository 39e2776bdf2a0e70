//! Reading and writing HDF5 attributes. `schema/attributes.rs` says which a run file has.

use hdf5::types::{TypeDescriptor, VarLenAscii, VarLenUnicode};
use hdf5::{H5Type, Location, Result};
use toml::Value;

use super::raw;
use crate::schema::attributes::{AttributeValue, Attributes};

/// Reads a scalar, or a list of one element, which is how netCDF stores a scalar.
pub fn number<T: H5Type>(owner: &Location, name: &str) -> Option<T> {
    owner.attr(name).ok().filter(|attribute| attribute.size() == 1)?.read_raw().ok()?.pop()
}

/// Reads a string, also one of fixed length, as netCDF stores it. On a damaged file this can crash:
/// see `Metadata::guard_with`.
pub fn text(owner: &Location, name: &str) -> Option<String> {
    let attribute = owner.attr(name).ok().filter(|attribute| attribute.size() == 1)?;
    let bytes = match attribute.dtype().ok()?.to_descriptor().ok()? {
        TypeDescriptor::VarLenUnicode => number::<VarLenUnicode>(owner, name)?.as_bytes().to_vec(),
        TypeDescriptor::VarLenAscii => number::<VarLenAscii>(owner, name)?.as_bytes().to_vec(),
        _ => raw::read_fixed_string(&attribute).ok()?,
    };
    // The hdf5 crate does not check that a stored text is UTF-8.
    String::from_utf8(bytes).ok()
}

/// Creates or overwrites a scalar attribute.
pub fn set<T: H5Type>(owner: &Location, name: &str, value: &T) -> Result<()> {
    let attribute = owner.attr(name).or_else(|_| owner.new_attr::<T>().create(name))?;
    attribute.write_scalar(value)
}

/// Like [`set`], but a text that stays the same is not written again, so that no kill can tear it.
pub fn set_text(owner: &Location, name: &str, value: &str) -> Result<()> {
    if text(owner, name).as_deref() == Some(value) {
        return Ok(());
    }
    set(owner, name, &hdf5_text(value)?)
}

pub fn hdf5_text(text: &str) -> Result<VarLenUnicode> {
    text.parse().map_err(|error| format!("cannot store the text {text:?}: {error}").into())
}

/// Stores the value of a setting. A list is written only once, since no resume changes one, and
/// switches and tables are not stored.
pub fn set_toml(owner: &Location, name: &str, value: &Value) -> Result<()> {
    match value {
        Value::String(text) => set_text(owner, name, text),
        Value::Integer(number) => set(owner, name, number),
        Value::Float(number) => set(owner, name, number),
        Value::Array(list) if owner.attr(name).is_err() => {
            let numbers = Vec::from_iter(list.iter().filter_map(Value::as_float));
            owner.new_attr_builder().with_data(&numbers).create(name).map(drop)
        }
        _ => Ok(()),
    }
}

pub fn set_all(owner: &Location, attributes: Attributes) -> Result<()> {
    attributes.iter().try_for_each(|(name, value)| match value {
        AttributeValue::U32(number) => set(owner, name, number),
        AttributeValue::U64(number) => set(owner, name, number),
        AttributeValue::Toml(value) => set_toml(owner, name, value),
    })
}
