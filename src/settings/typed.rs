//! Settings as the text of flags. Command lines, config files and stored settings all come to
//! this form, and so pass the same checks.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use toml::Value;

use super::{INIT_KEYS, values};
use crate::error::{Error, Result};

/// A flag on either side displaces the keys on the other.
const ALTERNATIVES: [(&[&str], &[&str]); 5] = [
    (&["counts"], &["density"]),
    (&INIT_KEYS, &["counts", "density", "start"]),
    (&["exchange"], &["mobility"]),
    (&["dominance"], &["species", "beats"]),
    (&["no-output"], &["output", "checkpoint-every"]),
];

/// A flag on the left displaces the keys on the right, which describe its old value.
const DEPENDENTS: [(&str, &[&str]); 2] = [("init", &INIT_KEYS), ("init-step", &["init-checksum"])];

pub fn displaces(flag: &str, key: &str) -> bool {
    let opposes = |a: &[&str], b: &[&str]| a.contains(&flag) && b.contains(&key);
    flag == key
        || ALTERNATIVES.iter().any(|(a, b)| opposes(a, b) || opposes(b, a))
        || DEPENDENTS.iter().any(|(own, keys)| opposes(&[own], keys))
}

/// Long names and their values. A switch has none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Typed(pub Vec<(String, Option<String>)>);

impl Typed {
    /// Those of the `command`'s flags that were given.
    pub fn given(command: &Command, matches: &ArgMatches) -> Self {
        Self::from_source(command, matches, ValueSource::CommandLine)
    }

    /// Those that were not given and have a default.
    pub fn defaults(command: &Command, matches: &ArgMatches) -> Self {
        Self::from_source(command, matches, ValueSource::DefaultValue)
    }

    fn from_source(command: &Command, matches: &ArgMatches, source: ValueSource) -> Self {
        let mut typed = Vec::new();
        for (arg, name) in command.get_arguments().filter_map(|arg| Some((arg, arg.get_long()?))) {
            let id = arg.get_id().as_str();
            if name == "help" || matches.value_source(id) != Some(source) {
                continue;
            }
            for value in matches.get_raw(id).into_iter().flatten() {
                let value = arg.get_action().takes_values().then(|| value.to_string_lossy().into());
                typed.push((name.to_owned(), value));
            }
        }
        Self(typed)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| own == name)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(own, _)| own == name)?.1.as_deref()
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(own, _)| own != name);
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.remove(name);
        self.0.push((name.to_owned(), Some(value.to_owned())));
    }

    /// These, and those of the `others` that none of them displaces.
    pub fn over(&self, Self(mut others): Self) -> Self {
        others.retain(|(key, _)| !self.0.iter().any(|(flag, _)| displaces(flag, key)));
        others.extend_from_slice(&self.0);
        Self(others)
    }

    pub fn words(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, value)| match value {
            Some(value) => format!("--{name}={value}"),
            None => format!("--{name}"),
        })
    }

    pub fn parse(&self, command: &mut Command) -> Result<ArgMatches> {
        let words = [command.get_name().to_owned()].into_iter().chain(self.words());
        command.try_get_matches_from_mut(words).map_err(refusal)
    }
}

/// The parser's complaint in one line.
pub fn refusal(error: clap::Error) -> Error {
    let message = error.to_string();
    let cause = message.lines().map(str::trim).take_while(|line| !line.is_empty());
    Error::Input(Vec::from_iter(cause).join(" ").trim_start_matches("error: ").to_owned())
}

/// Whether the flag takes this `value`, whatever the others are.
pub fn check(command: &mut Command, name: &str, value: &str) -> Result<()> {
    Typed(vec![(name.to_owned(), Some(value.to_owned()))]).parse(command).map(drop)
}

/// By its name or an alias, in any letter case, and with underscores for hyphens.
pub fn flag_named<'a>(command: &'a Command, name: &str) -> Option<(&'a str, &'a Arg)> {
    let name = name.trim().trim_start_matches('-').to_lowercase().replace(['_', ' '], "-");
    let mut flags = command.get_arguments().filter_map(|arg| Some((arg.get_long()?, arg)));
    flags.find(|&(long, arg)| {
        long != "help"
            && (long == name || arg.get_all_aliases().unwrap_or_default().contains(&&*name))
    })
}

pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> &'a str {
    let name = name.chars().take(40).collect::<String>().to_lowercase();
    let likeness = |known: &str| strsim::jaro_winkler(&name, known);
    known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

/// The one way to write a value that `arg` takes.
pub fn canonical(arg: &Arg, value: &str) -> String {
    match arg.get_possible_values().iter().find(|own| own.matches(value.trim(), true)) {
        Some(named) => named.get_name().to_owned(),
        None => values::canonical(value),
    }
}

/// As it would follow its flag.
pub fn as_typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Float(number) => format!("{number:?}"),
        Value::Array(values) if values.iter().all(|own| own.is_integer() || own.is_float()) => {
            values.iter().map(as_typed).collect::<Vec<_>>().join(",")
        }
        _ => value.to_string(),
    }
}

/// The way back: numbers and lists are stored as such.
pub fn as_stored(text: &str) -> Value {
    let forms = [text.to_owned(), format!("[{text}]")];
    let mut values = forms.iter().filter_map(|form| form.parse::<Value>().ok());
    values.find(|value| as_typed(value) == text).unwrap_or_else(|| text.into())
}

/// `size=20, speed=2`
pub fn listed(values: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    let pairs = values.iter().map(|(flag, value)| format!("{}={}", flag.as_ref(), value.as_ref()));
    Vec::from_iter(pairs).join(", ")
}
