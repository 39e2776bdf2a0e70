//! A single run's time averages, for people and for scripts.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::intervals;
use super::messages::with_flags;
use crate::measure::{TimeAverage, TimeAverages};
use crate::text;
use crate::world::Species;

fn results(averages: &TimeAverages, species: &[Species]) -> Vec<TimeAverage> {
    averages.results(&Vec::from_iter(species.iter().map(|species| &species.name)))
}

/// Adds the steps that were averaged, and `mean_X` and `sd_X` for each scalar.
pub fn add_to_json(averages: &TimeAverages, species: &[Species], object: &mut Value) {
    let results = results(averages, species);
    object["average_from"] = averages.first_step().into();
    object["average_to"] = averages.last_step().into();
    object["cut_short"] = results.iter().any(|average| average.is_cut_short).into();
    if let Some(cause) = &averages.aliasing {
        object["no_averages"] = with_flags(cause).into();
    }
    for average in &results {
        object[format!("mean_{}", average.name)] = json!(average.mean);
        object[format!("sd_{}", average.name)] = average.sd.into();
    }
}

/// A table with a line for each scalar, and the notes that explain it.
pub fn text(averages: &TimeAverages, species: &[Species], step_noun: &str) -> String {
    if let Some(cause) = &averages.aliasing {
        return format!("  note: {}\n", with_flags(cause));
    }
    let (results, first) = (results(averages, species), text::grouped(averages.first_step()));
    let to = averages.last_step().map(|last| format!(" to {}", text::grouped(last)));
    let span = format!("from {step_noun} {first}{}", to.as_deref().unwrap_or_default());
    let mut rows = vec![vec![span, "mean (95%)".into(), "sd".into()]];
    let mut notes = BTreeSet::new();
    for TimeAverage { name, mean, sd, why_no_interval, left_out, used, is_cut_short } in &results {
        let sd = mean.map_or("-".to_owned(), |_| text::significant(*sd, 2));
        rows.push(vec![name.clone(), intervals::mean(*mean), sd]);
        notes.extend(why_no_interval.map(|why| format!("A mean has no interval where {why}.")));
        if *left_out > 0 {
            let [used, all] = [*used, used + left_out].map(text::grouped);
            notes.insert(format!(
                "{name} has a value at {used} of the {all} steps that were taken."
            ));
        } else if *used == 0 && to.is_some() && !is_cut_short {
            notes.insert(format!("{name} was not taken at any of these steps."));
        }
        let is_lower_bound = mean.is_some_and(|mean| mean.is_lower_bound == Some(true));
        notes.extend(is_lower_bound.then(|| LOWER_BOUND.to_owned()));
    }
    if results.iter().any(|average| average.is_cut_short) {
        notes.insert(
            "--stop ended the run before its world had come to rest, so its missing steps are left out."
                .to_owned(),
        );
    } else if to.is_none() {
        notes.insert("The run has not reached the first step to average.".to_owned());
    }
    text::table(&rows) + &String::from_iter(notes.into_iter().map(|note| format!("  {note}\n")))
}

pub const LOWER_BOUND: &str = "A value after > is a lower bound: it rests on lengths that are longer than the world can show.";
