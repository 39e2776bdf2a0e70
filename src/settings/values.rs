//! Reading the values of flags. Each error says what to write instead.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::geometry::{Extent, Size};
use crate::models::ecology::HIGHEST_RATE;
use crate::species;

/// Keeps a cell's address within the 32 bits a side that the random streams give it.
const LONGEST_SIDE: u64 = 1_000_000_000;

/// A non-negative number held exactly, so that `0.3` of 100 cells is 30 and never 29.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ratio {
    numerator: u128,
    denominator: u128,
}

impl Ratio {
    /// Reads `12`, `1_000`, `0.25` or `2.5e-1`.
    fn decimal(text: &str) -> Option<Self> {
        let text = text.trim().replace('_', "");
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len() as i32)?;
        let numerator: u128 = format!("{whole}{fraction}").parse().ok()?;
        let power = 10u128.checked_pow(exponent.unsigned_abs())?;
        Some(match exponent {
            0.. => Self { numerator: numerator.checked_mul(power)?, denominator: 1 },
            _ => Self { numerator, denominator: power },
        })
    }

    /// This share of `whole`, rounded down.
    pub fn of(self, whole: usize) -> u64 {
        (self.numerator * whole as u128 / self.denominator) as u64
    }
}

/// A whole number that a stored TOML setting can hold.
pub fn whole(text: &str) -> Result<u64, String> {
    Ratio::decimal(text)
        .filter(|ratio| ratio.numerator.is_multiple_of(ratio.denominator))
        .and_then(|ratio| i64::try_from(ratio.numerator / ratio.denominator).ok())
        .map(|number| number as u64)
        .ok_or_else(|| "write a whole number from 0 to 2^63 - 1, such as 500 or 1e6".to_owned())
}

pub fn positive(text: &str) -> Result<u64, String> {
    let number = whole(text).ok().filter(|&number| number > 0);
    number.ok_or_else(|| "write a whole number from 1 to 2^63 - 1, such as 10".to_owned())
}

pub fn between<const LEAST: u64, const MOST: u64>(text: &str) -> Result<u64, String> {
    let number = whole(text).ok().filter(|number| (LEAST..=MOST).contains(number));
    number.ok_or_else(|| format!("write a whole number from {LEAST} to {MOST}"))
}

pub fn size(text: &str) -> Result<Size, String> {
    let side = |text| match whole(text) {
        Ok(side @ 1..=LONGEST_SIDE) => Ok(side as usize),
        Ok(0) => Err("a side needs at least 1 cell".to_owned()),
        Ok(_) => Err(format!("a side may have at most {LONGEST_SIDE} cells")),
        Err(_) => Err("write a side or WIDTHxHEIGHT in cells, such as 1024 or 200x100".to_owned()),
    };
    let (width, height) = sides(text);
    Ok(Size::new(side(width)?, side(height)?))
}

pub fn extent(text: &str) -> Result<Extent, String> {
    let side =
        |text| length(text).map_err(|advice| format!("for a side or WIDTHxHEIGHT, {advice}"));
    let (width, height) = sides(text);
    Ok(Extent { width: side(width)?, height: side(height)? })
}

fn sides(text: &str) -> (&str, &str) {
    text.split_once(['x', 'X', '×']).unwrap_or((text, text))
}

/// A real number in `range`, which keeps out NaN and the infinities. -0 is read as 0.
fn real(text: &str, range: RangeInclusive<f64>) -> Option<f64> {
    text.trim().replace('_', "").parse().ok().filter(|number| range.contains(number)).map(f64::abs)
}

/// Within bounds that keep its square from overflowing or vanishing.
pub fn length(text: &str) -> Result<f64, String> {
    real(text, 1e-100..=1e100)
        .ok_or_else(|| "write a number above 0, such as 2.5 (from 1e-100 to 1e100)".to_owned())
}

pub fn length_or_zero(text: &str) -> Result<f64, String> {
    real(text, 0.0..=1e100).ok_or_else(|| "write a number from 0 to 1e100, such as 2.5".to_owned())
}

/// `0.5` or `2/3`, as near as a double comes.
pub fn fraction(text: &str) -> Option<f64> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    Some(length_or_zero(above).ok()? / length(below).ok()?).filter(|own| *own <= 1e100)
}

/// Within what a GIF can keep.
pub fn frame_rate(text: &str) -> Result<f64, String> {
    real(text, 0.1..=50.0).ok_or_else(|| "write a number from 0.1 to 50, such as 25".to_owned())
}

pub fn degrees(text: &str) -> Result<f64, String> {
    real(text, 0.0..=360.0)
        .ok_or_else(|| "write an angle from 0 to 360 degrees, such as 30".to_owned())
}

/// Several values in one flag, so that a repeat of the flag replaces them all.
#[derive(Debug, Clone)]
pub struct List<T>(pub Vec<T>);

pub fn rate(text: &str) -> Result<f64, String> {
    real(text, 0.0..=HIGHEST_RATE)
        .ok_or_else(|| format!("write a number from 0 to {HIGHEST_RATE:e}, such as 0.5 or 3e-5"))
}

pub fn rates(text: &str) -> Result<List<f64>, String> {
    text.split(',').map(rate).collect::<Result<_, _>>().map(List)
}

pub fn counts(text: &str) -> Result<List<u64>, String> {
    check_grouping(text)?;
    let counts = text.split(',').map(whole).collect::<Result<_, _>>();
    counts.map(List).map_err(|_| "write whole numbers with commas between, such as 1,2".to_owned())
}

/// Between commas, or as a TOML array if a name has a comma in it.
pub fn names(text: &str) -> Result<List<String>, String> {
    let array = text.parse::<toml::Value>().ok().and_then(|value| value.try_into().ok());
    let plain = || text.split(',').map(|name| name.trim().to_owned()).collect();
    let names: Vec<String> = array.unwrap_or_else(plain);
    species::check_names(&names).map(|()| List(names))
}

pub fn three_counts(text: &str) -> Result<[u64; 3], String> {
    check_grouping(text)?;
    match counts(text).map(|List(counts)| counts).as_deref() {
        Ok(&[each]) => Ok([each; 3]),
        Ok(&[rock, paper, scissors]) => Ok([rock, paper, scissors]),
        _ => Err("write three whole numbers ROCK,PAPER,SCISSORS, such as 100,25,25, or one for \
                  all three"
            .to_owned()),
    }
}

/// `1,000,000` must not pass for a list.
fn check_grouping(text: &str) -> Result<(), String> {
    let is_group = |part: &str| part.len() == 3 && part.starts_with('0') && !part.contains('.');
    match text.split(',').skip(1).any(is_group) {
        true => Err("commas part the numbers, so write a million as 1e6 or 1_000_000".to_owned()),
        false => Ok(()),
    }
}

pub fn density(text: &str) -> Result<Ratio, String> {
    let ratio = match text.split_once('/') {
        Some((above, below)) => (whole(above).ok().zip(positive(below).ok()))
            .map(|(above, below)| Ratio { numerator: above.into(), denominator: below.into() }),
        None => Ratio::decimal(text),
    };
    // The bound on the digits keeps `Ratio::of` from overflowing.
    ratio.filter(|ratio| ratio.numerator <= ratio.denominator.min(10u128.pow(20))).ok_or_else(
        || "write a share from 0 to 1 in at most 20 digits, such as 0.5 or 2/3".to_owned(),
    )
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.trim().parse().ok().and_then(|s| Duration::try_from_secs_f64(s).ok());
    duration.ok_or_else(|| "write a number of seconds, 0 or more, such as 0.25".to_owned())
}

/// One spelling for all the ways to write the same numbers: `1e3` as `1000`, `40x40` as `40`.
pub fn canonical(text: &str) -> String {
    let number = |text: &str| match whole(text) {
        Ok(whole) => Some(whole.to_string()),
        Err(_) => real(text, 0.0..=f64::MAX).map(|real| match real {
            0.0 => "0".to_owned(),
            _ => format!("{real:?}"),
        }),
    };
    let part = |text: &str| match (number(sides(text).0), number(sides(text).1)) {
        (Some(width), Some(height)) if width == height => width,
        (Some(width), Some(height)) => format!("{width}x{height}"),
        _ => text.replace(' ', "").to_lowercase(),
    };
    Vec::from_iter(text.split(',').map(part)).join(",")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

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
        assert!(three_counts("1,000,000").unwrap_err().contains("1e6"));
        assert_eq!(three_counts("5"), Ok([5; 3]));
        assert_eq!(three_counts("1, 0, 2e3"), Ok([1, 0, 2000]));
    }

    #[test]
    fn a_density_is_exact() {
        let share = |text, cells| density(text).unwrap().of(cells);
        assert_eq!(share("2/3", 225), 150);
        assert_eq!(share("0.57", 100), 57, "56.99999999999999 in floating point");
        assert_eq!(share("1", 10usize.pow(18)), 10u64.pow(18));
    }

    proptest! {
        #![proptest_config(seeded(5000))]

        #[test]
        fn no_text_makes_a_reader_panic(text in "[0-9]{0,25}[-+eEx×.,/_]?[0-9e.-]{0,22}") {
            let _ = (whole(&text), size(&text), extent(&text), three_counts(&text), seconds(&text));
            if let Ok(ratio) = density(&text) {
                prop_assert!(ratio.of(10usize.pow(18)) <= 10u64.pow(18));
            }
        }
    }
}
