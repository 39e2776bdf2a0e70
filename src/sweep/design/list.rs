//! Splits the text of an axis into its values. A slash may be a fraction bar, or may separate two
//! values that contain commas. A text that can be read in both ways is refused, and a slash at the
//! end says that slashes separate.

use std::collections::HashSet;

use crate::settings::{entries, named_values, values};

/// Whether all the `values` have the same number of commas, and at least one.
pub fn are_lists<'a>(values: impl Iterator<Item = &'a str>) -> bool {
    let commas = HashSet::<usize>::from_iter(values.map(|value| value.matches(',').count()));
    commas.len() == 1 && !commas.contains(&0)
}

/// Splits the values of a parameter of rules, which may be fractions. With a habitat, each value
/// `may_be_a_list` with a number for each class.
pub fn of_parameter(text: &str, may_be_a_list: bool) -> Result<Vec<&str>, String> {
    if let Some(lists) = text.strip_suffix('/') {
        return Ok(lists.split('/').collect());
    }
    let (lists, numbers) = (Vec::from_iter(text.split('/')), Vec::from_iter(text.split(',')));
    let is_valid = |values: &[&str]| {
        let mut seen = HashSet::new();
        values.iter().all(|&value| {
            named_values::numbers(&value.into()).is_ok() && seen.insert(entries::canonical(value))
        })
    };
    if !(may_be_a_list && lists.len() > 1 && are_lists(lists.iter().copied()) && is_valid(&lists)) {
        return Ok(numbers);
    }
    if !is_valid(&numbers) {
        return Ok(lists);
    }
    let parenthesised = |number: &&str| match number.contains('/') {
        true => format!("({number})"),
        false => (*number).to_owned(),
    };
    Err(format!(
        "a slash may divide, or separate lists with a value for each class; write '{}' for {} numbers, or \
         {text}/ for {} lists",
        Vec::from_iter(numbers.iter().map(parenthesised)).join(","),
        numbers.len(),
        lists.len()
    ))
}

/// Splits the values of a flag or of one of its entries. Only `density` takes fractions, but a user
/// may write one for any key that `takes_decimals`.
pub fn of_flag<'a>(key: &str, text: &'a str, takes_decimals: bool) -> Result<Vec<&'a str>, String> {
    let has_fractions =
        key == "density" && text.split(',').all(|value| values::density(value).is_ok());
    if has_fractions || !text.contains('/') {
        return Ok(text.split(',').collect());
    }
    if let Some(lists) = text.strip_suffix('/') {
        return Ok(lists.split('/').collect());
    }
    let is_fraction = |value: &&str| {
        value.contains('/') && value.splitn(2, '/').all(|number| values::whole(number).is_ok())
    };
    match text.split(',').find(is_fraction) {
        Some(fraction) if takes_decimals && !are_lists(text.split('/')) => Err(format!(
            "{fraction} may be a fraction or two values; write a fraction as a decimal, or {text}/ \
             if the slash separates values"
        )),
        _ => Ok(text.split('/').collect()),
    }
}
