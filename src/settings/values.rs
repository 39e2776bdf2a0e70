//! Parses the value of a setting, which is a number or a list from a config file, or the text that
//! follows a flag. Each error says what to write instead.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use toml::Value;

use super::counts::{REST, REST_WORD};
use super::density::Density;
use crate::geometry::{Extent, Neighbours, Size};
use crate::kinetics::HIGHEST_RATE;
use crate::measure::{Every, Measures};
use crate::models::rules::MOST_RULES;
use crate::random::STREAM_VERSION;
use crate::simd::Kernel;
use crate::world::species;

/// The longest side of a lattice. The random streams address a cell with 32 bits for each axis.
const LONGEST_SIDE: u64 = 1_000_000_000;
const MOST_CELLS: usize = (LONGEST_SIDE * LONGEST_SIDE) as usize;

/// Parses `12`, `1_000`, `0.25` or `2.5e-1` exactly, as a numerator and a denominator.
fn decimal(value: &Value) -> Option<(u128, u128)> {
    let text = match value {
        Value::Integer(number) => return Some((u128::try_from(*number).ok()?, 1)),
        // A float stands for the shortest decimal that gives it.
        _ => to_text(value).trim().replace('_', ""),
    };
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len() as i32)?;
    let numerator: u128 = format!("{whole}{fraction}").parse().ok()?;
    let power = 10u128.checked_pow(exponent.unsigned_abs())?;
    Some(if exponent >= 0 { (numerator.checked_mul(power)?, 1) } else { (numerator, power) })
}

fn integer(value: impl Into<Value>) -> Option<u128> {
    let (numerator, denominator) = decimal(&value.into())?;
    numerator.is_multiple_of(denominator).then(|| numerator / denominator)
}

/// A real number in `range`, which keeps out NaN and the infinities. -0 is read as 0.
fn real(value: impl Into<Value>, range: RangeInclusive<f64>) -> Option<f64> {
    let number = match value.into() {
        Value::Float(number) => number,
        Value::Integer(number) => number as f64,
        other => to_text(&other).trim().replace('_', "").parse().ok()?,
    };
    range.contains(&number).then_some(number.abs())
}

/// The items of an array, or of a text with commas. A single value is a list of one.
pub fn items(value: impl Into<Value>) -> Vec<Value> {
    match value.into() {
        Value::Array(items) => items,
        Value::String(text) => text.split(',').map(Value::from).collect(),
        single => vec![single],
    }
}

/// A whole number that TOML can hold.
pub fn whole(value: impl Into<Value>) -> Result<u64, String> {
    let number = integer(value).and_then(|number| i64::try_from(number).ok());
    let advice = || "write a whole number from 0 to 2^63 - 1, such as 500 or 1e6".to_owned();
    number.map(|number| number as u64).ok_or_else(advice)
}

pub fn positive(value: impl Into<Value>) -> Result<u64, String> {
    let number = whole(value).ok().filter(|&number| number > 0);
    number.ok_or_else(|| "write a whole number from 1 to 2^63 - 1, such as 10".to_owned())
}

pub fn between<const LEAST: u64, const MOST: u64>(value: Value) -> Result<u64, String> {
    let number = whole(value).ok().filter(|number| (LEAST..=MOST).contains(number));
    number.ok_or_else(|| format!("write a whole number from {LEAST} to {MOST}"))
}

/// A step's number, or `first` or `last`. `None` stands for the last step.
pub fn step(value: impl Into<Value>) -> Result<Option<u64>, String> {
    let value = value.into();
    match value.as_str().map(|word| word.trim().to_lowercase()).as_deref() {
        Some("last") => Ok(None),
        Some("first") => Ok(Some(0)),
        _ => whole(value).map(Some).map_err(|_| "write a step, first or last".to_owned()),
    }
}

pub fn size(value: impl Into<Value>) -> Result<Size, String> {
    const ADVICE: &str =
        "write a side, WIDTHxHEIGHT or WIDTHxHEIGHTxDEPTH in cells, such as 1024 or 200x100";
    let side = |side| match whole(side) {
        Ok(side @ 1..=LONGEST_SIDE) => Ok(side as usize),
        Ok(0) => Err("a side needs at least 1 cell".to_owned()),
        Ok(_) => Err(format!("a side may have at most {LONGEST_SIDE} cells")),
        Err(_) => Err(ADVICE.to_owned()),
    };
    match Result::<Vec<_>, _>::from_iter(sides(value).into_iter().map(side))?[..] {
        [width, height] => Ok(Size::new(width, height)),
        [width, height, depth] if depth <= MOST_CELLS / (width * height) => {
            Ok(Size::cubic(width, height, depth))
        }
        [_, _, _] => Err("a lattice may have at most 1e18 cells".to_owned()),
        _ => Err(ADVICE.to_owned()),
    }
}

pub fn extent(value: impl Into<Value>) -> Result<Extent, String> {
    let Ok(sides) = <[Value; 2]>::try_from(sides(value)) else {
        return Err("bots have two dimensions; write a side or WIDTHxHEIGHT".to_owned());
    };
    let [width, height] = sides
        .map(|side| length(side).map_err(|advice| format!("for a side or WIDTHxHEIGHT, {advice}")));
    Ok(Extent { width: width?, height: height? })
}

/// The sides in `200x100` or `[200, 100]`. A single value gives the width and the height.
fn sides(value: impl Into<Value>) -> Vec<Value> {
    let sides = match value.into() {
        Value::Array(sides) => sides,
        Value::String(text) => text.split(['x', 'X', '×']).map(Value::from).collect(),
        single => vec![single],
    };
    if let [side] = &sides[..] { vec![side.clone(); 2] } else { sides }
}

/// A positive length, within bounds that keep its square from overflowing or vanishing.
pub fn length(value: impl Into<Value>) -> Result<f64, String> {
    real(value, 1e-100..=1e100)
        .ok_or_else(|| "write a number above 0, such as 2.5 (from 1e-100 to 1e100)".to_owned())
}

pub fn length_or_zero(value: impl Into<Value>) -> Result<f64, String> {
    real(value, 0.0..=1e100).ok_or_else(|| "write a number from 0 to 1e100, such as 2.5".to_owned())
}

/// The value of `0.5` or `2/3`, rounded to a double.
pub fn fraction(text: &str) -> Option<f64> {
    let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
    Some(length_or_zero(numerator).ok()? / length(denominator).ok()?)
        .filter(|quotient| *quotient <= 1e100)
}

/// Frames per second, within the range that a GIF can store.
pub fn frame_rate(text: &str) -> Result<f64, String> {
    real(text, 0.1..=50.0).ok_or_else(|| "write a number from 0.1 to 50, such as 25".to_owned())
}

pub fn degrees(value: Value) -> Result<f64, String> {
    real(value, 0.0..=360.0)
        .ok_or_else(|| "write an angle from 0 to 360 degrees, such as 30".to_owned())
}

pub fn rate(value: Value) -> Result<f64, String> {
    real(value, 0.0..=HIGHEST_RATE)
        .ok_or_else(|| format!("write a number from 0 to {HIGHEST_RATE:e}, such as 0.5 or 3e-5"))
}

pub fn rates(value: Value) -> Result<Vec<f64>, String> {
    items(value).into_iter().map(rate).collect()
}

/// A dominance matrix, as an array of rows.
pub fn matrix(value: Value) -> Result<Vec<Vec<f64>>, String> {
    let weight = |value: &Value| real(value.clone(), 0.0..=1e100);
    let row = |row: &Value| row.as_array()?.iter().map(weight).collect();
    let rows: Option<Vec<Vec<f64>>> =
        value.as_array().and_then(|rows| rows.iter().map(row).collect());
    let is_valid = |rows: &Vec<Vec<f64>>| {
        (2..=species::MOST).contains(&rows.len())
            && rows.iter().enumerate().all(|(n, row)| row.len() == rows.len() && row[n] == 0.0)
    };
    let advice = "rows of weights from 0 to 1e100, with 0 on its diagonal";
    rows.filter(is_valid)
        .ok_or_else(|| format!("write a square of 2 to {} {advice}", species::MOST))
}

pub fn whole_numbers(value: impl Into<Value>) -> Result<Vec<u64>, String> {
    list_of(value, whole)?
        .ok_or_else(|| "write whole numbers with commas between, such as 1,2".to_owned())
}

/// One species' entry in `counts`.
pub fn count(value: Value) -> Result<u64, String> {
    if is_word(&value, REST_WORD) { Ok(REST) } else { whole(value) }
}

/// Whether the `value` is this `word`, in any letter case.
pub fn is_word(value: &Value, word: &str) -> bool {
    value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(word))
}

pub fn counts(value: impl Into<Value>) -> Result<Vec<u64>, String> {
    list_of(value, count)?
        .ok_or_else(|| "write whole numbers with commas between, such as 1,2 or 1,rest".to_owned())
}

/// The counts of rock, paper and scissors, or one count for all three.
pub fn three_counts(value: impl Into<Value>) -> Result<Vec<u64>, String> {
    list_of(value, count)?.filter(|counts| matches!(counts.len(), 1 | 3)).ok_or_else(|| {
        "write three whole numbers ROCK,PAPER,SCISSORS, such as 100,25,25, or one for all three"
            .to_owned()
    })
}

/// Parses a list with `read`. Gives `None` if the list is empty or an item is invalid, and an error
/// for `1,000,000`, which must not pass for a list.
fn list_of(
    value: impl Into<Value>,
    read: fn(Value) -> Result<u64, String>,
) -> Result<Option<Vec<u64>>, String> {
    let items = items(value);
    let is_group = |part: &str| part.len() == 3 && part.starts_with('0') && !part.contains('.');
    if items.iter().skip(1).filter_map(Value::as_str).any(is_group) {
        return Err("commas separate the numbers, so write a million as 1e6 or 1_000_000".into());
    }
    let numbers: Option<Vec<u64>> = items.into_iter().map(|item| read(item).ok()).collect();
    Ok(numbers.filter(|all| !all.is_empty()))
}

/// A share from 0 to 1, as a decimal or a fraction.
pub fn density(value: impl Into<Value>) -> Result<Density, String> {
    let value = value.into();
    let fraction = match value.as_str().and_then(|text| text.split_once('/')) {
        Some((numerator, denominator)) => {
            integer(numerator).zip(integer(denominator).filter(|&denominator| denominator > 0))
        }
        None => decimal(&value),
    };
    // The bound on the digits keeps its product with the number of cells from overflowing.
    let fraction =
        fraction.filter(|&(numerator, denominator)| numerator <= denominator.min(10u128.pow(20)));
    let advice = || "write a share from 0 to 1 in at most 20 digits, such as 0.5 or 2/3".to_owned();
    fraction.map(|(numerator, denominator)| Density { numerator, denominator }).ok_or_else(advice)
}

pub fn neighbours(value: Value) -> Result<Neighbours, String> {
    match whole(value.clone()) {
        Ok(2) => Ok(Neighbours::Two),
        Ok(4) => Ok(Neighbours::Four),
        Ok(6) => Ok(Neighbours::Six),
        Ok(8) => Ok(Neighbours::Eight),
        Ok(26) => Ok(Neighbours::TwentySix),
        _ if to_text(&value).eq_ignore_ascii_case("all") => Ok(Neighbours::All),
        _ => Err("write 2, 4, 6, 8, 26 or all".to_owned()),
    }
}

/// Splits a text or a list of texts into rules, one for each line that is not blank. The rules are
/// parsed later, when their species are known.
pub fn rules(value: Value) -> Result<Vec<String>, String> {
    let texts = match value {
        Value::String(text) => vec![text],
        list => list.try_into().map_err(|_| r#"write a list such as ["A -> 0 @ 1"]"#)?,
    };
    let lines =
        texts.iter().flat_map(|text| text.lines()).map(str::trim).filter(|line| !line.is_empty());
    let rules = Vec::from_iter(lines.map(str::to_owned));
    if rules.len() > MOST_RULES {
        return Err(format!("the limit is {MOST_RULES} rules; merge rules with the same states"));
    }
    Ok(rules)
}

pub fn stream_version(value: Value) -> Result<u64, String> {
    match whole(value) {
        Ok(version) if version > STREAM_VERSION.into() => Err(format!(
            "this release has the versions 1 to {STREAM_VERSION}; for a later one, use a newer rps-hpc"
        )),
        Ok(version) if version > 0 => Ok(version),
        _ => Err(format!("write a whole number from 1 to {STREAM_VERSION}")),
    }
}

/// The species' names. A text may hold a TOML array, for names that contain commas.
pub fn names(value: Value) -> Result<Vec<String>, String> {
    let listed: Option<Vec<String>> = match value.as_str() {
        Some(text) => text.parse::<Value>().ok().and_then(|array| array.try_into().ok()),
        None => value.clone().try_into().ok(),
    };
    let plain = || items(value).iter().map(|name| to_text(name).trim().to_owned()).collect();
    let names = listed.unwrap_or_else(plain);
    species::check_names(&names).map(|()| names)
}

pub fn measures(value: Value) -> Result<Measures, String> {
    let names = Vec::from_iter(items(value).iter().map(|name| to_text(name).trim().to_owned()));
    let is_none = matches!(&names[..], [name] if name.eq_ignore_ascii_case("none"));
    Measures::named(names.iter().filter(|_| !is_none).map(String::as_str))
}

pub fn every(value: Value) -> Result<Every, String> {
    if is_word(&value, "log") {
        return Ok(Every::Log);
    }
    let advice = "write a whole number from 0 to 2^63 - 1, such as 500 or 1e6, or log";
    whole(value).map(Every::Steps).map_err(|_| advice.to_owned())
}

pub fn text(value: Value) -> Result<String, String> {
    Ok(to_text(&value))
}

pub fn file(value: Value) -> Result<String, String> {
    Some(to_text(&value)).filter(|name| !name.is_empty()).ok_or("write a file's name".to_owned())
}

pub fn switch(value: Value) -> Result<bool, String> {
    to_text(&value).to_lowercase().parse().map_err(|_| "write true or false".to_owned())
}

/// The name of a kernel. Whether the processor supports it is checked later, since the ranks'
/// processors may differ.
pub fn kernel(value: Value) -> Result<String, String> {
    let name = Some(to_text(&value).to_lowercase()).filter(|name| Kernel::NAMES.contains(&&**name));
    name.ok_or_else(|| format!("write one of {}", Kernel::NAMES.join(", ")))
}

/// A variant of an enum, in any letter case.
pub fn choice<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    Value::from(to_text(&value).to_lowercase()).try_into().map_err(|error: toml::de::Error| {
        let variants = error.message().rsplit("expected ").next().unwrap_or_default();
        format!("write {}", variants.replace('`', ""))
    })
}

/// Writes a value as messages and a sweep's CSV show it: a text without quotes, and a list of
/// numbers without brackets.
pub fn to_text(value: &Value) -> String {
    let is_number = |item: &Value| item.is_integer() || item.is_float() || is_word(item, REST_WORD);
    match value {
        Value::String(text) => text.clone(),
        Value::Float(number) => format!("{number:?}"),
        Value::Array(values) if values.iter().all(is_number) => {
            values.iter().map(to_text).collect::<Vec<_>>().join(",")
        }
        _ => value.to_string(),
    }
}

/// The inverse of [`to_text`]: numbers and lists get their TOML types back.
pub fn from_text(text: &str) -> Value {
    let forms = [text.to_owned(), format!("[{text}]")];
    let mut values = forms.iter().filter_map(|form| form.parse::<Value>().ok());
    values.find(|value| to_text(value) == text).unwrap_or_else(|| text.into())
}

/// The canonical spelling of numbers and sizes: `1000` for `1e3`, and `40` for `40x40`.
pub fn canonical(text: &str) -> String {
    let number = |value: Value| match whole(value.clone()) {
        Ok(whole) => Some(whole.to_string()),
        Err(_) => real(value, 0.0..=f64::MAX).map(|real| match real {
            0.0 => "0".to_owned(),
            _ => format!("{real:?}"),
        }),
    };
    let part = |text: &str| match Option::<Vec<_>>::from_iter(sides(text).into_iter().map(number))
        .as_deref()
    {
        Some([width, height]) if width == height => width.clone(),
        Some(sides) => sides.join("x"),
        None => text.replace(' ', "").to_lowercase(),
    };
    Vec::from_iter(text.split(',').map(part)).join(",")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;
    use crate::world::Pattern;

    fn occupied(density: Density, cells: usize) -> u64 {
        density.counts(cells, 1, Pattern::Random)[0]
    }

    #[test]
    fn whole_numbers_may_be_written_in_the_usual_ways() {
        for text in ["1000000", "1_000_000", "1e6", "1.0E+06", " 1000000.0 "] {
            assert_eq!(whole(text), Ok(1_000_000), "{text}");
        }
        assert_eq!(whole("9223372036854775807"), Ok(i64::MAX as u64));
        for text in ["", ".", "-1", "1.5", "1e-1", "e5", "1e99", "nan", "9223372036854775808"] {
            assert!(whole(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_and_counts_have_a_short_and_a_long_form() {
        assert_eq!(size("15"), Ok(Size::new(15, 15)));
        assert_eq!(size("20X7"), Ok(Size::new(20, 7)));
        assert_eq!(size("8x8x8"), Ok(Size::cubic(8, 8, 8)));
        assert_eq!([canonical("8x8"), canonical("8X8x8e0")], ["8", "8x8x8"]);
        assert!(size("1e9x1e9x2").is_err() && size("2x2x2x2").is_err() && extent("2x2x2").is_err());
        assert!(three_counts("1,000,000").unwrap_err().contains("1e6"));
        assert_eq!(three_counts("5"), Ok(vec![5]));
        assert_eq!(three_counts("1, 0, 2e3"), Ok(vec![1, 0, 2000]));
    }

    #[test]
    fn a_density_is_exact() {
        let share = |text, cells| occupied(density(text).unwrap(), cells);
        assert_eq!(share("2/3", 225), 150);
        assert_eq!(share("0.57", 100), 57, "56.99999999999999 in floating point");
        assert_eq!(occupied(density(0.57).unwrap(), 100), 57);
        assert_eq!(share("1", 10usize.pow(18)), 10u64.pow(18));
    }

    proptest! {
        #![proptest_config(seeded(5000))]

        #[test]
        fn no_text_makes_a_reader_panic(text in "[0-9]{0,25}[-+eEx×.,/_]?[0-9e.-]{0,22}") {
            let text = &*text;
            let _ = (whole(text), size(text), extent(text), three_counts(text), canonical(text));
            if let Ok(share) = density(text) {
                prop_assert!(occupied(share, 10usize.pow(18)) <= 10u64.pow(18));
            }
        }
    }
}
