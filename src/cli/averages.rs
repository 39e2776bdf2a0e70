//! A single run's time averages, for people and for scripts.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::tallies;
use crate::analysis::Mean;
use crate::measure::{Averages, Field};
use crate::text;
use crate::world::Species;

fn names(averages: &Averages, species: &[Species]) -> Vec<String> {
    averages.layout.scalar_names(&Vec::from_iter(species.iter().map(|own| &own.name)))
}

fn interval(name: &str, mean: f64, half: Option<f64>) -> Mean {
    Mean::within(mean, half).at_most(Field::ceiling(name))
}

/// Adds `mean_X` and `sd_X` for each scalar.
pub fn add_to_json(averages: &Averages, species: &[Species], object: &mut Value) {
    object["average_from"] = averages.layout.plan.average_from.into();
    for (name, ([mean, sd], half)) in names(averages, species).iter().zip(averages.results()) {
        object[format!("mean_{name}")] =
            json!((!mean.is_nan()).then(|| interval(name, mean, half.ok())));
        object[format!("sd_{name}")] = sd.into();
    }
}

pub fn text(averages: &Averages, species: &[Species], step_noun: &str) -> String {
    let from = format!("from {step_noun} {}", text::grouped(averages.layout.plan.average_from));
    let (mut rows, mut gaps) =
        (vec![vec![from, "mean (95%)".into(), "sd".into()]], BTreeSet::new());
    for (name, ([mean, sd], half)) in names(averages, species).into_iter().zip(averages.results()) {
        let cells = match mean.is_nan() {
            true => ["-", "-"].map(str::to_owned),
            false => [tallies::mean(interval(&name, mean, half.ok())), text::significant(sd, 2)],
        };
        gaps.extend(half.err().filter(|_| !mean.is_nan()));
        rows.push([name].into_iter().chain(cells).collect());
    }
    let gaps = gaps.into_iter().map(|why| format!("  A mean has no interval where {why}.\n"));
    text::table(&rows) + &String::from_iter(gaps)
}
