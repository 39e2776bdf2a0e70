//! A sweep's table, for people and for scripts.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::averages::LOWER_BOUND;
use super::intervals::{mean, share};
use super::messages::with_flags;
use crate::analysis::Tally;
use crate::kinetics::Schedule;
use crate::render::{CUT_SHORT, EARLIER_DEFAULTS, sweep_title};
use crate::settings::values::from_text;
use crate::statistics::Median;
use crate::sweep::Outcomes;
use crate::text;

pub fn json(outcomes: &Outcomes) -> Value {
    let point = |((values, tally), schedule): (&(Vec<String>, Tally), Option<Schedule>)| {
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
            "schedule": schedule.map(Schedule::name),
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
        "points": Vec::from_iter(outcomes.points.iter().zip(outcomes.schedules()).map(point)),
    })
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

/// A column of a table: its heading, and then a cell for each point.
type Column = Vec<String>;

/// The tables of outcomes, of mean lengths and counts, and of time averages, with their notes.
pub fn text(outcomes: &Outcomes) -> String {
    let (Outcomes { keys, points, .. }, title) = (outcomes, sweep_title(outcomes));
    if points.is_empty() {
        return title + "\n";
    }
    let mut varied: Vec<Column> = Vec::from_iter(keys.iter().enumerate().map(|(index, key)| {
        let values = points.iter().map(|(values, _)| &*values[index]).collect();
        [vec![text::printable(key)], readable(values)].concat()
    }));
    let schedules = outcomes.schedules();
    let differ = schedules.iter().any(|&schedule| schedule != schedules[0]);
    if differ && !keys.iter().any(|key| key == "schedule") {
        let names = schedules.iter().map(|schedule| schedule.map_or("-", Schedule::name));
        varied.push(["schedule"].into_iter().chain(names).map(str::to_owned).collect());
    }
    let lay_out = |columns: &Vec<Column>| {
        let columns = || varied.iter().chain(columns);
        let row = |row: usize| Vec::from_iter(columns().map(|column| column[row].clone()));
        text::table(&Vec::from_iter((0..=points.len()).map(row)))
    };
    let tables = Vec::from_iter(tables(outcomes).iter().map(lay_out));
    let aliasing = outcomes
        .aliasing()
        .map(|cause| format!("Where a mean is missing, {}.\n", with_flags(&cause)));
    format!("{title}\n\n{}\n{}{}", tables.join("\n"), notes(outcomes), aliasing.unwrap_or_default())
}

/// The columns of each table, after those of the varied keys.
fn tables(outcomes: &Outcomes) -> Vec<Vec<Column>> {
    let column = |heading: &str, cell: &dyn Fn(&Tally) -> String| -> Column {
        let cells = outcomes.points.iter().map(|(_, tally)| cell(tally));
        [heading.to_owned()].into_iter().chain(cells).collect()
    };
    // A species that is alone has nobody to beat.
    let (has_rivals, noun) = (outcomes.species.len() > 1, outcomes.step_noun());
    let alone = if has_rivals { "one species" } else { "survived" };
    let mut ends = vec![column("runs", &|tally| text::grouped(tally.runs()))];
    ends.push(column(alone, &|tally| share(tally.one_species())));
    if outcomes.has_telling_extinctions() {
        ends.push(column("any extinction", &|tally| share(tally.any_extinction())));
    }
    let mut means = match outcomes.has_continuous_time() {
        true => vec![column("mean time", &|tally| mean(Some(tally.mean_time())))],
        false => vec![column(&format!("mean {noun}s"), &|tally| mean(Some(tally.mean_steps())))],
    };
    for (species, name) in outcomes.species.iter().enumerate() {
        if has_rivals {
            ends.push(column(&format!("{name} wins"), &|tally| {
                tally.wins_of(species).map_or("-".to_owned(), |wins| share(wins.share))
            }));
        }
        means.push(column(&format!("mean {name}"), &|tally| mean(tally.mean_count(species))));
    }
    ends.push(column("cut off", &|tally| text::grouped(tally.cut_off())));
    ends.push(column(&format!("median {noun}s"), &|tally| {
        let Median { steps, is_cut_off, .. } = tally.median();
        let half = if steps.fract() > 0.0 { ".5" } else { "" };
        format!("{}{}{half}", if is_cut_off { "> " } else { "" }, text::grouped(steps as u64))
    }));
    // A table of time averages has four means. The first also counts the runs that stopped early.
    let mut averages = Vec::new();
    for (index, name) in outcomes.average_columns().filter(|(_, name)| name.starts_with("mean_")) {
        averages.push(column(&text::printable(name), &|tally| mean(tally.average(index))));
    }
    let mut averages = Vec::from_iter(averages.chunks(4).map(<[Column]>::to_vec));
    if let Some(first) = averages.first_mut() {
        first.push(column("stopped early", &|tally| text::grouped(tally.stopped_early())));
    }
    [vec![ends, means], averages].concat()
}

/// The notes that explain the tables, a line each.
fn notes(outcomes: &Outcomes) -> String {
    let any = |test: &dyn Fn(&Tally) -> bool| outcomes.points.iter().any(|(_, tally)| test(tally));
    let (has_rivals, is_measured) = (outcomes.species.len() > 1, !outcomes.averages.is_empty());
    let (mut wins, mut means) = (Vec::new(), Vec::new());
    for (_, tally) in &outcomes.points {
        let rivals = 0..if has_rivals { outcomes.species.len() } else { 0 };
        wins.extend(rivals.filter_map(|species| Some((tally, tally.wins_of(species)?))));
        means.extend(outcomes.average_columns().filter_map(|(column, _)| tally.average(column)));
    }
    // A sweep that measures a world in which nobody ever wins is not about winning.
    let is_about_wins = !is_measured || wins.iter().any(|(_, wins)| wins.share.count > 0);
    let is_unsettled = wins.iter().any(|(tally, wins)| wins.is_unsettled && tally.cut_off() > 0);
    let has_come_to_rest = |tally: &Tally| {
        outcomes.cut_short(tally).is_some_and(|short| short < tally.stopped_early())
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
            means.iter().any(|mean| mean.left_out.is_some()),
            "Some runs have no value of a measure, and its mean is over the others; left_out in the JSON counts them.",
        ),
        (means.iter().any(|mean| mean.is_lower_bound == Some(true)), LOWER_BOUND),
        (
            outcomes.has_stop_by_default() && (is_measured || outcomes.varies_death()),
            "A run's length is the time until its outcome and its measures are settled, which can be long after a win.",
        ),
        (has_rivals, "Wins are shares of all runs."),
        (
            wins.iter().any(|(_, wins)| wins.undecided > 0),
            "A species' interval reaches up to include the undecided runs that it could still win.",
        ),
        (
            is_about_wins && is_unsettled,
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
