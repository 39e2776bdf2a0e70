//! One `--vary FLAG=VALUES`.

use std::collections::HashSet;

use clap::{Arg, Command};

use super::design::MOST_POINTS;
use crate::error::{Error, Result};
use crate::settings::{typed, values};
use crate::text;

/// Flags of a model that name a file or change no outcome.
pub const UNVARIABLE: [&str; 6] =
    ["kernel", "names", "dominance", "init", "init-step", "init-checksum"];

/// Flags of a model's own command that mean nothing, or something else, in a sweep.
const OF_ONE_RUN: [&str; 14] = [
    "seed",
    "runs",
    "output",
    "no-output",
    "force",
    "config",
    "snapshot-every",
    "count-every",
    "checkpoint-every",
    "time-limit",
    "watch",
    "delay",
    "quiet",
    "json",
];

#[derive(Debug, Clone, PartialEq)]
pub struct Axis {
    pub flag: String,
    /// Each in its canonical form.
    pub values: Vec<String>,
}

impl Axis {
    /// The `command` is that of the model.
    pub fn parse(text: &str, command: &mut Command) -> Result<Self> {
        let shown = text::printable(&String::from_iter(text.chars().take(60)));
        Self::read(text, command).map_err(|cause| Error::Input(format!("--vary {shown}: {cause}")))
    }

    fn read(text: &str, command: &mut Command) -> Result<Self, String> {
        let Some((name, list)) = text.split_once('=') else {
            return Err("write FLAG=VALUES, such as size=10,20 or speed=0.5:2:4".to_owned());
        };
        let (flag, arg) = variable(name, command)?;
        let mut check =
            |value: &str| typed::check(command, &flag, value).map_err(|e| e.to_string());
        let mut texts = match list.contains(':') {
            true => range(list)?,
            false => listed(&flag, list),
        };
        if list.contains(':') && texts.iter().any(|value| check(value).is_err()) {
            // For a flag that takes only whole numbers.
            let ends = [0, texts.len() - 1];
            for (index, value) in texts.iter_mut().enumerate() {
                if let Some(number) = value.parse::<f64>().ok().filter(|_| !ends.contains(&index)) {
                    *value = number.round().to_string();
                }
            }
        }
        if texts.iter().any(|value| value.trim().is_empty()) {
            return Err("a value is empty; write A,B,C or a range FROM:TO:POINTS".to_owned());
        }
        let (mut values, mut seen) = (Vec::new(), HashSet::new());
        for value in texts {
            check(value.trim())?;
            let value = typed::canonical(&arg, &value);
            if !seen.insert(value.clone()) {
                let advice = match list.contains(':') {
                    true => "take fewer points",
                    false => "list each once, and end values that hold commas with /",
                };
                return Err(format!("the value {value} comes twice; {advice}"));
            }
            values.push(value);
        }
        Ok(Self { flag, values })
    }

    /// The place of the one value that a number of six digits could be rounded from.
    pub fn only_near(&self, text: &str) -> Option<usize> {
        let number = values::fraction(text)?;
        let is_near = |place: &usize| {
            values::fraction(&self.values[*place])
                .is_some_and(|own| (own - number).abs() < 1e-5 * own)
        };
        let mut near = (0..self.values.len()).filter(is_near);
        near.next().filter(|_| near.next().is_none())
    }

    /// What [`Axis::parse`] reads as the same.
    pub fn text(&self) -> String {
        match self.values.iter().any(|value| value.contains(',')) {
            true if self.values.len() == 1 => format!("{}={}/", self.flag, self.values[0]),
            true => format!("{}={}", self.flag, self.values.join("/")),
            false => format!("{}={}", self.flag, self.values.join(",")),
        }
    }
}

fn variable(name: &str, command: &Command) -> Result<(String, Arg), String> {
    let flags = command.get_arguments().filter_map(Arg::get_long);
    let flags = Vec::from_iter(flags.filter(|own| *own != "help" && !UNVARIABLE.contains(own)));
    let plain = name.trim().trim_start_matches('-').to_lowercase().replace('_', "-");
    let cause = match typed::flag_named(command, name) {
        Some((flag, arg)) if flags.contains(&flag) => return Ok((flag.to_owned(), arg.clone())),
        _ if plain == "seed" => {
            return Err("--seed cannot be varied; each of the --runs gets a seed of its own".into());
        }
        None if !OF_ONE_RUN.contains(&&*plain) => format!(
            "{} has no such flag, and the nearest is {}",
            command.get_name(),
            typed::nearest(name, flags.iter().copied())
        ),
        _ => format!("--{plain} cannot be varied"),
    };
    Err(format!("{cause}; vary any of {}", flags.join(", ")))
}

fn listed(flag: &str, list: &str) -> Vec<String> {
    let has_fractions =
        flag == "density" && list.split(',').all(|own| values::density(own).is_ok());
    match list.contains('/') && !has_fractions {
        true => list.strip_suffix('/').unwrap_or(list).split('/').map(str::to_owned).collect(),
        false => list.split(',').map(str::to_owned).collect(),
    }
}

/// The ends as they were typed, and those between to 12 digits, so that 0.2 is not 0.20000000000000004.
fn range(text: &str) -> Result<Vec<String>, String> {
    let (first, last, points, is_log) = match text.split(':').map(str::trim).collect::<Vec<_>>()[..]
    {
        [first, last, points] => (first, last, points, false),
        [first, last, points, log] if log.eq_ignore_ascii_case("log") => {
            (first, last, points, true)
        }
        _ => return Err("write a range as FROM:TO:POINTS or FROM:TO:POINTS:log".to_owned()),
    };
    let end =
        |text| values::fraction(text).ok_or("write its ends as numbers from 0 up, such as 0.5");
    let (from, to) = (end(first)?, end(last)?);
    let gaps = match values::whole(points) {
        Ok(0) => return Err("the range is empty; give it at least 2 points".to_owned()),
        Ok(1) if from == to => return Ok(vec![first.to_owned()]),
        Ok(1) => {
            return Err("one point cannot be both ends; give at least 2, or a value".to_owned());
        }
        Ok(points @ ..=MOST_POINTS) => points - 1,
        Ok(_) => return Err(format!("the limit is {} points", text::grouped(MOST_POINTS))),
        Err(_) => return Err("end the range with its number of points, such as 0.5:2:4".to_owned()),
    };
    if is_log && from.min(to) < 1e-100 {
        return Err("a logarithmic range needs ends above 0".to_owned());
    }
    let ratio = if is_log { root(to / from, gaps) } else { 1.0 };
    let between = (1..gaps).map(|n| match is_log {
        true => from * power(ratio, n),
        false => (from * (gaps - n) as f64 + to * n as f64) / gaps as f64,
    });
    let between = between.map(|value| values::canonical(&format!("{value:.11e}")));
    Ok([first.to_owned()].into_iter().chain(between).chain([last.to_owned()]).collect())
}

/// The values decide the seeds, so they must not depend on a system's `pow`.
fn power(base: f64, exponent: u64) -> f64 {
    let square = |half: f64| half * half * if exponent % 2 == 1 { base } else { 1.0 };
    if exponent == 0 { 1.0 } else { square(power(base, exponent / 2)) }
}

/// By bisection on the bits, which are in the order of the positive numbers.
fn root(value: f64, degree: u64) -> f64 {
    let (mut low, mut high) = (0, f64::MAX.to_bits());
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if power(f64::from_bits(middle), degree) <= value { &mut low } else { &mut high }) =
            middle;
    }
    f64::from_bits(low)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Kind;

    #[test]
    fn lists_and_ranges_come_to_canonical_values() {
        let command = &mut Kind::named("ecology").unwrap().command();
        for (text, flag, values) in [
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
            ("schedule=exact", "schedule", "exact"),
        ] {
            let axis = Axis::parse(text, command).unwrap();
            assert_eq!((&*axis.flag, &*axis.values.join(" ")), (flag, values));
            assert_eq!(Axis::parse(&axis.text(), command).unwrap(), axis);
        }
    }
}
