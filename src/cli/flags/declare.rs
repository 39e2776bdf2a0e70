//! The kinds of flag, and how a flag gets its default, its aliases and its check from its setting.

use std::sync::Arc;

use clap::builder::{NonEmptyStringValueParser, PossibleValue, PossibleValuesParser, StyledStr};
use clap::{Arg, ArgAction, Command};

use crate::settings::{CONFLICTS, Schema, values};

/// A flag with a value. The value may begin with a hyphen, so that a negative number reaches the
/// setting's check, and gets that check's message.
pub fn flag(key: &'static str, value: &'static str, help: impl Into<StyledStr>) -> Arg {
    Arg::new(key).long(key).value_name(value).help(help.into()).allow_hyphen_values(true)
}

/// A flag whose value is a file's name or other free text. The value may not begin with a hyphen, so
/// that the flag does not swallow the next flag if its value is missing.
pub fn file(key: &'static str, value: &'static str, help: &'static str) -> Arg {
    flag(key, value, help).allow_hyphen_values(false).value_parser(NonEmptyStringValueParser::new())
}

pub fn switch(key: &'static str, help: &'static str) -> Arg {
    Arg::new(key).long(key).help(help).action(ArgAction::SetTrue)
}

/// One of the words that a flag takes, and that word's help, which may be empty.
type Choice = (&'static str, &'static str);

pub fn choice(key: &'static str, help: &'static str, choices: &[Choice]) -> Arg {
    let choices = choices.iter().map(|&(word, help)| match (PossibleValue::new(word), word) {
        (choice, "periodic") => choice.help(help).alias("torus"),
        (choice, _) if help.is_empty() => choice,
        (choice, _) => choice.help(help),
    });
    let flag = Arg::new(key).long(key).value_name(key.to_uppercase()).help(help);
    flag.value_parser(PossibleValuesParser::new(choices)).ignore_case(true)
}

pub fn section(heading: &'static str, flags: impl IntoIterator<Item = Arg>) -> Vec<Arg> {
    flags.into_iter().map(|flag| flag.help_heading(heading)).collect()
}

/// Adds the `flags` to a `command`. Each gets its conflicts, and the aliases, the default and the check
/// that the `schema` has for its key.
pub fn with_flags(command: Command, schema: Schema, flags: Vec<Arg>) -> Command {
    let keys = Vec::from_iter(flags.iter().map(|flag| flag.get_id().to_string()));
    let (defaults, schema) = (schema.defaults(), Arc::new(schema));
    let complete = |(mut flag, key): (Arg, &String)| {
        let others = CONFLICTS.iter().filter(|pair| pair[0] == key).map(|pair| pair[1]);
        flag = flag.conflicts_with_all(others.filter(|other| keys.iter().any(|key| key == other)));
        for alias in schema.aliases_of(key).map(str::to_owned) {
            flag = if key == "steps" { flag.visible_alias(alias) } else { flag.alias(alias) };
        }
        let help_has_default =
            flag.get_help().is_some_and(|help| help.to_string().contains("[default"));
        let default = defaults.get(key).filter(|value| !(value.is_bool() || value.is_table()));
        let default = default.map(|value| values::canonical(&values::to_text(value)));
        if let Some(default) = default.filter(|text| !text.is_empty() && !help_has_default) {
            flag = flag.default_value(default);
        }
        // The others are checked later: `vary` by the sweep, and a file when it is read.
        if (flag.is_allow_hyphen_values_set() && key != "vary")
            || ["names", "param", "let"].contains(&&**key)
        {
            let (schema, key) = (Arc::clone(&schema), key.clone());
            flag = flag.value_parser(move |text: &str| schema.check(&key, &text.into()));
        }
        flag
    };
    let flags = Vec::from_iter(flags.into_iter().zip(&keys).map(complete));
    command.args(flags).allow_negative_numbers(true).args_override_self(true)
}
