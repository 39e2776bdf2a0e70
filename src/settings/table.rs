//! Settings by key, as a front end gives them, and the rules by which one source overrides another.
//! For example, flags override a config file, which is then called the lower source.

use derive_more::{Deref, DerefMut};
use serde::Serialize;
use toml::{Table, Value};

use super::fields::{Fields, as_json, invalid};
use super::{GRAPH_KEYS, HABITAT_KEYS, INIT_KEYS, LATTICE_KEYS, RATE_KEYS, named_values, values};
use crate::error::{Error, Result, refuse};
use crate::models::Kind;
use crate::text::normalised;
use crate::world::species;

/// Keys that one source may not give together.
pub const CONFLICTS: [[&str; 2]; 9] = [
    ["graph", "size"],
    ["counts", "density"],
    ["density", "init"],
    ["start", "init"],
    ["exchange", "mobility"],
    ["beats", "dominance"],
    ["no-output", "output"],
    ["no-output", "checkpoint-every"],
    ["no-output", "writers"],
];

/// Groups of keys that set the same thing, but that one source may give together if they agree.
const ALTERNATIVES: [(&[&str], &[&str]); 2] =
    [(&INIT_KEYS, &["counts", "density", "start"]), (&["dominance"], &["species"])];

/// The keys on the right describe the value of the key on the left, so a new value makes them
/// obsolete.
const DEPENDENTS: [(&str, &[&str]); 7] = [
    ("graph", &GRAPH_KEYS),
    ("graph", &LATTICE_KEYS),
    ("size", &["graph-seed", "graph-checksum"]),
    ("init", &INIT_KEYS),
    ("habitat", &HABITAT_KEYS),
    ("init-step", &["init-checksum"]),
    ("measure-every", &["sample-every"]),
];

/// Whether giving `key` overrides the key `other` of a lower source.
pub fn overrides(key: &str, other: &str) -> bool {
    let opposes = |a: &[&str], b: &[&str]| a.contains(&key) && b.contains(&other);
    key == other
        || CONFLICTS.iter().any(|&pair| pair == [key, other] || pair == [other, key])
        || ALTERNATIVES.iter().any(|(a, b)| opposes(a, b) || opposes(b, a))
        || DEPENDENTS.iter().any(|(described, keys)| opposes(&[described], keys))
}

/// The settings that were given, by key. It holds no defaults.
#[derive(Debug, Clone, Default, PartialEq, Deref, DerefMut)]
pub struct Settings(pub Table);

impl Settings {
    /// The settings of a struct: those of its fields that have a value.
    pub fn of(fields: &impl Serialize) -> Result<Self> {
        Table::try_from(fields).map(Self).map_err(|_| {
            let is_too_large = |value| Value::try_from(value).is_err();
            let mut fields = as_json(fields).into_iter().filter(|(_, value)| !value.is_null());
            let (key, _) =
                fields.find(|(_, value)| is_too_large(value.clone())).unwrap_or_default();
            Error::input(format!("`{key}` has a number above 2^63 - 1; lower it"))
        })
    }

    /// Builds a struct from the settings that are its fields. Its other fields get their defaults.
    pub fn fill<T: Fields>(&self) -> Result<T> {
        let mut fields = T::default();
        for (key, value) in self.iter() {
            let refusal =
                |advice: String| Error::input(invalid(&format!("`{key}`"), value, &advice));
            fields.set(key, value).map_err(refusal)?;
        }
        Ok(fields)
    }

    pub fn has(&self, key: &str) -> bool {
        self.contains_key(key)
    }

    /// The value of a key as [`values::to_text`] writes it.
    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key).map(values::to_text)
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.insert(key.to_owned(), value.into());
    }

    /// A pair of keys that are both set, although one source may not give them together.
    pub fn conflict(&self) -> Option<[&'static str; 2]> {
        CONFLICTS.into_iter().find(|pair| pair.iter().all(|key| self.has(key)))
    }

    /// Whether any of these settings overrides the `key` of a lower source.
    pub fn overrides(&self, key: &str) -> bool {
        self.keys().any(|given| overrides(given, key))
    }

    /// Merges these settings with those of a `lower` source that they do not override.
    pub fn over(&self, mut lower: Self, kind: Kind) -> Self {
        if self.takes_size_from_file(kind) {
            lower.remove("size");
        }
        // Counts that stand beside `init` came from that file, and do not apply to a built-in
        // start.
        if lower.has("init") && self.has("start") {
            lower.remove("counts");
        }
        let mut tables = named_values::KEYS.map(|key| (key, lower.named(key)));
        lower.retain(|key, _| !self.overrides(key));
        lower.extend(self.0.clone());
        for (key, table) in tables.iter_mut().filter(|(_, table)| !table.is_empty()) {
            for name in self.named(key).keys() {
                // A name also overrides one that is the same in another Unicode form.
                if !table.contains_key(name) {
                    table.retain(|other, _| normalised(other) != normalised(name));
                }
            }
            table.extend(self.named(key));
            lower.set(key, std::mem::take(table));
        }
        lower
    }

    /// The name of the file that `config` gives, without its folders.
    pub fn config_file(&self) -> Option<String> {
        let path = std::path::PathBuf::from(self.text("config")?);
        Some(crate::text::printable(&path.file_name()?.to_string_lossy()))
    }

    /// The species' names from `names`. The list is empty if that is missing or invalid.
    pub fn names(&self) -> Vec<String> {
        self.get("names").and_then(|names| values::names(names.clone()).ok()).unwrap_or_default()
    }

    /// Refuses `names` that reorder the species of the `lower` settings, which come from `source`,
    /// while those still have lists in the old order. If `lower` has no `names`, `order` is called
    /// for the old order, and may read a file.
    pub fn check_order(
        &self,
        lower: &Self,
        source: &str,
        order: impl FnOnce() -> Vec<String>,
    ) -> Result<()> {
        let goes_by_order = |key: &str, value: &Value| match key {
            "dominance" => value.is_array(),
            _ => values::items(value.clone()).windows(2).any(|pair| pair[0] != pair[1]),
        };
        let stays = |key: &&str| {
            !self.overrides(key) && lower.get(*key).is_some_and(|value| goes_by_order(key, value))
        };
        let (names, lists) = (self.names(), ["dominance", "counts"].into_iter().chain(RATE_KEYS));
        let Some(key) = lists.filter(|_| !names.is_empty()).find(stays) else { return Ok(()) };
        let old = if lower.has("names") { lower.names() } else { order() };
        match species::first_moved(&names, &old) {
            Some(name) => refuse!(
                "`names` moves {name} to another place than it has in {source}, whose `{key}` is \
                 in that order; keep the order, or give `{key}` too"
            ),
            None => Ok(()),
        }
    }

    /// Whether a file decides the size. A lattice's start or habitat has a size, and a table of
    /// bots does not.
    pub fn takes_size_from_file(&self, kind: Kind) -> bool {
        (self.has("init") && kind != Kind::Bots) || self.has("habitat")
    }

    /// The values in `param`, by name. A value for `b` overrides `b` of a lower source and leaves
    /// the other parameters alone.
    pub fn parameters(&self) -> Table {
        self.named("param")
    }

    /// The values by name in one of the [`named_values::KEYS`].
    pub fn named(&self, key: &str) -> Table {
        self.get(key).and_then(|value| named_values::table(value).ok()).unwrap_or_default()
    }

    /// Refuses a key of a lattice beside `graph`.
    pub fn check_graph(&self) -> Result<()> {
        match LATTICE_KEYS.into_iter().find(|key| self.has("graph") && self.has(key)) {
            Some("mobility") => {
                refuse!("a graph has no lengths, and so no `mobility`; give `exchange`")
            }
            Some(key) => refuse!("`graph` says which sites are neighbours; leave `{key}` out"),
            None => Ok(()),
        }
    }

    /// Removes the names of the files whose contents have checksums among the settings.
    pub fn drop_file_names(&mut self) {
        let has_graph_file = self.has("graph-checksum");
        self.retain(|key, _| {
            !(["init", "habitat"].contains(&key) || key == "graph" && has_graph_file)
        });
    }

    /// Removes `let`, `update` and `radius` if they have their defaults. A model that uses none is then
    /// stored as in every release, so that its settings compare equal.
    pub fn drop_idle_keys(&mut self) {
        self.retain(|key, value| match key {
            "radius" => *value != 1.into(),
            "let" => value.as_table().is_none_or(|names| !names.is_empty()),
            "update" => *value != "random".into(),
            _ => true,
        });
    }
}
