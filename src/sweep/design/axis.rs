//! One axis of a sweep: a key of the model or an entry of one, and the values that it takes.

use std::collections::HashSet;

use super::list;
use super::range::ValueRange;
use crate::error::{Error, Result};
use crate::graphs::Generator;
use crate::models::Kind;
use crate::settings::{JOB_KEYS, Schema, Variation, entries, invalid, nearest, plain_key};
use crate::text;

/// The settings of a model that cannot be varied: they name a file, change no outcome, or are
/// stored once for a whole sweep.
pub const UNVARIABLE: [&str; 20] = [
    "measure",
    "measure-every",
    "sample-every",
    "average-from",
    "correlation-range",
    "spectrum-window",
    "stream-version",
    "kernel",
    "names",
    "dominance",
    "rule",
    "param",
    "let",
    "init",
    "init-step",
    "init-checksum",
    "habitat",
    "habitat-checksum",
    "graph-checksum",
    "sites",
];

#[derive(Debug, Clone, PartialEq)]
pub struct Axis {
    pub key: String,
    /// Whether it varies a part of a setting, such as `counts.rock` or a parameter of rules.
    pub is_entry: bool,
    /// The values in their canonical spelling.
    pub values: Vec<String>,
}

/// A parsed axis. Its points can be counted before its values are computed and checked, so that a
/// huge sweep is refused early.
pub struct AxisSpec<'a> {
    variation: &'a Variation,
    kind: Kind,
    pub key: String,
    values: AxisValues<'a>,
}

enum AxisValues<'a> {
    List(Vec<&'a str>),
    Range(ValueRange<'a>),
}

impl<'a> AxisSpec<'a> {
    /// `schema` has the keys that a name may stand for.
    pub fn parse(
        variation: &'a Variation,
        kind: Kind,
        schema: &Schema,
        has_habitat: bool,
    ) -> Result<Self> {
        let read = || {
            let (name, text) = match variation {
                Variation::Text(text) => text
                    .split_once('=')
                    .ok_or("write FLAG=VALUES, such as size=10,20 or speed=0.5:2:4")?,
                Variation::List { values, .. } if values.is_empty() => {
                    return Err("the list is empty; give it a value".to_owned());
                }
                Variation::List { name, values } => {
                    let values = AxisValues::List(values.iter().map(String::as_str).collect());
                    return Ok(Self {
                        variation,
                        kind,
                        key: varied_key(name, kind, schema)?,
                        values,
                    });
                }
            };
            let key = varied_key(name, kind, schema)?;
            let is_flag = schema.key_named(&key).is_some();
            let is_parameter =
                kind == Kind::Rules && !is_flag && entries::split(&key).0 != "counts";
            let values = if key == "graph" && is_flag {
                AxisValues::List(text.strip_suffix('/').unwrap_or(text).split('/').collect())
            } else if text.contains(':') {
                AxisValues::Range(ValueRange::parse(text, is_parameter)?)
            } else if is_parameter {
                AxisValues::List(list::of_parameter(text, has_habitat && !key.contains('.'))?)
            } else {
                let takes_decimals = match is_flag {
                    true => schema.check(&key, &"0.5".into()).is_ok(),
                    false => entries::check(kind, &key, "0.5").is_ok(),
                };
                AxisValues::List(list::of_flag(&key, text, takes_decimals)?)
            };
            Ok(Self { variation, kind, key, values })
        };
        read().map_err(|cause| refusal(variation, cause))
    }

    pub fn points(&self) -> u64 {
        match &self.values {
            AxisValues::List(list) => list.len() as u64,
            AxisValues::Range(range) => range.points,
        }
    }

    /// Computes and checks the values.
    pub fn expand(self, schema: &Schema) -> Result<Axis> {
        let is_entry = schema.key_named(&self.key).is_none();
        let values =
            self.checked(schema, is_entry).map_err(|cause| refusal(self.variation, cause))?;
        Ok(Axis { key: self.key, is_entry, values })
    }

    /// The canonical values. A value that is empty, invalid or repeated is refused.
    fn checked(&self, schema: &Schema, is_entry: bool) -> Result<Vec<String>, String> {
        let key = &self.key;
        let check = |value: &str| {
            match is_entry {
            true => entries::check(self.kind, key, value)
                .map_err(|advice| invalid(key, &value.into(), &advice)),
            false if key == "graph" && Generator::parse(value).is_none() => {
                Err("list generators with / between them, as in regular:100,4/random:100,4; a file needs a sweep of its own".to_owned())
            }
            false => schema.check_as(&format!("`{key}`"), key, &value.into()),
        }
        };
        let (texts, advice) = match &self.values {
            AxisValues::List(list) => (
                Vec::from_iter(list.iter().map(|value| value.trim().to_owned())),
                "list each once, and end values that hold commas with /",
            ),
            AxisValues::Range(range) => {
                range.ends.into_iter().try_for_each(check)?;
                let mut texts = range.values();
                if texts.iter().any(|value| check(value).is_err()) {
                    // The key may take only whole numbers, so round the values between the ends.
                    for value in texts.iter_mut().take(range.points as usize - 1).skip(1) {
                        if let Ok(number) = value.parse::<f64>() {
                            *value = number.round().to_string();
                        }
                    }
                }
                (texts, "take fewer points")
            }
        };
        if texts.iter().any(String::is_empty) {
            return Err("a value is empty; write A,B,C or a range FROM:TO:POINTS".to_owned());
        }
        texts.iter().try_for_each(|value| check(value))?;
        let canonical = |text: String| match is_entry {
            true => entries::canonical(&text),
            false => schema.canonical(key, &text.into()),
        };
        let values = Vec::from_iter(texts.into_iter().map(canonical));
        let mut seen = HashSet::new();
        if let Some(value) = values.iter().find(|&value| !seen.insert(value)) {
            return Err(format!("the value {value} occurs twice; {advice}"));
        }
        Ok(values)
    }
}

fn refusal(variation: &Variation, cause: String) -> Error {
    let (Variation::Text(text) | Variation::List { name: text, .. }) = variation;
    let shown = text::printable(&String::from_iter(text.chars().take(60)));
    Error::input(format!("`vary` {shown}: {cause}"))
}

impl Axis {
    /// The axis as `KEY=VALUES`, which a sweep's settings file stores and [`AxisSpec::parse`] reads
    /// back.
    pub fn text(&self) -> String {
        match self.values.iter().any(|value| value.contains(',')) {
            true if self.values.len() == 1
                || !list::are_lists(self.values.iter().map(String::as_str)) =>
            {
                format!("{}={}/", self.key, self.values.join("/"))
            }
            true => format!("{}={}", self.key, self.values.join("/")),
            false => format!("{}={}", self.key, self.values.join(",")),
        }
    }
}

/// The key of the setting or the entry that `name` stands for, if it can be varied.
fn varied_key(name: &str, kind: Kind, schema: &Schema) -> Result<String, String> {
    let plain = plain_key(name);
    let keys = Vec::from_iter(schema.keys().filter(|key| !UNVARIABLE.contains(key)));
    let cause = match schema.key_named(name) {
        Some(key) if keys.contains(&key) => return Ok(key.to_owned()),
        _ if plain == "seed" => {
            return Err("`seed` cannot be varied; each of the `runs` gets a seed of its own".into());
        }
        _ if plain == "dominance" && kind == Kind::Ecology => {
            return Err("vary one entry of the matrix, such as dominance.paper.rock".into());
        }
        _ if plain == "param" && kind == Kind::Rules => {
            return Err("vary a parameter by its own name, such as birth=1,2".into());
        }
        None if !JOB_KEYS.contains(&&*plain) => {
            if let Some(key) = entries::key_named(kind, name) {
                return Ok(key);
            }
            let nearest = nearest(name, keys.iter().copied());
            format!("{} has no such flag, and the nearest is {nearest}", kind.name())
        }
        _ => format!("`{plain}` cannot be varied"),
    };
    Err(format!("{cause}; vary any of {}", keys.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_ranges_give_canonical_values() {
        let schema = &Schema::of(Kind::Ecology);
        let parse = |text: &str| {
            let variation = Variation::Text(text.to_owned());
            AxisSpec::parse(&variation, Kind::Ecology, schema, false).unwrap().expand(schema)
        };
        for (text, key, values) in [
            ("size=1e1, 20X20,8x6", "size", "10 20 8x6"),
            ("--Generations=10:100:4:log", "steps", "10 22 46 100"),
            ("mobility=1e-5:1e-3:3:log", "mobility", "1e-5 0.0001 0.001"),
            ("exchange=1:2:3:LOG", "exchange", "1 1.41421356237 2"),
            ("selection=0.3:0.1:3", "selection", "0.3 0.2 0.1"),
            ("counts=50,50,50/100,25,25", "counts", "50,50,50 100,25,25"),
            ("counts=50,50,50/", "counts", "50,50,50"),
            ("density=1/2,2/3,.75", "density", "1/2 2/3 0.75"),
            ("density=0.3/0.5", "density", "0.3 0.5"),
            ("boundary=Torus,walls", "boundary", "periodic walls"),
            ("Replacement.rock=0.1:0.3:3", "replacement.rock", "0.1 0.2 0.3"),
            ("neighbours=4,ALL", "neighbours", "4 all"),
            ("size=8:8:1", "size", "8"),
            ("schedule=exact", "schedule", "exact"),
        ] {
            let axis = parse(text).unwrap();
            assert_eq!((&*axis.key, &*axis.values.join(" ")), (key, values));
            assert_eq!(parse(&axis.text()).unwrap(), axis);
        }
    }
}
