//! A sweep's table, for people and for scripts.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::analysis::{Mean, Median, Share, Tally};
use crate::settings::values::from_text;
use crate::sweep::Outcomes;
use crate::text;

pub fn json(outcomes: &Outcomes) -> Value {
    let point = |(values, tally): &(Vec<String>, Tally)| {
        let values = values.iter().map(|value| json!(from_text(value)));
        let wins = outcomes.species.iter().enumerate();
        let wins =
            wins.filter_map(|(index, name)| Some((name.clone(), json!(tally.wins_of(index)?))));
        let counts = outcomes.species.iter().enumerate();
        let counts = counts
            .filter_map(|(index, name)| Some((name.clone(), json!(tally.mean_count(index)?))));
        let (Median { steps, is_cut_off, .. }, mut mean_steps) =
            (tally.median(), json!(tally.mean_steps()));
        mean_steps["is_lower_bound"] = (tally.cut_off() > 0).into();
        let mut object = json!({
            "values": Map::from_iter(outcomes.keys.iter().cloned().zip(values)),
            "runs": tally.runs(),
            "groups": tally.groups(),
            "too_few_groups": tally.has_too_few_groups(),
            "one_species": tally.one_species(),
            "any_extinction": tally.any_extinction(),
            "wins": Map::from_iter(wins),
            "cut_off": tally.cut_off(),
            "median_steps": (!is_cut_off).then_some(steps),
            "median_steps_above": is_cut_off.then_some(steps),
            "mean_steps": mean_steps,
            "mean_counts": Map::from_iter(counts),
        });
        for (column, name) in outcomes.averages.iter().enumerate() {
            object["stopped_early"] = (tally.runs() - tally.cut_off()).into();
            object[name] = json!(tally.average(column));
        }
        object
    };
    let design = outcomes.sidecar.as_ref().map(|own| &own.design);
    json!({
        "file": outcomes.name,
        "model": design.map(|own| own.kind.name()),
        "seed": design.map(|own| own.seed),
        "rows": outcomes.rows(),
        "total": design.map(|own| own.total()),
        "points": Vec::from_iter(outcomes.points.iter().map(point)),
    })
}

/// `runs.csv: a sweep of grid, seed 7, with 90 of 200 runs`
pub fn title(outcomes: &Outcomes) -> String {
    let (name, rows) = (&outcomes.name, outcomes.rows());
    let Some(design) = outcomes.sidecar.as_ref().map(|own| &own.design) else {
        return format!("{name}: a sweep with {}", text::counted(rows, "run"));
    };
    let part =
        if rows == design.total() as u64 { String::new() } else { text::grouped(rows) + " of " };
    let total = text::counted(design.total() as u64, "run");
    format!("{name}: a sweep of {}, seed {}, with {part}{total}", design.kind.name(), design.seed)
}

/// Long fractions are rounded to one notation, with as many digits as keep the `values` apart.
fn readable(values: Vec<&str>) -> Vec<String> {
    let numbers: Option<Vec<f64>> = values.iter().map(|value| value.parse().ok()).collect();
    let is_long = values.iter().any(|value| value.contains('.') && value.len() > 10);
    let distinct = BTreeSet::from_iter(&values).len();
    let rounded = numbers.filter(|_| is_long).and_then(|numbers| {
        let is_plain = numbers.iter().all(|&own| own == 0.0 || (0.01..1e5).contains(&own));
        let write = |digits: usize, own: &f64| match is_plain {
            true => format!("{own:.*}", digits + 1),
            false => format!("{own:.digits$e}"),
        };
        (3..12)
            .map(|digits| Vec::from_iter(numbers.iter().map(|own| write(digits, own))))
            .find(|texts| BTreeSet::from_iter(texts).len() == distinct)
    });
    rounded.unwrap_or_else(|| values.into_iter().map(text::printable).collect())
}

pub fn text(outcomes: &Outcomes) -> String {
    if outcomes.points.is_empty() {
        return title(outcomes) + "\n";
    }
    let share = |share: Option<Share>| match share {
        Some(Share { share: Some(share), low, high, .. }) => {
            format!("{share:.3} ({low:.3}-{high:.3})").replace("(0.", "(.").replace("-0.", "-.")
        }
        _ => "-".to_owned(),
    };
    let shows_extinctions = outcomes.has_telling_extinctions();
    let columns = Vec::from_iter((0..outcomes.keys.len()).map(|flag| {
        readable(Vec::from_iter(outcomes.points.iter().map(|(values, _)| &*values[flag])))
    }));
    let mut heading = Vec::from_iter(outcomes.keys.iter().map(|flag| text::printable(flag)));
    let mut means = vec![heading.clone()];
    means[0].push(format!("mean {}s", outcomes.step_noun()));
    means[0].extend(outcomes.species.iter().map(|name| format!("mean {name}")));
    // A species that is alone has nobody to beat.
    let rivals = if outcomes.species.len() > 1 { &outcomes.species[..] } else { &[] };
    heading.extend(
        ["runs", if rivals.is_empty() { "survived" } else { "one species" }].map(str::to_owned),
    );
    heading.extend(shows_extinctions.then(|| "any extinction".to_owned()));
    heading.extend(rivals.iter().map(|name| format!("{name} wins")));
    heading.extend(["cut off".to_owned(), format!("median {}s", outcomes.step_noun())]);
    let mut rows = vec![heading];
    for (point, (_, tally)) in outcomes.points.iter().enumerate() {
        let mut row = Vec::from_iter(columns.iter().map(|values| values[point].clone()));
        let bound = if tally.cut_off() > 0 { "> " } else { "" };
        let counts = (0..outcomes.species.len())
            .map(|own| tally.mean_count(own).map_or("-".to_owned(), mean));
        means.push(
            row.iter()
                .cloned()
                .chain([bound.to_owned() + &mean(tally.mean_steps())])
                .chain(counts)
                .collect(),
        );
        row.extend([text::grouped(tally.runs()), share(Some(tally.one_species()))]);
        row.extend(shows_extinctions.then(|| share(Some(tally.any_extinction()))));
        row.extend((0..rivals.len()).map(|species| share(tally.wins_of(species))));
        let Median { steps, is_cut_off, .. } = tally.median();
        let half = if steps.fract() > 0.0 { ".5" } else { "" };
        let median =
            format!("{}{}{half}", if is_cut_off { "> " } else { "" }, text::grouped(steps as u64));
        row.extend([text::grouped(tally.cut_off()), median]);
        rows.push(row);
    }
    let any = |test: fn(&Tally) -> bool| outcomes.points.iter().any(|(_, tally)| test(tally));
    let notes = [
        (
            true,
            "Shares come with 95% Wilson intervals, and means with 95% intervals. Counts are those at the ends.",
        ),
        (
            !outcomes.averages.is_empty() && any(|own| own.cut_off() < own.runs()),
            "In the time averages, a run that stopped early counts with its last state for the remaining steps; --stop never avoids that.",
        ),
        (!rivals.is_empty(), "Wins are shares of the runs that had a winner."),
        (
            any(|own| own.cut_off() > 0),
            "Runs that were cut off at the limit count as longer than all others, and make a mean length a lower bound.",
        ),
        (
            any(|own| own.groups().is_some()),
            "The runs of a group share a clock, and the intervals allow for that.",
        ),
        (
            any(Tally::has_too_few_groups),
            "There are too few groups to tell how alike their runs are, so intervals are wide or missing; use --runs 512 or more.",
        ),
    ];
    let notes =
        String::from_iter(notes.into_iter().filter(|own| own.0).map(|own| format!("{}\n", own.1)));
    let tables =
        [text::table(&rows), text::table(&means)].into_iter().chain(averages(outcomes, &columns));
    format!("{}\n\n{}\n{notes}", title(outcomes), Vec::from_iter(tables).join("\n"))
}

/// Tables of the time averages, of a few each. The `columns` are those of the varied values.
fn averages(outcomes: &Outcomes, columns: &[Vec<String>]) -> Vec<String> {
    let means = Vec::from_iter(
        outcomes.averages.iter().enumerate().filter(|own| own.1.starts_with("mean_")),
    );
    let table = |(index, means): (usize, &[(usize, &String)])| {
        let names = outcomes
            .keys
            .iter()
            .chain(means.iter().map(|own| own.1))
            .map(|own| text::printable(own));
        let mut rows =
            vec![Vec::from_iter(names.chain((index == 0).then(|| "stopped early".to_owned())))];
        for (point, (_, tally)) in outcomes.points.iter().enumerate() {
            let own = means.iter().map(|own| tally.average(own.0).map_or("-".to_owned(), mean));
            let early = (index == 0).then(|| text::grouped(tally.runs() - tally.cut_off()));
            rows.push(
                columns
                    .iter()
                    .map(|values| values[point].clone())
                    .chain(own)
                    .chain(early)
                    .collect(),
            );
        }
        text::table(&rows)
    };
    means.chunks(4).enumerate().map(table).collect()
}

/// To two digits of its interval's width.
pub fn mean(Mean { mean, low, high }: Mean) -> String {
    let half = high.map(|high| high - mean).filter(|&own| own > 0.0);
    let plain =
        if mean.fract() == 0.0 { 0.0 } else { (3.0 - mean.log10().floor()).clamp(1.0, 9.0) };
    let decimals = half.map_or(plain, |own| (1.0 - own.log10().floor()).clamp(0.0, 9.0)) as usize;
    let interval = low
        .zip(high)
        .filter(|_| half.is_some())
        .map(|(low, high)| format!(" ({low:.decimals$}-{high:.decimals$})"));
    format!("{mean:.decimals$}{}", interval.unwrap_or_default())
}
