//! The settings `param` and `let`: the values of the parameters in a user's rates, and the
//! expressions that names stand for.

use serde::Serializer;
use toml::{Table, Value};

use super::values::to_text;
use crate::models::rules::{DefinitionTexts, ParameterValues, check_parameter_name, constant};
use crate::world::species;

/// The settings that are tables of names. A name overrides only the same name of a lower source.
pub const KEYS: [&str; 2] = ["param", "let"];

const MOST_PARAMETERS: usize = 500;
const MOST_DEFINITIONS: usize = 500;

/// The unparsed values by name. `value` is a table, a text `NAME=VALUE`, or a list of either, in
/// which a later value overrides an earlier one.
pub fn table(value: &Value) -> Result<Table, String> {
    match value {
        Value::Table(table) => Ok(table.clone()),
        Value::Array(items) => Ok(items
            .iter()
            .map(table)
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
            .collect()),
        _ => match to_text(value).split_once('=') {
            Some((name, value)) => Ok(Table::from_iter([(name.trim().to_owned(), value.into())])),
            None => Err("write NAME=VALUE, such as birth=2".to_owned()),
        },
    }
}

/// Parses a number such as `-2` or `1/3`, or a list with a number for each class of habitat.
pub fn numbers(value: &Value) -> Result<Vec<f64>, String> {
    let text = to_text(value);
    let items = match value {
        Value::Array(items) => items.iter().map(to_text).collect(),
        _ => Vec::from_iter(
            text.trim().trim_start_matches('[').trim_end_matches(']').split(',').map(str::to_owned),
        ),
    };
    let numbers: Option<Vec<f64>> =
        items.iter().map(|item| constant(item).map(|number| number + 0.0)).collect();
    numbers.filter(|numbers| (1..=species::MOST).contains(&numbers.len())).ok_or_else(|| {
        format!(
            "write a number such as 0.5 or 1/3, or one for each of up to {} classes",
            species::MOST
        )
    })
}

/// Parses the whole setting, and checks each name and value.
pub fn parameters(value: Value) -> Result<ParameterValues, String> {
    let given = table(&value)?;
    if given.len() > MOST_PARAMETERS {
        return Err(format!(
            "the limit is {MOST_PARAMETERS} parameters; write some of the numbers into the rules"
        ));
    }
    let read = |(name, value): (String, Value)| {
        check_parameter_name(&name)?;
        if to_text(&value).contains('=') {
            return Err("give each parameter separately".to_owned());
        }
        let numbers = numbers(&value).map_err(|advice| format!("for {name}, {advice}"))?;
        Ok((name, numbers))
    };
    given.into_iter().map(read).collect()
}

/// Parses the setting `let`, and checks its names. The rules' parser reads the expressions.
pub fn definitions(value: Value) -> Result<DefinitionTexts, String> {
    let given = table(&value).map_err(|_| "write NAME=EXPRESSION, such as 'gain=b * n(C)'")?;
    if given.len() > MOST_DEFINITIONS {
        return Err(format!("the limit is {MOST_DEFINITIONS} names; write some of them out"));
    }
    let read = |(name, value): (String, Value)| match value {
        Value::Array(_) | Value::Table(_) => Err(format!("give {name} one expression, in quotes")),
        _ => check_parameter_name(&name).map(|()| (name, to_text(&value).trim().to_owned())),
    };
    given.into_iter().map(read).collect()
}

/// The parameters as files store them. A single value is written as a number, not as a list.
pub fn stored(values: &ParameterValues) -> Table {
    let value = |numbers: &Vec<f64>| {
        if let [single] = numbers[..] { single.into() } else { numbers.clone().into() }
    };
    values.iter().map(|(name, numbers)| (name.clone(), value(numbers))).collect()
}

pub fn serialize<S: Serializer>(values: &ParameterValues, output: S) -> Result<S::Ok, S::Error> {
    output.collect_map(stored(values))
}
