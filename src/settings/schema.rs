//! The keys that a front end accepts, and the check of a value against its key. Both are derived
//! from the structs of settings.

use toml::Value;

use super::fields::{Fields, fields_of, invalid};
use super::table::Settings;
use super::{
    BotsParameters, EcologyParameters, GridParameters, InitSettings, JOB_KEYS, MapSettings,
    MeasureSettings, PlaySettings, RulesParameters, values,
};
use crate::models::Kind;

/// The keys that a parameter of rules may be named like. Where a name could mean either, it then
/// means the parameter. New keys of rules go here, so that no model that works is refused later.
const YIELDING: [&str; 8] = [
    "let",
    "update",
    "radius",
    "graph",
    "graph-seed",
    "graph-checksum",
    "sites",
    "spectrum-window",
];

/// The fields of one or more structs of settings.
#[derive(Clone, Default)]
pub struct Schema {
    fields: Vec<SchemaField>,
    /// Other names for keys, each with the key that it stands for.
    aliases: Vec<(String, &'static str)>,
}

#[derive(Clone)]
struct SchemaField {
    key: String,
    default: Option<Value>,
    /// Checks a value. For a word, it returns the spelling that the struct stores.
    read: fn(&str, &Value) -> Result<Option<Value>, String>,
}

impl Schema {
    /// The fields of a model's struct of parameters.
    pub fn of_parameters(kind: Kind) -> Self {
        match kind {
            Kind::Grid => Self::default().with::<GridParameters>(),
            Kind::Bots => Self::default().with::<BotsParameters>(),
            Kind::Ecology => Self::default().with::<EcologyParameters>(),
            Kind::Rules => Self::default().with::<RulesParameters>(),
        }
    }

    /// All the settings that decide a run's outcome and its measures, except the seed.
    pub fn of(kind: Kind) -> Self {
        let schema = Self::of_parameters(kind);
        let schema = if kind.has_continuous_time() { schema.with::<MapSettings>() } else { schema };
        let mut schema =
            schema.with::<InitSettings>().with::<PlaySettings>().with::<MeasureSettings>();
        let aliases =
            [(format!("{}s", kind.step_noun()), "steps"), ("neighbors".into(), "neighbours")];
        schema.aliases.extend(aliases.into_iter().filter(|(alias, key)| alias != key));
        schema
    }

    /// [`Schema::of`], without the keys that the rules in these `settings` have as parameters.
    pub fn beside_parameters(kind: Kind, settings: &Settings) -> Self {
        let mut schema = Self::of(kind);
        let rules = settings.fill::<RulesParameters>().and_then(|rules| rules.parsed());
        for name in
            rules.iter().filter(|_| kind == Kind::Rules).flat_map(|rules| rules.parameters())
        {
            let key = plain_key(name);
            schema.fields.retain(|field| field.key != key || !YIELDING.contains(&&*key));
        }
        schema
    }

    /// Adds the fields of the struct `T`.
    pub fn with<T: Fields>(mut self) -> Self {
        self.fields.extend(fields_of::<T>().into_iter().map(|(key, default)| SchemaField {
            key,
            default: Value::try_from(default).ok(),
            read: |key, value| {
                let mut fields = T::default();
                fields.set(key, value)?;
                // Only a word can have other spellings. Lists are skipped, since they may be long.
                let is_word =
                    value.as_str().is_some_and(|text| text.starts_with(char::is_alphabetic));
                Ok(is_word.then(|| Settings::of(&fields).ok()?.remove(key)).flatten())
            },
        }));
        self
    }

    #[cfg(feature = "python")]
    pub fn without(mut self, keys: &[&str]) -> Self {
        self.fields.retain(|field| !keys.contains(&&*field.key));
        self
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| &*field.key)
    }

    /// The key that `name` stands for, directly or as an alias, in any spelling that [`plain_key`]
    /// accepts.
    pub fn key_named(&self, name: &str) -> Option<&str> {
        let name = plain_key(name);
        let name =
            self.aliases.iter().find(|(alias, _)| *alias == name).map_or(&*name, |(_, key)| key);
        self.keys().find(|&key| key == name)
    }

    /// The message for a `name` that is not a key of this `kind` of model. For rules,
    /// `parameter_hint` says where a parameter goes instead. `spell` writes a key as the user would.
    pub fn unknown(
        &self,
        name: &str,
        kind: Kind,
        parameter_hint: &str,
        spell: fn(&str) -> String,
    ) -> String {
        if let Some(owner) =
            Kind::ALL.into_iter().find(|&other| Self::of(other).key_named(name).is_some())
        {
            return format!("{name} is a key of {}, not of {}", owner.name(), kind.name());
        }
        let hint = (kind == Kind::Rules).then(|| format!(", and a parameter {parameter_hint}"));
        let (hint, nearest) = (hint.unwrap_or_default(), spell(nearest(name, self.keys())));
        let shown = String::from_iter(name.chars().take(40));
        format!("{shown:?} is not a known key; the nearest is {nearest}{hint}")
    }

    /// Whether a sweep would take `name` for a flag, even if the rules had such a parameter.
    pub fn is_flag(&self, name: &str) -> bool {
        self.key_named(name).is_some_and(|key| !YIELDING.contains(&key))
            || JOB_KEYS.contains(&&*plain_key(name))
    }

    pub fn aliases_of(&self, key: &str) -> impl Iterator<Item = &str> {
        self.aliases.iter().filter(move |(_, target)| *target == key).map(|(alias, _)| &**alias)
    }

    /// Whether the key is a boolean that is off by default.
    pub fn is_switch(&self, key: &str) -> bool {
        self.fields.iter().any(|field| field.key == key && field.default == Some(false.into()))
    }

    pub fn defaults(&self) -> Settings {
        let default = |field: &SchemaField| Some((field.key.clone(), field.default.clone()?));
        Settings(self.fields.iter().filter_map(default).collect())
    }

    /// Checks a value for the `key`. The error says what to write instead.
    pub fn check(&self, key: &str, value: &Value) -> Result<(), String> {
        self.read(key, value).map(drop)
    }

    /// Like [`Schema::check`], with an error that also shows the value and calls the key `name`.
    pub fn check_as(&self, name: &str, key: &str, value: &Value) -> Result<(), String> {
        self.check(key, value).map_err(|advice| invalid(name, value, &advice))
    }

    /// The canonical spelling of a valid value: `1000` for `1e3`, `periodic` for `Torus`.
    pub fn canonical(&self, key: &str, value: &Value) -> String {
        let word = self.read(key, value).ok().flatten();
        values::canonical(&values::to_text(word.as_ref().unwrap_or(value)))
    }

    fn read(&self, key: &str, value: &Value) -> Result<Option<Value>, String> {
        // `dominance` may name a file, which is read and checked before the struct is filled.
        if key == "dominance" {
            return Ok(None);
        }
        let field =
            self.fields.iter().find(|field| field.key == key).ok_or("it is not a setting")?;
        (field.read)(key, value)
    }
}

/// The name in lower case, without leading hyphens, and with hyphens for underscores and spaces.
pub fn plain_key(name: &str) -> String {
    name.trim().trim_start_matches('-').to_lowercase().replace(['_', ' '], "-")
}

/// The `known` key that is most like a misspelt `name`.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> &'a str {
    let name = name.chars().take(40).collect::<String>().to_lowercase();
    let likeness = |known: &str| strsim::jaro_winkler(&name, known);
    known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}
