//! Declares structs of settings. Each field has its type, its default and its parser in one place.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::Value;

use super::values;
use crate::text::{printable, shortened};

/// A struct that [`settings!`] has declared.
pub trait Fields: Default + Serialize {
    /// Parses the `value` into the field for this `key`, if the struct has one. The error says what
    /// to write instead.
    fn set(&mut self, key: &str, value: &Value) -> Result<(), String>;
}

/// Declares a struct whose fields are written `name: Type = DEFAULT, read by PARSER;`.
///
/// A field's key is its name, with hyphens for underscores. Its parser is a function like those in
/// `values`. If the field is an `Option`, the parser may return the value inside.
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {$(
            $(#[$field_attribute:meta])*
            $field_visibility:vis $field:ident: $type:ty = $default:expr, read by $parser:expr;
        )*}
    ) => {
        $(#[$attribute])*
        #[derive(serde::Serialize)]
        #[serde(rename_all = "kebab-case")]
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $crate::settings::fields::Fields for $name {
            fn set(&mut self, key: &str, value: &toml::Value) -> Result<(), String> {
                let name = key.replace('-', "_");
                $(if name == stringify!($field).trim_start_matches("r#") {
                    self.$field = $parser(value.clone())?.into();
                })*
                Ok(())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                $crate::settings::fields::deserialize(input)
            }
        }
    };
}
pub(crate) use settings;

/// Reads a struct for a caller of the library. An unknown key is refused, and so is a null for a
/// field that is not optional.
pub fn deserialize<'de, D: Deserializer<'de>, T: Fields>(input: D) -> Result<T, D::Error> {
    let (mut fields, defaults) = (T::default(), fields_of::<T>());
    for (key, value) in BTreeMap::<String, Option<Value>>::deserialize(input)? {
        let name = format!("`{key}`");
        let outcome = match (defaults.get(&key), value) {
            (None, _) => Err(format!("there is no setting {name}")),
            (Some(default), None) if default.is_null() => Ok(()),
            (Some(_), None) => Err(format!("{name} needs a value")),
            (Some(_), Some(value)) => {
                fields.set(&key, &value).map_err(|advice| invalid(&name, &value, &advice))
            }
        };
        outcome.map_err(D::Error::custom)?;
    }
    Ok(fields)
}

/// Writes a field as its `Display` text, for `#[serde(serialize_with)]`.
pub fn display<S: Serializer>(value: &impl Display, output: S) -> Result<S::Ok, S::Error> {
    output.collect_str(value)
}

/// A struct's keys and their defaults. They are JSON, since TOML leaves out a key that has no
/// default.
pub fn fields_of<T: Fields>() -> serde_json::Map<String, serde_json::Value> {
    as_json(&T::default())
}

pub(super) fn as_json(fields: &impl Serialize) -> serde_json::Map<String, serde_json::Value> {
    match serde_json::to_value(fields) {
        Ok(serde_json::Value::Object(fields)) => fields,
        _ => unreachable!("settings are a struct"),
    }
}

/// The message for a wrong `value` of the setting `name`.
pub fn invalid(name: &str, value: &Value, advice: &str) -> String {
    format!(
        "invalid value '{}' for {name}: {advice}",
        shortened(&printable(&values::to_text(value)), 200)
    )
}
