//! An item of the setting `vary`, before it is checked.

use serde::{Deserialize, Serialize};
use toml::Value;

use super::values::to_text;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Variation {
    /// `KEY=VALUES`, as it follows the flag.
    Text(String),
    /// A key with a list of values. They are not joined into a text, since they may contain the
    /// commas and slashes that separate values there.
    List { name: String, values: Vec<String> },
}

impl Variation {
    /// The variation of `name` over `values`, which are a list, or a text such as a range.
    pub fn new(name: &str, values: &Value) -> Self {
        let Value::Array(values) = values else {
            return Self::Text(format!("{name}={}", to_text(values)));
        };
        let separator = if name.trim().eq_ignore_ascii_case("size") { "x" } else { "," };
        let text = |value: &Value| match value {
            Value::Array(items) => Vec::from_iter(items.iter().map(to_text)).join(separator),
            single => to_text(single),
        };
        Self::List { name: name.to_owned(), values: values.iter().map(text).collect() }
    }

    /// The key that is varied, as the user spelt it.
    pub fn name(&self) -> &str {
        match self {
            Self::Text(text) => text.split('=').next().unwrap_or_default(),
            Self::List { name, .. } => name,
        }
    }
}

impl From<Variation> for Value {
    fn from(variation: Variation) -> Self {
        Value::try_from(&variation).expect("it has only texts")
    }
}
