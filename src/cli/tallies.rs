//! A sweep's table, for people and for scripts.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::averages::LOWER_BOUND;
use super::intervals::{mean, share};
use crate::analysis::{Tally, Wins};
use crate::settings::values::from_text;
use crate::statistics::{Mean, Median};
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
        let Median { steps, is_cut_off, .. } = tally.median();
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
            "mean_steps": tally.mean_steps(),
            "mean_counts": Map::from_iter(counts),
        });
        if outcomes.has_continuous_time() {
            object["mean_time"] = json!(tally.mean_time());
        }
        if !outcomes.averages.is_empty() {
            object["stopped_early"] = tally.stopped_early().into();
            object["cut_short"] = outcomes.cut_short(tally).into();
        }
        for (column, name) in outcomes.average_columns() {
            object[name] = json!(tally.average(column));
        }
        object
    };
    let design = outcomes.design();
    json!({
        "file": outcomes.name,
        "model": design.map(|design| design.kind.name()),
        "seed": design.map(|design| design.seed),
        "rows": outcomes.rows(),
        "total": design.map(|design| design.total()),
        "points": Vec::from_iter(outcomes.points.iter().map(point)),
    })
}

/// The first line, such as `runs.csv: a sweep of grid, seed 7, with 90 of 200 runs`
pub fn title(outcomes: &Outcomes) -> String {
    let (name, rows) = (&outcomes.name, outcomes.rows());
    let Some(design) = outcomes.design() else {
        return format!("{name}: a sweep with {}", text::counted(rows, "run"));
    };
    let part =
        if rows == design.total() as u64 { String::new() } else { text::grouped(rows) + " of " };
    let total = text::counted(design.total() as u64, "run");
    format!("{name}: a sweep of {}, seed {}, with {part}{total}", design.kind.name(), design.seed)
}

/// Writes the `values` of a varied key. If any is a long fraction, all are rounded in one notation,
/// to the fewest digits that keep them apart.
fn readable(values: Vec<&str>) -> Vec<String> {
    let numbers: Option<Vec<f64>> = values.iter().map(|value| value.parse().ok()).collect();
    let is_long = values.iter().any(|value| value.contains('.') && value.len() > 10);
    let distinct = BTreeSet::from_iter(&values).len();
    let rounded = numbers.filter(|_| is_long).and_then(|numbers| {
        let is_plain = numbers.iter().all(|&number| number == 0.0 || (0.01..1e5).contains(&number));
        let write = |digits: usize, number: &f64| match is_plain {
            true => format!("{number:.*}", digits + 1),
            false => format!("{number:.digits$e}"),
        };
        (3..12)
            .map(|digits| Vec::from_iter(numbers.iter().map(|number| write(digits, number))))
            .find(|texts| BTreeSet::from_iter(texts).len() == distinct)
    });
    rounded.unwrap_or_else(|| values.into_iter().map(text::printable).collect())
}

/// The tables of outcomes, of mean lengths and counts, and of time averages, with their notes.
pub fn text(outcomes: &Outcomes) -> String {
    if outcomes.points.is_empty() {
        return title(outcomes) + "\n";
    }
    let shows_extinctions = outcomes.has_telling_extinctions();
    let columns = Vec::from_iter((0..outcomes.keys.len()).map(|flag| {
        readable(Vec::from_iter(outcomes.points.iter().map(|(values, _)| &*values[flag])))
    }));
    let mut heading = Vec::from_iter(outcomes.keys.iter().map(|flag| text::printable(flag)));
    let mut means = vec![heading.clone()];
    let (length_heading, mean_length): (_, fn(&Tally) -> _) = match outcomes.has_continuous_time() {
        true => ("mean time".to_owned(), Tally::mean_time),
        false => (format!("mean {}s", outcomes.step_noun()), Tally::mean_steps),
    };
    means[0].push(length_heading);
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
        let counts = (0..outcomes.species.len())
            .map(|species| tally.mean_count(species).map_or("-".to_owned(), mean));
        means.push(row.iter().cloned().chain([mean(mean_length(tally))]).chain(counts).collect());
        row.extend([text::grouped(tally.runs()), share(tally.one_species())]);
        row.extend(shows_extinctions.then(|| share(tally.any_extinction())));
        row.extend((0..rivals.len()).map(|species| {
            tally.wins_of(species).map_or("-".to_owned(), |wins| share(wins.share))
        }));
        let Median { steps, is_cut_off, .. } = tally.median();
        let half = if steps.fract() > 0.0 { ".5" } else { "" };
        let median =
            format!("{}{}{half}", if is_cut_off { "> " } else { "" }, text::grouped(steps as u64));
        row.extend([text::grouped(tally.cut_off()), median]);
        rows.push(row);
    }
    let tables =
        [text::table(&rows), text::table(&means)].into_iter().chain(averages(outcomes, &columns));
    format!("{}\n\n{}\n{}", title(outcomes), Vec::from_iter(tables).join("\n"), notes(outcomes))
}

/// The notes that explain the tables, a line each.
fn notes(outcomes: &Outcomes) -> String {
    let any = |test: &dyn Fn(&Tally) -> bool| outcomes.points.iter().any(|(_, tally)| test(tally));
    let (rivals, is_measured) = (outcomes.species.len() > 1, !outcomes.averages.is_empty());
    let any_wins = |test: &dyn Fn(&Tally, Wins) -> bool| {
        let all = 0..outcomes.species.len();
        rivals
            && any(&|tally| {
                all.clone()
                    .filter_map(|species| tally.wins_of(species))
                    .any(|wins| test(tally, wins))
            })
    };
    // A sweep that measures a world in which nobody ever wins is not about winning.
    let is_about_wins = !is_measured || any_wins(&|_, wins| wins.share.count > 0);
    let has_come_to_rest = |tally: &Tally| {
        outcomes.cut_short(tally).is_some_and(|short| short < tally.stopped_early())
    };
    let any_mean = |test: &dyn Fn(Mean) -> bool| {
        any(&|tally| {
            outcomes.average_columns().filter_map(|(column, _)| tally.average(column)).any(test)
        })
    };
    let notes = [
        (
            true,
            "Shares come with 95% Wilson intervals, and means with 95% intervals. Counts are taken at the end of each run.",
        ),
        (
            any(&has_come_to_rest),
            "In the time averages, a run that has come to rest counts with its last state for the remaining steps.",
        ),
        (outcomes.has_runs_cut_short(), CUT_SHORT),
        (outcomes.may_need_redoing(), EARLIER_DEFAULTS),
        (
            any_mean(&|mean| mean.left_out.is_some()),
            "Some runs have no value of a measure, and its mean is over the others; left_out in the JSON counts them.",
        ),
        (any_mean(&|mean| mean.is_lower_bound == Some(true)), LOWER_BOUND),
        (
            outcomes.has_stop_by_default() && (is_measured || outcomes.varies_death()),
            "A run's length is the time until its outcome and its measures are settled, which can be long after a win.",
        ),
        (rivals, "Wins are shares of all runs."),
        (
            any_wins(&|_, wins| wins.undecided > 0),
            "A species' interval reaches up to include the undecided runs that it could still win.",
        ),
        (
            is_about_wins && any_wins(&|tally, wins| wins.is_unsettled && tally.cut_off() > 0),
            "Undecided runs make some of those intervals wide; more --steps would settle them.",
        ),
        (
            any(&|tally| tally.cut_off() > 0),
            "Runs that were cut off at the limit count as longer than all others, and make a mean length a lower bound.",
        ),
        (
            any(&|tally| tally.groups().is_some()),
            "The runs of a group share a clock, and the intervals allow for that.",
        ),
        (
            any(&Tally::has_too_few_groups),
            "There are too few groups to tell how alike their runs are, so intervals are wide or missing; use --runs 512 or more.",
        ),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| format!("{note}\n")).collect()
}

pub const CUT_SHORT: &str = "--stop ended some runs before their worlds had come to rest, so their missing steps are left out.";

pub const EARLIER_DEFAULTS: &str = "This file has the defaults of a release before 0.3.0, whose changelog says which results to redo.";

/// The tables of the time averages, with four means in each. `columns` has the varied values, by
/// key and point. The first table also counts the runs that stopped early.
fn averages(outcomes: &Outcomes, columns: &[Vec<String>]) -> Vec<String> {
    let means =
        Vec::from_iter(outcomes.average_columns().filter(|(_, name)| name.starts_with("mean_")));
    let table = |(index, means): (usize, &[(usize, &String)])| {
        let names = outcomes.keys.iter().chain(means.iter().map(|&(_, name)| name));
        let mut rows = vec![Vec::from_iter(names.map(|name| text::printable(name)))];
        rows[0].extend((index == 0).then(|| "stopped early".to_owned()));
        for (point, (_, tally)) in outcomes.points.iter().enumerate() {
            let mut row = Vec::from_iter(columns.iter().map(|values| values[point].clone()));
            let averages = means.iter().map(|&(column, _)| tally.average(column));
            row.extend(averages.map(|average| average.map_or("-".to_owned(), mean)));
            row.extend((index == 0).then(|| text::grouped(tally.stopped_early())));
            rows.push(row);
        }
        text::table(&rows)
    };
    means.chunks(4).enumerate().map(table).collect()
}
