//! The attributes of a run file's root.

use hdf5::types::{TypeDescriptor, VarLenAscii, VarLenUnicode};
use hdf5::{File, H5Type, Result};
use toml::Value;

use super::raw;
use crate::store::header::Header;
use crate::world::World;

/// Reads a scalar, or a list of one as netCDF stores it.
pub fn number<T: H5Type>(file: &File, name: &str) -> Option<T> {
    file.attr(name).ok().filter(|own| own.size() == 1)?.read_raw().ok()?.pop()
}

/// Reads a string, also of fixed length as netCDF stores it. On a damaged file this can crash; see
/// `Metadata::guard_with`.
pub fn text(file: &File, name: &str) -> Option<String> {
    let attribute = file.attr(name).ok().filter(|own| own.size() == 1)?;
    let bytes = match attribute.dtype().ok()?.to_descriptor().ok()? {
        TypeDescriptor::VarLenUnicode => number::<VarLenUnicode>(file, name)?.as_bytes().to_vec(),
        TypeDescriptor::VarLenAscii => number::<VarLenAscii>(file, name)?.as_bytes().to_vec(),
        _ => raw::read_fixed_string(&attribute).ok()?,
    };
    // The crate takes a stored text for UTF-8 without looking.
    String::from_utf8(bytes).ok()
}

pub fn set<T: H5Type>(file: &File, name: &str, value: &T) -> Result<()> {
    let attribute = file.attr(name).or_else(|_| file.new_attr::<T>().create(name))?;
    attribute.write_scalar(value)
}

/// A text that stays the same is not written again, so that no kill can tear it.
pub fn set_text(file: &File, name: &str, value: &str) -> Result<()> {
    if text(file, name).as_deref() == Some(value) {
        return Ok(());
    }
    set(file, name, &as_stored(value)?)
}

pub fn as_stored(text: &str) -> Result<VarLenUnicode> {
    text.parse().map_err(|error| format!("cannot store the text {text:?}: {error}").into())
}

/// Writes `config`, its checksum and [`Header::parameters`].
pub fn set_settings(file: &File, header: &Header) -> Result<()> {
    set_text(file, "config", &header.config)?;
    set(file, "config_checksum", &header.checksum())?;
    header.parameters().try_for_each(|(name, value)| match value {
        Value::String(text) => set_text(file, &name, &text),
        Value::Integer(number) => set(file, &name, &number),
        Value::Float(number) => set(file, &name, &number),
        Value::Array(rates) if file.attr(&name).is_err() => {
            let rates = Vec::from_iter(rates.iter().filter_map(Value::as_float));
            file.new_attr_builder().with_data(&rates).create(&*name).map(drop)
        }
        _ => Ok(()),
    })
}

/// The parameters of a user's rules. They have a group, since the root's header must stay small.
pub fn set_named_values(file: &File, header: &Header) -> Result<()> {
    let Some(Value::Table(named)) = header.settings().remove("param") else { return Ok(()) };
    let group = file.create_group("param")?;
    named.into_iter().try_for_each(|(name, value)| match value {
        Value::Array(values) => {
            let values = Vec::from_iter(values.iter().filter_map(Value::as_float));
            group.new_attr_builder().with_data(&values).create(&*name).map(drop)
        }
        single => group
            .new_attr::<f64>()
            .create(&*name)?
            .write_scalar(&single.as_float().unwrap_or(f64::NAN)),
    })
}

/// The sides as numbers, which `size` has as a text.
pub fn set_sides(file: &File, world: World) -> Result<()> {
    let extent = world.extent();
    let sides = [("width", extent.width), ("height", extent.height)];
    sides.into_iter().try_for_each(|(name, side)| match world {
        World::Lattice { .. } => set(file, name, &(side as i64)),
        World::Bots { .. } => set(file, name, &side),
    })
}
