//! Choosing some of a sweep's points by the values of what it varies.

use super::varied_axis::{number, short_names};
use crate::error::{Result, refuse};
use crate::settings::{plain_key, values};
use crate::sweep::Outcomes;
use crate::text;

/// The index of a varied key, by any of its spellings or by the name of its column in the CSV file.
pub fn index_of_key(keys: &[String], wanted: &str) -> Option<usize> {
    let name = wanted.trim().trim_start_matches("vary_");
    let loose = || keys.iter().position(|key| plain_key(key) == plain_key(name));
    keys.iter().position(|key| key == name).or_else(loose)
}

/// Those of the `known` values that a `text` stands for: the same value, or all in a range `A:B`. A
/// number that is none of them may be one that a table or a legend has rounded.
fn meant<'a>(text: &str, known: &[&'a str]) -> Vec<&'a str> {
    let those = |test: &dyn Fn(&str) -> bool| {
        Vec::from_iter(known.iter().copied().filter(|value| test(value)))
    };
    let between = |low: f64, high: f64, slack: f64| {
        let range = low - slack * low.abs()..=high + slack * high.abs();
        those(&|value| number(value).is_some_and(|value| range.contains(&value)))
    };
    let end = |text: &str, open: f64| {
        if text.trim().is_empty() { Some(open) } else { number(text.trim()) }
    };
    let range = text.split_once(':').and_then(|(low, high)| end(low, -1e300).zip(end(high, 1e300)));
    let same = those(&|value| values::canonical(value) == values::canonical(text));
    match (range, number(text.trim())) {
        _ if !same.is_empty() => same,
        (Some((low, high)), _) => between(low, high, 1e-9),
        (_, Some(wanted)) => {
            let shown = known
                .iter()
                .zip(short_names(known))
                .filter(|(_, short)| number(short) == Some(wanted));
            let near = [1e-9, 5e-4].map(|slack| between(wanted, wanted, slack));
            let mut guesses = near.into_iter().chain([shown.map(|(value, _)| *value).collect()]);
            guesses.find(|values| values.len() == 1).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// Keeps the points of the `sweeps` that fit a `condition` such as `size=20,40` or `birth=1.6:1.7`.
pub fn apply(sweeps: &mut Vec<Outcomes>, condition: &str) -> Result<()> {
    let Some((name, wanted)) = condition.split_once('=') else {
        refuse!(
            "write `where` as FLAG=VALUES, such as size=20,40 or birth=1.6:1.7, and not {condition:?}"
        );
    };
    let mut axes = Vec::new();
    for Outcomes { name: file, keys, .. } in sweeps.iter() {
        let Some(axis) = index_of_key(keys, name) else {
            let varied = if keys.is_empty() {
                "nothing".to_owned()
            } else {
                text::printable(&keys.join(", "))
            };
            refuse!(
                "{file} does not vary {name:?}, so `where` cannot choose by it; what is varied: {varied}"
            );
        };
        axes.push(axis);
    }
    let all = sweeps
        .iter()
        .zip(&axes)
        .flat_map(|(sweep, &axis)| sweep.points.iter().map(move |(values, _)| &*values[axis]));
    let mut seen = std::collections::HashSet::new();
    let known = Vec::from_iter(all.filter(|value| seen.insert(*value)));
    // As in `vary`, slashes separate values that have commas in them.
    let separator = if known.iter().any(|value| value.contains(',')) { '/' } else { ',' };
    let mut kept = Vec::new();
    for text in wanted.trim_end_matches(separator).split(separator) {
        let found = meant(text, &known);
        if found.is_empty() {
            let known = text::shortened(&short_names(&known).join(&format!("{separator} ")), 200);
            refuse!(
                "no point has {} {text:?}; give `where` some of {known}",
                text::printable(name)
            );
        }
        kept.extend(found.into_iter().map(str::to_owned));
    }
    for (sweep, axis) in sweeps.iter_mut().zip(axes) {
        let points =
            std::mem::take(&mut sweep.points).into_iter().zip(std::mem::take(&mut sweep.numbers));
        (sweep.points, sweep.numbers) =
            points.filter(|((values, _), _)| kept.contains(&values[axis])).unzip();
    }
    sweeps.retain(|sweep| !sweep.points.is_empty());
    Ok(())
}
